// SPDX-License-Identifier: GPL-2.0-or-later
/* Which of a script's variables reach a program, and whether snccl would reach that program. */
#pragma once

#include "tools/lint/shell.h"
#include "util/index.h"

/* NAME=VALUE with no command after it. */
struct shell_assignment {
	struct word word;
	bool top_level; /* not in a string or a here-document */
	bool declared;	/* after local, declare or readonly */
};

struct name_use {
	bool passed_on; /* it is exported, or given to a command */
	bool copied;	/* a launcher is told to copy it from the environment */
	bool read;	/* by the script itself */
	bool reported;	/* as not exported */
};

/* What is known of the whole script, once all of its commands have been seen. Zeroed at first. */
struct scope {
	VEC(struct shell_assignment) assignments;
	struct index names;
	VEC(struct name_use) uses; /* one for each of the names */
	bool exports_all;
	bool has_directives; /* #SBATCH */
	bool asks_for_gpus;
	bool escapes; /* it turns snccl off, or starts programs where snccl's variables are lost */
};

/* Notes that a program gets the variable whose name the text starts with. */
void scope_pass_on(struct scope *scope, const char *text);

/* Takes in one word of a command or an #SBATCH line, which follows the word "before". */
void scope_see(struct scope *scope, const char *program, const char *before, const char *word);

/* Judges the assignments that had to wait for the rest, and notes the lines that can go. */
void scope_review(struct scope *scope, struct lint_review *review);
