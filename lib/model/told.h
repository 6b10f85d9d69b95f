// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The findings that a job has been told, so that its steps need not repeat them. As text, it is a
 * list of "HASH=NODES;", where the hash is of a finding's code and fact.
 */
#pragma once

#include "model/finding.h"

/* Every later step of the job carries the text in its environment. */
#define TOLD_MAX_TEXT 8192

/* Two findings with the same key would tell the user the same. */
const char *told_key(const struct finding *finding);

/* Adds findings to the text, which may be NULL. What does not fit will be told again. */
const char *told_text(const char *earlier, struct findings findings);

/*
 * Leaves out what has been told of the same node, or of no node. An error is never left out. The
 * text may be NULL, and counts up to where it is damaged.
 */
struct findings told_filter(const char *text, struct findings findings);
