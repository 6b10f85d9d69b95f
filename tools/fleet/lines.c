// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/fleet/lines.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#define BUFFER_SIZE ((size_t)256 * 1024)

struct reader {
	line_taker *take;
	void *context;
	char *buffer;
	size_t held;
	bool skipping; /* the rest of a line that filled the buffer */
};

static bool is_compressed(const char *start, size_t length)
{
	/* gzip, bzip2, xz and zstd */
	static const char *const magic[] = { "\037\213", "BZh9", "\3757zXZ", "\050\265\057\375" };

	for (size_t i = 0; i < COUNT(magic); i++)
		if (length >= strlen(magic[i]) && memcmp(start, magic[i], strlen(magic[i])) == 0)
			return true;
	return false;
}

/* Drops NULs, which a crash or UTF-16 leaves, and lets a carriage return end a line. */
static size_t clean(char *bytes, size_t length)
{
	size_t kept = 0;

	if (!memchr(bytes, '\0', length) && !memchr(bytes, '\r', length))
		return length;
	for (size_t i = 0; i < length; i++)
		if (bytes[i])
			bytes[kept++] = (char)(bytes[i] == '\r' ? '\n' : bytes[i]);
	return kept;
}

static void take_line(const struct reader *reader, char *start, const char *end)
{
	while (start < end && isspace((unsigned char)*start))
		start++;
	if (start < end && !reader->skipping)
		reader->take(reader->context, start, end - start);
}

/* Takes the whole lines, and moves the rest to the front. */
static void take_lines(struct reader *reader)
{
	char *start = reader->buffer;
	char *end = start + reader->held;

	for (char *stop; (stop = memchr(start, '\n', end - start)); start = stop + 1) {
		take_line(reader, start, stop);
		reader->skipping = false;
	}
	if ((size_t)(end - start) == BUFFER_SIZE) {
		take_line(reader, start, end);
		reader->skipping = true;
		start = end;
	}
	reader->held = end - start;
	memmove(reader->buffer, start, reader->held);
}

bool lines_read(const char *name, FILE *in, line_taker *take, void *context, const char **error)
{
	struct reader reader = { take, context, .buffer = mem_checked(malloc(BUFFER_SIZE)) };
	size_t got = fread(reader.buffer, 1, BUFFER_SIZE, in);
	bool compressed = is_compressed(reader.buffer, got);

	while (got && !compressed) {
		reader.held += clean(reader.buffer + reader.held, got);
		take_lines(&reader);
		got = fread(reader.buffer + reader.held, 1, BUFFER_SIZE - reader.held, in);
	}

	int cause = errno;
	take_line(&reader, reader.buffer, reader.buffer + reader.held);
	free(reader.buffer);
	if (compressed)
		return failure(error, "%s is compressed; unpack it into a pipe, as with zcat -f",
			       name);
	return !ferror(in) || failure(error, "%s: %s", name, strerror(cause));
}
