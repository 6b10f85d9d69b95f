// SPDX-License-Identifier: GPL-2.0-or-later
/* Scripts within a script: quoted strings, substitutions and here-documents. */
#pragma once

#include "tools/lint/scope.h"
#include "tools/lint/word.h"

#define SHELLS "sbatch|bash|sh|dash|ksh|zsh|ssh|pdsh|eval"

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
