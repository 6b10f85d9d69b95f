// SPDX-License-Identifier: GPL-2.0-or-later
/* The nodes' values, side by side. */
#pragma once

#include "model/review.h"

struct vote {
	const char *node;
	const char *value;
};

struct votes {
	VEC(struct vote);
};

/*
 * Reports the nodes that differ from the most common value, as "WHAT is VALUE, not USUAL as on
 * the other nodes". On a tie, the highest value counts as the usual one.
 */
void report_minority(struct votes votes, const char *what, enum finding_code code,
		     const char *effect, struct findings *findings);

/* Adds each node's own findings, and reports final variables that must match and do not. */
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

/*
 * portable.c: the script's value of each variable that names hardware. Where the nodes differ, it
 * is a list that selects on each node just what its own value does, or else a finding says so.
 */
struct named_values portable_values(struct reviews reviews, struct findings *findings);

/* Those of the ports ("mlx5_0:1") that a value of NCCL_IB_HCA, which may be NULL, admits. */
struct strings ports_admitted(struct strings ports, const char *list);
