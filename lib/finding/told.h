// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The findings that a job has been told, so that its steps need not repeat them. As text, it is a
 * list of "HASH=NODES;", where the hash is of a finding's code and fact.
 */
#pragma once

#include "finding/finding.h"
#include "util/index.h"

/* Zeroed, it is empty. */
struct told {
	struct index keys;
	size_t count; /* the keys after these were added by looking them up */
};

/* Adds findings to the text, which may be NULL. What does not fit will be told again. */
const char *told_text(const char *earlier, struct findings findings);

/* The text may be NULL. Reading ends where it is damaged. */
struct told told_parse(const char *text);

/* Leaves out what has been told of the same node, or of no node. An error is never left out. */
struct findings told_filter(struct told *told, struct findings findings);
