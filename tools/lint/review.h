// SPDX-License-Identifier: GPL-2.0-or-later
/* What the readers of scripts and of nccl.conf share: one text, and what is wrong in it. */
#pragma once

#include "model/setting.h"
#include "tools/lint/lint.h"

#define LONGEST_CORRECTED_LINE 4096

enum lint_code {
	LINT_NEEDLESS,
	LINT_NOT_EXPORTED,
	LINT_SPLIT_ASSIGNMENT,
	LINT_IGNORED_LINE,
	LINT_MISREAD_VALUE,
	LINT_REPEATED_NAME,
	LINT_TOO_MANY_SOCKETS,
	LINT_LINE_ENDS,
	LINT_INVISIBLE,
	LINT_UNCHECKED,
	LINT_POLICY_LINE,
	LINT_CODE_COUNT,
};

/* Offsets into the review's text. */
struct span {
	size_t start, end;
};

struct edit {
	struct span span;
	const char *text; /* NULL for no edit */
};

struct lint_objection {
	size_t at;
	struct remark remark; /* without its file, line and corrected line */
	struct edit edit;
	size_t order;
};

struct lint_review {
	const char *text; /* with plain line ends, and nothing invisible */
	size_t size;
	VEC(struct lint_objection) objections;
	size_t assignments;
	long threads, sockets; /* the last NCCL_SOCKET_NTHREADS and NCCL_NSOCKS_PERTHREAD */
};

struct assignment {
	const char *name;
	const char *value; /* NULL if it is not known before the script runs */
	size_t at;
	bool personal; /* not a site's, where a filter narrows what snccl detects */
};

/* What an assignment should be. A part that is right, or has no cure, is NULL. */
struct correction {
	const char *name;
	const char *value;
};

/* Returns the objection, for the caller to add an edit. */
struct lint_objection *review_add(struct lint_review *review, size_t at, enum advice_level level,
				  enum lint_code code, const char *problem, const char *remedy);

/* Returns NULL if there is no objection to edit, and else fills the correction. */
struct lint_objection *review_assignment(struct lint_review *review, struct assignment assignment,
					 struct correction *correction);

/* Whether it is at a limit, so that reading on is of no use. */
bool review_full(const struct lint_review *review);

void review_finish(struct lint_review *review, const char *path, struct remarks *remarks);

void review_script(struct lint_review *review);
void review_conf(struct lint_review *review, struct span span, bool personal);
