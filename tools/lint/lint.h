// SPDX-License-Identifier: GPL-2.0-or-later
/* Reviews job scripts, nccl.conf files and policy files. It runs nothing from them. */
#pragma once

#include "model/finding.h"

#define LINT_MAX_SIZE ((size_t)2 << 20)

/* Past either of these in one file, it says so and stops. */
#define LINT_MAX_FINDINGS 1000
#define LINT_MAX_ASSIGNMENTS 10000

enum lint_type {
	LINT_DETECT,
	LINT_SCRIPT,
	LINT_NCCL_CONF,
	LINT_POLICY,
};

struct lint_input {
	const char *path;
	const char *bytes; /* with a NUL after them */
	size_t size;
	enum lint_type type;
	const char *profiles_folder; /* for a policy file */
	bool on_disk;		     /* then a policy file is read from there, with its FILE.d */
};

/*
 * Appends findings in the order of their lines. The text of a finding's line is the whole line with
 * all that is wrong in it mended, or NULL. Fails if the input is too large, or is not text.
 */
bool lint(const struct lint_input *input, struct findings *findings, const char **error);
