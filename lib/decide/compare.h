// SPDX-License-Identifier: GPL-2.0-or-later
/* The last word before any task starts: the nodes' final variables, side by side. */
#pragma once

#include "model/review.h"

/* Adds each node's own findings, and reports variables that must match and do not. */
void reviews_compare(struct reviews reviews, struct findings *findings);

/* One value of one variable, and the nodes that get it for the same reason. */
struct shared_value {
	struct reviewed_variable variable;
	struct strings nodes;
};

struct shared_values {
	VEC(struct shared_value);
};

/* By name, and within a name the most common first. */
struct shared_values reviews_fold(struct reviews reviews);

/* A table of each variable with its source and what it overrode. */
void reviews_explain(struct reviews reviews, const char *indent, FILE *out);
