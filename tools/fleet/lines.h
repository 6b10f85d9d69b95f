// SPDX-License-Identifier: GPL-2.0-or-later
/* Cuts a log of any size into lines, in one buffer of a fixed size. */
#pragma once

#include "util/text.h"

/* The line is not blank and has no NUL, not even at its end. It may be changed. */
typedef void line_taker(void *context, char *line, size_t length);

/* Of a very long line, only the start is taken. False if the log is unreadable or compressed. */
bool lines_read(const char *name, FILE *in, line_taker *take, void *context, const char **error);
