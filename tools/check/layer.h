// SPDX-License-Identifier: GPL-2.0-or-later
/* What the tests so far say about each layer. Planning, blame and the table all start from it. */
#pragma once

#include "decide/prove/blame.h"
#include "tools/check/check.h"

/* One node in one layer. */
struct cell {
	VEC(const struct node_pair *) node_pairs;
	double gbps; /* its best figures; 0 if it has none */
	double micros;
	bool member;
	bool busy; /* it has a test in the pass that is being planned */

	/* The verdict, once the rounds are over. */
	bool undecided;	    /* there is no telling whose fault its status is */
	bool late;	    /* far above the usual round trip, which is shown but is no fault */
	const char *status; /* NULL if it is untested */
	const struct node_pair *failure; /* NULL if it passed, or is only slow */
};

struct study {
	size_t number;
	struct indexes
		rails; /* its own, or those that must reach each other and work by themselves */
	struct indexes members; /* the nodes that take part */
	struct cell *cells;	/* by node */
	struct blame blame; /* its ends are all nodes, so one that is no member is a group too */
	VEC(const struct node_pair *) node_pairs; /* one for each of the blame's tests */
	double usual_gbps;			  /* what a node is held against */
	double slow_gbps;			  /* a node below this is slow */
	bool slow;				  /* as a whole, beside the other rails */
};

/* One for each rail, and one for the crossings. */
struct study *layers_study(const struct check_result *check);

/* Whether any test passed. */
bool layer_works(const struct study *layer);

/* Passed retests with partners that are not slow. A crowded ring is no proof of slowness. */
size_t layer_fair_runs(const struct study *layer, size_t node);

/* Those of some nodes, each from the lowest up. */
struct figures {
	VEC(double) gbps, micros;
};

struct figures layer_figures(const struct study *layer, struct indexes nodes);

static inline size_t pair_partner(const struct node_pair *pair, size_t node)
{
	return pair->node[pair->node[0] == node];
}

static inline bool pair_passed(const struct node_pair *pair)
{
	return pair->result.outcome == OUTCOME_PASSED;
}
