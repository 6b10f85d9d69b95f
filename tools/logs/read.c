// SPDX-License-Identifier: GPL-2.0-or-later
/* Cuts a stream of any size into clean lines, in one buffer of a fixed size. */
#include <errno.h>
#include <string.h>

#include "tools/logs/process.h"
#include "util/hostlist.h"

#define BUFFER_SIZE ((size_t)256 * 1024)

/* NCCL's message ends its line and is shorter than this, so no more of a long line is needed. */
#define KEPT_TAIL 4096

/* A progress bar or a crash's NULs can fill megabytes. More than this is no log. */
#define LONGEST_LINE ((size_t)256 << 20)

/* No line that tells anything is shorter. */
#define SHORTEST_LINE 8

struct stream {
	struct logs *logs;
	const char *name;
	size_t number;
	size_t skipped; /* of the current line */
};

struct logs *logs_new(void)
{
	struct logs *logs = NEW(struct logs);

	logs->matcher = matcher_new();
	return logs;
}

/*
 * Drops colour codes, and NULs, which a crash or UTF-16 leaves. A log copied from a web page has
 * no-break spaces, and one that was kept as JSON has its line ends spelt out. Returns the new end.
 */
static char *strip(char *start, const char *end)
{
	char *out = start;

	for (const char *at = start; at < end; at++) {
		if (*at == '\033' && at + 1 < end && at[1] == '[')
			for (at += 2; at < end && *at >= ' ' && *at < '@';)
				at++;
		else if (*at == '\xa0' && out > start && out[-1] == '\xc2')
			out[-1] = ' ';
		else if (*at == 'n' && out > start && out[-1] == '\\')
			out[-1] = '\r';
		else if (*at)
			*out++ = *at;
	}
	return out;
}

/* A carriage return ends a message too: progress bars and Windows both leave them. */
static void take(const struct stream *stream, char *start, char *end)
{
	if (end - start < SHORTEST_LINE)
		return;
	if (memchr(start, '\033', end - start) || memchr(start, '\0', end - start) ||
	    memchr(start, '\xa0', end - start) || memchr(start, '\\', end - start))
		end = strip(start, end);
	*end = '\0';
	for (char *stop; start < end; start = stop + 1) {
		stop = strchrnul(start, '\r');
		*stop = '\0';
		if (stop - start >= SHORTEST_LINE)
			logs_take_line(stream->logs, start, stream->name, stream->number);
	}
}

/* Takes what is complete, and returns where the rest starts. */
static char *take_lines(struct stream *stream, char *start, char *end)
{
	for (char *stop; (stop = memchr(start, '\n', end - start)); start = stop + 1) {
		take(stream, start, stop);
		stream->number++;
		stream->skipped = 0;
	}
	if ((size_t)(end - start) < BUFFER_SIZE / 2)
		return start;

	char *stop = memrchr(start, '\r', end - start);
	if (stop) {
		take(stream, start, stop);
		start = stop + 1;
		stream->skipped = 0;
	}
	if (end - start <= KEPT_TAIL)
		return start;
	stream->skipped += end - KEPT_TAIL - start;
	return end - KEPT_TAIL;
}

bool logs_read(struct logs *logs, const char *name, FILE *in, const char **error)
{
	struct stream stream = { logs, name, 1, 0 };
	char *buffer = mem_checked(malloc(BUFFER_SIZE + 1));
	size_t held = 0, got;

	while (!logs->too_many_hosts && stream.skipped <= LONGEST_LINE &&
	       (got = fread(buffer + held, 1, BUFFER_SIZE - held, in))) {
		char *end = buffer + held + got;
		char *rest = take_lines(&stream, buffer, end);

		held = end - rest;
		memmove(buffer, rest, held);
	}

	int cause = errno;
	take(&stream, buffer, buffer + held);
	free(buffer);
	if (ferror(in))
		return failure(error, "%s: %s", name, strerror(cause));
	if (stream.skipped > LONGEST_LINE)
		return failure(error, "%s:%zu: the line is longer than the limit of %zu MiB", name,
			       stream.number, LONGEST_LINE >> 20);
	if (logs->too_many_hosts)
		return failure(error, "%s: more than the limit of %d hosts", name,
			       HOSTLIST_MAX_HOSTS);
	return true;
}
