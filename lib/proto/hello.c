// SPDX-License-Identifier: GPL-2.0-or-later
#include "proto/hello.h"

#include <limits.h>
#include <string.h>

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
	enum {
		MAGIC,
		VERSION_WORD,
		KEY,
		NODE,
		MODE,
		FLAGS,
		PATIENCE,
		NODELIST,
		WORDS
	};
	const char *words[WORDS];
	long version;
	long patience;

	for (int i = 0; i < WORDS; i++) {
		words[i] = strsep(&line, " ");
		if (!words[i])
			return false;
	}
	if (!text_to_long(words[VERSION_WORD], 1, INT_MAX, &version) ||
	    !text_to_long(words[PATIENCE], 0, INT_MAX, &patience))
		return false;
	*hello = (struct hello){ .version = (int)version,
				 .node = words[NODE],
				 .mode = NODE_OFF, /* for a mode of some later release */
				 .strict = strchr(words[FLAGS], 's'),
				 .patience_ms = (int)patience,
				 .nodelist = words[NODELIST],
				 .reports = strchr(words[FLAGS], 'r') };
	for (size_t i = 0; i < COUNT(modes); i++)
		if (text_equal(words[MODE], modes[i]))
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
