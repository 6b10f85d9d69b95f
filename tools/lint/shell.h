// SPDX-License-Identifier: GPL-2.0-or-later
/* Cuts shell text into simple commands. It expands nothing, and knows no if, for or case. */
#pragma once

#include "tools/lint/review.h"

/* Stands for a backslash that an outer shell removes, so that offsets stay as they are. */
#define SHELL_FILLER '\001'

struct word {
	const char *text; /* without its quotes */
	struct span span;
	bool redirected; /* a file after < or > */
};

struct shell_command {
	VEC(struct word) words;
	struct span document;		/* the body of its here-document; may be empty */
	VEC(struct span) substitutions; /* the commands in its $(...) and `...`, outermost only */
	bool array;			/* the words of NAME=(...) */
	bool directive;			/* the words of an #SBATCH line */
};

struct shell {
	const char *text; /* starts at the span's start */
	struct span span;
	size_t at;
	size_t document_end; /* where the next line starts, after here-documents; or 0 */
	bool in_array;
	bool unclosed; /* a quote or bracket, which opened at unclosed_at */
	size_t unclosed_at;
};

/* The text holds just the span, and ends in a NUL. */
struct shell shell_open(const char *text, struct span span);

/* False at the end. The command may have no words. */
bool shell_next(struct shell *shell, struct shell_command *command);
