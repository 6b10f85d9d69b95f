// SPDX-License-Identifier: GPL-2.0-or-later
/* Cuts shell text into simple commands. It expands nothing, and knows no if, for or case. */
#pragma once

#include "util/text.h"

/* Stands for a backslash that an outer shell removes, so that offsets stay as they are. */
#define SHELL_FILLER '\001'

struct span {
	size_t start, end;
};

struct word {
	const char *text; /* without its quotes */
	struct span span;
	bool redirected; /* a file after < or > */
};

struct words {
	VEC(struct word);
};

struct shell_command {
	struct words words;
	struct span document;		/* the body of its here-document; may be empty */
	VEC(struct span) substitutions; /* the commands in its $(...) and `...`, outermost only */
	bool array;			/* the words of NAME=(...) */
	bool directive;			/* the words of an #SBATCH line */
};

/* Give it its first two members, and leave the rest zero. */
struct shell {
	const char *text; /* it may be a copy of a part of some larger text */
	size_t start;	  /* of that part */
	size_t at;
	size_t document_end; /* where the next line starts, after here-documents; or 0 */
	bool in_array;
	bool unclosed; /* a quote or bracket, which opened at unclosed_at */
	size_t unclosed_at;
};

/* False at the end. The command may have no words. */
bool shell_next(struct shell *shell, struct shell_command *command);
