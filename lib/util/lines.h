// SPDX-License-Identifier: GPL-2.0-or-later
/* Cuts logs of any size into lines, in one buffer of a fixed size. */
#pragma once

#include "util/text.h"

/* A carriage return ends a line too, as progress bars and Windows leave them. */
struct line {
	const char *file;
	size_t number; /* as an editor counts, by line feeds */
	char *text;    /* neither empty nor indented; the taker may change it, but not keep it */
	size_t length;
};

/* Returns NULL to read on, or else the reason why the log is refused. */
typedef const char *line_taker(void *context, struct line line);

/*
 * NULs are dropped, which a crash or UTF-16 leaves. A line of more than 512 KiB loses its middle.
 * Fails if the log is unreadable, compressed or refused, or if a line has no end.
 */
bool lines_read(const char *name, FILE *in, line_taker *take, void *context, const char **error);

/* The same for a command's arguments, which end in NULL. "-", or none at all, is standard input. */
bool lines_read_files(const char **paths, line_taker *take, void *context, const char **error);
