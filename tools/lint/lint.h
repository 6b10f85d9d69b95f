// SPDX-License-Identifier: GPL-2.0-or-later
/* Reviews job scripts, nccl.conf files and policy files. It runs nothing from them. */
#pragma once

#include "nccl/variable.h"

#define LINT_MAX_SIZE ((size_t)2 << 20)

/* Past either of these in one file, it says so and stops. */
#define LINT_MAX_REMARKS 1000
#define LINT_MAX_ASSIGNMENTS 10000

enum lint_type {
	LINT_DETECT,
	LINT_SCRIPT,
	LINT_NCCL_CONF,
	LINT_POLICY,
};

struct remark {
	const char *file;
	size_t line; /* 0 if it is about the whole file */
	enum advice_level level;
	const char *code;
	const char *problem;
	const char *remedy;    /* may be NULL */
	const char *corrected; /* the whole line, with all that is wrong in it mended; or NULL */
};

struct remarks {
	VEC(struct remark);
};

struct lint_input {
	const char *path;
	const char *bytes; /* with a NUL after them */
	size_t size;
	enum lint_type type;
	const char *profiles_folder; /* for a policy file */
	bool on_disk;		     /* then a policy file is read from there, with its FILE.d */
};

/* Appends remarks in the order of their lines. Fails if the input is too large, or is not text. */
bool lint(const struct lint_input *input, struct remarks *remarks, const char **error);

/* The codes of remarks besides advice_codes, ending in one without a name. */
extern const struct code lint_codes[];
