// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/text.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdarg.h>
#include <time.h>

#include "util/index.h"

char *fmt(const char *format, ...)
{
	char *formatted;
	va_list args;

	va_start(args, format);
	int length = vasprintf(&formatted, format, args);
	va_end(args);

	char *text = text_slice(mem_checked(length < 0 ? NULL : formatted), length);
	free(formatted);
	return text;
}

bool failure_of(const char **error, const char *message)
{
	*error = message;
	return false;
}

char *text_slice(const char *text, size_t length)
{
	return memcpy(NEW_N(char, length + 1), text, length);
}

char *text_copy(const char *text)
{
	return text_slice(text, strlen(text));
}

bool text_equal(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}

const char *text_after(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

static char *trimmed(const char *start, const char *end)
{
	while (start < end && isspace((unsigned char)*start))
		start++;
	while (start < end && isspace((unsigned char)end[-1]))
		end--;
	return text_slice(start, end - start);
}

char *text_trim(const char *text)
{
	return trimmed(text, text + strlen(text));
}

bool text_is_word(const char *text, const char *signs, size_t longest)
{
	const char *at = text;

	while (isalnum((unsigned char)*at) || (*at && strchr(signs, *at)))
		at++;
	return !*at && at > text && (size_t)(at - text) <= longest;
}

char *text_counted(size_t count, const char *noun)
{
	return fmt("%zu %s%s", count, noun, count == 1 ? "" : "s");
}

bool text_to_long(const char *text, long lowest, long highest, long *number)
{
	bool hex = text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
	char *end;

	errno = 0;
	long value = strtol(text, &end, hex ? 16 : 10);
	if (errno || end == text || *end || value < lowest || value > highest)
		return false;
	*number = value;
	return true;
}

/* The length of the printable UTF-8 character that starts here, or 0. */
static size_t printable_length(const unsigned char *at)
{
	static const unsigned int lowest[] = { [2] = 0xa0, [3] = 0x800, [4] = 0x10000 };

	if (*at < 0xc0 || *at > 0xf4)
		return *at >= ' ' && *at < 0x7f;

	size_t length = *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : 4;
	unsigned int code = *at & (0x7f >> length);
	for (size_t i = 1; i < length; i++) {
		if ((at[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (at[i] & 0x3f);
	}
	bool surrogate = code >= 0xd800 && code <= 0xdfff;
	return code >= lowest[length] && code <= 0x10ffff && !surrogate ? length : 0;
}

char *text_printable(const char *text)
{
	const unsigned char *at = (const unsigned char *)text;
	size_t length;

	while ((length = printable_length(at)))
		at += length;
	if (!*at)
		return text_copy(text);

	struct text safe;
	FILE *out = text_open(&safe);
	for (at = (const unsigned char *)text; *at; at += MAX(length, 1)) {
		length = printable_length(at);
		if (length)
			fwrite(at, 1, length, out);
		else
			fprintf(out, "\\x%02x", *at);
	}
	return text_close(&safe);
}

char *text_shell_word(const char *text)
{
	struct strings pieces = { 0 };

	/* No "=": zsh expands a word that starts with one, as NCCL's exact lists do. */
	if (text_is_word(text, "_-+.,:/@%", SIZE_MAX))
		return text_copy(text);
	for (char *rest = text_copy(text); rest;)
		PUSH(pieces, strsep(&rest, "'"));
	return fmt("'%s'", strings_join(pieces, "'\\''"));
}

/*
 * Insertions, deletions, changes and swaps of neighbours that turn one word into the other, or the
 * limit if it takes at least that many.
 */
// NOLINTNEXTLINE(misc-no-recursion): at most limit deep
static size_t edit_distance(const char *a, const char *b, size_t limit)
{
	while (*a && !strncasecmp(a, b, 1)) {
		a++;
		b++;
	}
	if (!*a || !*b)
		return MIN(strlen(a) + strlen(b), limit);
	if (limit <= 1)
		return limit;

	size_t rest = edit_distance(a + 1, b + 1, limit - 1);
	rest = edit_distance(a + 1, b, rest);
	rest = edit_distance(a, b + 1, rest);
	if (!strncasecmp(a, b + 1, 1) && !strncasecmp(a + 1, b, 1))
		rest = edit_distance(a + 2, b + 2, rest);
	return rest + 1;
}

const char *text_closest(const char *word, struct strings known)
{
	size_t limit = strlen(word) < 6 ? 2 : 3;
	const char *closest = NULL;

	EACH(other, known) {
		size_t distance = edit_distance(word, *other, limit);

		if (distance < limit) {
			limit = distance;
			closest = *other;
		}
	}
	return closest;
}

struct strings text_split(const char *text, const char *separators)
{
	struct strings pieces = { 0 };

	while (*text) {
		const char *end = text + strcspn(text, separators);
		const char *piece = trimmed(text, end);

		if (*piece)
			PUSH(pieces, piece);
		text = *end ? end + 1 : end;
	}
	return pieces;
}

char *strings_join(struct strings list, const char *separator)
{
	size_t size = 1;

	EACH(item, list)
		size += strlen(*item) + strlen(separator);

	char *joined = NEW_N(char, size);
	char *end = joined;
	EACH(item, list)
		end = stpcpy(stpcpy(end, item == list.at ? "" : separator), *item);
	return joined;
}

bool strings_have(struct strings list, const char *text)
{
	EACH(item, list)
		if (text_equal(*item, text))
			return true;
	return false;
}

void strings_append(struct strings *list, struct strings more)
{
	EACH(text, more)
		PUSH(*list, *text);
}

void strings_add_once(struct strings *list, const char *text)
{
	if (!strings_have(*list, text))
		PUSH(*list, text);
}

bool strings_match(struct strings patterns, const char *text)
{
	EACH(pattern, patterns)
		if (fnmatch(*pattern, text, 0) == 0)
			return true;
	return false;
}

static int by_version(const void *a, const void *b)
{
	return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

void strings_sort(struct strings *list)
{
	SORT(*list, by_version);
}

const char *strings_commonest(struct strings list, size_t *count)
{
	size_t *counts = NEW_N(size_t, list.n);
	struct index seen = { 0 };
	const char *best = NULL;

	*count = 0;
	EACH(text, list) {
		size_t times = ++counts[index_of_text(&seen, *text)];

		if (!best || times > *count || (times == *count && strverscmp(*text, best) > 0)) {
			best = *text;
			*count = times;
		}
	}
	return best;
}

FILE *text_open(struct text *text)
{
	text->stream = mem_checked(open_memstream(&text->bytes, &text->size));
	return text->stream;
}

char *text_close(struct text *text)
{
	bool complete = fclose(text->stream) == 0;
	char *result = text_slice(mem_checked(complete ? text->bytes : NULL), text->size);

	free(text->bytes);
	return result;
}

/* Spaces, tabs and quotes become other signs, and other bytes that a shell notices "%XX". */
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

const char *timestamp_text(int64_t seconds_since_1970)
{
	char text[64];
	struct tm local;

	if (!localtime_r(&(time_t){ (time_t)seconds_since_1970 }, &local) ||
	    !strftime(text, sizeof(text), "%Y-%m-%dT%H:%M:%S", &local))
		return "an unknown time";
	return text_copy(text);
}
