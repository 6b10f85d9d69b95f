// SPDX-License-Identifier: GPL-2.0-or-later
/* What the parts of the reader of job scripts share. */
#pragma once

#include "tools/lint/word.h"
#include "util/index.h"

#define SHELLS "sbatch|bash|sh|dash|ksh|zsh|ssh|pdsh|eval"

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

/* A part of the file that is read as shell text of its own. */
struct piece {
	struct span span;
	int depth;
	const char
		*escaped; /* the characters whose backslash an outer shell takes off; may be NULL */
	bool options;	  /* it holds a launcher's options or variables, and no commands */
};

struct script {
	struct lint_review *review;
	VEC(struct piece) pieces; /* the file itself first */
	struct index queued;	  /* the spans of the others */
	struct piece piece;	  /* the one being read */
	struct scope scope;
	bool past_directives;
};

/* Whether the text may hold a variable that lint judges. */
bool mentions_variables(const char *text);

/* Adds a piece of the one being read, to be read later. */
void piece_queue(struct script *script, struct piece piece);

/* Queues what is between a word's quotes. False if that is nothing of interest. */
bool piece_queue_quoted(struct script *script, const struct word *word, bool options);

/* Queues or judges a command's here-document, if that holds a script or variables. */
void piece_take_document(struct script *script, const struct shell_command *command);

/* The same for what echo or printf writes to such a file. */
void piece_take_echo(struct script *script, const struct shell_command *command);
