// SPDX-License-Identifier: GPL-2.0-or-later
/* What the readers of scripts and of nccl.conf share: one text, and what is wrong in it. */
#pragma once

#include "model/setting.h"
#include "nccl/variable.h"
#include "tools/lint/lint.h"
#include "util/shell.h"

#define LONGEST_CORRECTED_LINE 4096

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
