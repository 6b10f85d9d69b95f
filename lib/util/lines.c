// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/lines.h"

#include <errno.h>

#define BUFFER_SIZE ((size_t)512 * 1024)

/* A message may follow a long progress bar on its line, and is shorter than this. */
#define KEPT_TAIL 4096

/* A progress bar or a crash's NULs can fill megabytes. More than this is no log. */
#define LONGEST_LINE ((size_t)256 << 20)

struct reader {
	line_taker *take;
	void *context;
	struct line line;
	char *buffer;
	size_t held;
	size_t unended; /* bytes that were read since a line last ended */
	const char *refusal;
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

static size_t drop_nuls(char *bytes, size_t length)
{
	size_t kept = strnlen(bytes, length);

	for (size_t i = kept; i < length; i++)
		if (bytes[i])
			bytes[kept++] = bytes[i];
	return kept;
}

/* Takes the lines that have ended, and moves the rest to the front. */
static void take_lines(struct reader *reader)
{
	char *start = reader->buffer, *end = start + reader->held;

	*end = '\0';
	for (char *stop; !reader->refusal && (stop = strpbrk(start, "\r\n")); start = stop + 1) {
		bool counts = *stop == '\n';

		*stop = '\0';
		reader->line.text = start + strspn(start, " \t\v\f");
		reader->line.length = stop - reader->line.text;
		if (reader->line.length)
			reader->refusal = reader->take(reader->context, reader->line);
		reader->line.number += counts;
		reader->unended = 0;
	}
	reader->held = end - start;
	memmove(reader->buffer, start, reader->held);
	if (reader->held == BUFFER_SIZE) {
		memcpy(start + BUFFER_SIZE / 2, end - KEPT_TAIL, KEPT_TAIL);
		reader->held = BUFFER_SIZE / 2 + KEPT_TAIL;
	}
}

bool lines_read(const char *name, FILE *in, line_taker *take, void *context, const char **error)
{
	char *buffer = mem_checked(malloc(BUFFER_SIZE + 1));
	struct reader reader = { take, context, { name, .number = 1 }, .buffer = buffer };
	size_t got = fread(buffer, 1, BUFFER_SIZE, in);

	if (is_compressed(buffer, got))
		reader.refusal = "it is compressed; unpack it into a pipe, as with zcat -f";
	while (got && !reader.refusal) {
		reader.held += drop_nuls(buffer + reader.held, got);
		reader.unended += got;
		take_lines(&reader);
		if (reader.unended > LONGEST_LINE)
			reader.refusal = fmt("line %zu is longer than the limit of %zu MiB",
					     reader.line.number, LONGEST_LINE >> 20);
		got = fread(buffer + reader.held, 1, BUFFER_SIZE - reader.held, in);
	}
	if (ferror(in))
		reader.refusal = strerror(errno);
	buffer[reader.held++] = '\n';
	take_lines(&reader);
	free(buffer);
	return !reader.refusal || failure(error, "%s: %s", name, reader.refusal);
}

bool lines_read_files(const char **paths, line_taker *take, void *context, const char **error)
{
	bool complete = *paths || lines_read("stdin", stdin, take, context, error);

	for (; complete && *paths; paths++) {
		FILE *in = text_equal(*paths, "-") ? stdin : fopen(*paths, "re");

		if (!in)
			return failure(error, "%s: %s", *paths, strerror(errno));
		complete = lines_read(in == stdin ? "stdin" : *paths, in, take, context, error);
		if (in != stdin)
			fclose(in);
	}
	return complete;
}
