// SPDX-License-Identifier: GPL-2.0-or-later
#include "proto/hello.h"

#include <limits.h>

#define HALF (TOKEN_LENGTH / 2)

static const char *const modes[] = {
	[NODE_ON] = "on",	[NODE_OBSERVE] = "observe",	  [NODE_OFF] = "off",
	[NODE_APART] = "apart", [NODE_LEFT_ALONE] = "left-alone",
};

char *hello_encode(const struct hello *hello, const char *token)
{
	const char *flags = fmt("%s%s", hello->strict ? "s" : "", hello->reports ? "r" : "");

	return fmt("snccl %d %.*s %s %s %s %d %s", PROTOCOL_VERSION, HALF, token, hello->node,
		   modes[hello->mode], *flags ? flags : "-", hello->patience_ms, hello->nodelist);
}

/* The version in "snccl VERSION SECRET", or 0. The time taken says nothing of the secret. */
static int version_with(const char *bytes, size_t size, const char *secret)
{
	char start[HELLO_KEY_WITHIN + HALF + 1] = "";
	unsigned int difference = 0;
	char *end;

	memcpy(start, bytes, size < HELLO_KEY_WITHIN ? size : HELLO_KEY_WITHIN);

	const char *number = text_after(start, "snccl ");
	long version = number ? strtol(number, &end, 10) : 0;
	if (version < 1 || version > INT_MAX || *end != ' ')
		return 0;
	for (size_t i = 0; i < HALF; i++)
		difference |= (unsigned char)(end[1 + i] ^ secret[i]);
	return difference ? 0 : (int)version;
}

bool hello_has_key(const char *bytes, size_t size, const char *token)
{
	return version_with(bytes, size, token);
}

bool hello_decode(char *line, struct hello *hello)
{
	const char *word[8]; /* as hello.h shows them */
	long version;
	long patience;

	for (size_t i = 0; i < COUNT(word); i++)
		word[i] = strsep(&line, " ");
	if (!word[7] || !text_to_long(word[1], 1, INT_MAX, &version) ||
	    !text_to_long(word[6], 0, INT_MAX, &patience))
		return false;
	*hello = (struct hello){ .version = (int)version,
				 .node = word[3],
				 .mode = NODE_OFF, /* for a mode of some later release */
				 .strict = strchr(word[5], 's'),
				 .patience_ms = (int)patience,
				 .nodelist = word[7],
				 .reports = strchr(word[5], 'r') };
	for (size_t i = 0; i < COUNT(modes); i++)
		if (text_equal(word[4], modes[i]))
			hello->mode = i;
	return true;
}

char *welcome_encode(const char *token)
{
	return fmt("snccl %d %s", PROTOCOL_VERSION, token + HALF);
}

int welcome_decode(const char *line, const char *token)
{
	return version_with(line, strlen(line), token + HALF);
}
