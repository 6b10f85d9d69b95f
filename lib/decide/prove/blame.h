// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Who is to blame for tests that failed. A test has two ends, which the caller numbers: ports or
 * nodes. Ends that passing tests join form a group. A group that is larger than its rivals is
 * proven, and only what fails against a proven group is at fault, so no end answers for its peer.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "model/evidence.h"
#include "util/vec.h"

/* Once may be chance. */
#define FAILURES_TO_BLAME 2
#define NO_GROUP SIZE_MAX

struct indexes {
	VEC(size_t);
};

struct pair_test {
	size_t end[2];
	enum evidence passed; /* a test with an unknown result counts for nothing */
	bool hasty;	      /* it was so brief or so early that its failure needs confirming */
};

struct pair_tests {
	VEC(struct pair_test);
};

struct group {
	struct indexes ends;	 /* in rising order */
	struct indexes failures; /* the failed tests between it and other groups */
};

struct blame {
	struct pair_tests tests;
	VEC(struct group) groups; /* the largest first, then by first end. A lone end is one too. */
	size_t *group_of;	  /* by end */
};

/* The ends are numbered from 0. It takes time in proportion to the ends and the tests. */
struct blame blame_study(size_t ends, struct pair_tests tests);

/*
 * Of rival groups in rising order, the one that is proven, or NO_GROUP. Of two groups of one size,
 * such as two lone ends, neither is.
 */
size_t blame_proven(const struct blame *blame, struct indexes rivals);

/* The failed tests between two different groups, in rising order. */
struct indexes blame_failures(const struct blame *blame, size_t group, size_t other);

/* Whether two groups have failed each other often enough, and not only in haste. */
bool blame_apart(const struct blame *blame, size_t group, size_t other);
