// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/one_word.h"

#include <ctype.h>

#include "util/text.h"

/* Spaces, tabs and quotes become other signs, and any further byte that a shell would notice "%XX".
 */
static const char common_signs[] = " \t'";
static const char safe_signs[] = "+_@";

const char *as_one_word(const char *text)
{
	struct text word;
	FILE *out = text_open(&word);

	for (; *text; text++) {
		const char *sign = strchr(common_signs, *text);

		if (sign)
			putc(safe_signs[sign - common_signs], out);
		else if (isalnum((unsigned char)*text) || strchr(".,:/=-", *text))
			putc(*text, out);
		else
			fprintf(out, "%%%02x", (unsigned char)*text);
	}
	return text_close(&word);
}

char *from_one_word(const char *word)
{
	char *text = NEW_N(char, strlen(word) + 1);

	for (char *out = text; *word; word++) {
		const char *sign = strchr(safe_signs, *word);

		if (*word == '%' && word[1] && word[2]) {
			*out++ = (char)strtol((char[]){ word[1], word[2], '\0' }, NULL, 16);
			word += 2;
		} else {
			*out++ = (char)(sign ? common_signs[sign - safe_signs] : *word);
		}
	}
	return text;
}
