// SPDX-License-Identifier: GPL-2.0-or-later
/* What the readers of scripts and of nccl.conf share: one text, and what is wrong in it. */
#pragma once

#include "model/setting.h"
#include "nccl/variable.h"
#include "tools/lint/lint.h"
#include "util/index.h"
#include "util/shell.h"

#define LONGEST_CORRECTED_LINE 4096
#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"

/* Offsets into the review's text. */
struct edit {
	struct span span;
	const char *text; /* NULL for no edit */
};

struct lint_objection {
	size_t at;
	struct finding finding; /* without its line, which depends on the edits of all objections */
	struct edit edit;
	size_t order;
};

struct assignment {
	const char *name;
	const char *value; /* NULL if it is not known before the script runs */
	size_t at;
	bool personal; /* not a site's, where a filter narrows what snccl detects */
};

struct lint_review {
	const char *text; /* with plain line ends, and nothing invisible */
	size_t size;
	bool beside_plugin; /* the text sets up a net plugin */
	VEC(struct lint_objection) objections;
	VEC(struct assignment) replaceable; /* sound ones, of variables that snccl can set */
	size_t assignments;
	long threads, sockets; /* the last NCCL_SOCKET_NTHREADS and NCCL_NSOCKS_PERTHREAD */
};

/* Returns the objection, for the caller to add an edit. */
struct lint_objection *review_add(struct lint_review *review, size_t at, enum severity severity,
				  enum finding_code code, const char *problem, const char *remedy);

/* Returns NULL if there is no objection to edit, and else fills in the advice. */
struct lint_objection *review_assignment(struct lint_review *review, struct assignment assignment,
					 struct advice *advice);

/* Notes that snccl sets the variable of a replaceable assignment. */
void review_needless(struct lint_review *review, struct assignment assignment);

/* Whether it is at a limit, so that reading on is of no use. */
bool review_full(const struct lint_review *review);

void review_finish(struct lint_review *review, const char *path, struct findings *findings);

void review_script(struct lint_review *review);
void review_conf(struct lint_review *review, struct span span, bool personal);

/* Whether a word, or the file that it names, matches one of the shell patterns "a|b|c". */
bool word_is(const char *text, const char *patterns);

/* Whether the text is NAME=... */
bool is_assignment(const char *text);

/* Whether the text is a list such as ALL,NAME=VALUE, in which commas separate variables. */
bool is_export_list(const char *text);

/* Judges the NAME=VALUE, or NAME]=VALUE of an array, that is the word's text, or its end. */
void review_word(struct lint_review *review, const struct word *word, const char *assignment);

/* Judges a name and a value that are two words, as after setenv or -genv. */
void review_pair(struct lint_review *review, struct word name, struct word value);

/* Judges the list of Slurm's --export, which is the word's text or its end. */
void review_export_list(struct lint_review *review, const struct word *word, const char *list);

/*
 * Objects to an assignment that spaces cut apart, and returns how many words it takes up, or 0.
 * After "export", a word that follows a value is meant as part of it.
 */
size_t review_spaces(struct lint_review *review, const struct word *words, size_t count,
		     bool exporting);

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

/* Of the name that the text starts with. The pointer lasts until the next call. */
struct name_use *use_of(struct scope *scope, const char *text);

/* Takes in one word of a command or an #SBATCH line, which follows the word "before". */
void scope_see(struct scope *scope, const char *program, const char *before, const char *word);

/* Judges the assignments that had to wait for the rest, and notes the lines that can go. */
void scope_review(struct scope *scope, struct lint_review *review);
