// SPDX-License-Identifier: GPL-2.0-or-later
/* The policy file's grammar, up to the words of one line. It knows no key. */
#pragma once

#include "util/text.h"

#define LINE_MAX_BYTES 4096

/* [pin] [prepend] [export] NAME = VALUE */
struct statement {
	bool pinned;
	bool prepend;
	const char *name;
	const char *value;
};

/* Measures the line that starts here, and returns the next one. LF, CRLF and CR end a line. */
const char *line_next(const char *text, size_t *length);

/* Trimmed, and with plain spaces for those of web pages. Empty for a comment. */
const char *line_clean(const char *line, size_t length);

/* Up to its comment, whatever quotes it holds. */
const char *line_uncommented(const char *line);

/* Takes a clean line. If only the "=" is amiss, it fails with the statement that was meant. */
bool line_parse(const char *line, struct statement *statement, const char **error);

/* A line that parses to this statement. */
const char *line_format(struct statement statement);

/* Splits at commas and spaces outside brackets, and drops quotes. */
struct strings line_items(const char *value);

/* Through toupper() or tolower(). */
char *line_in_case(const char *text, int (*convert)(int));
