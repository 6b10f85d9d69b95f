// SPDX-License-Identifier: GPL-2.0-or-later
/* What the tests so far say about one layer. Planning and blame both start from it. */
#pragma once

#include "decide/prove/blame.h"
#include "tools/check/schedule.h"

struct layer_node {
	VEC(const struct node_pair *) node_pairs;
	bool member;
	double gbps; /* its best figures; 0 if it has none */
	double micros;
};

struct study {
	struct indexes members;	  /* the nodes that take part */
	struct layer_node *nodes; /* by node */
	struct blame blame; /* its ends are all nodes, so one that is no member is a group too */
	VEC(const struct node_pair *) node_pairs; /* one for each of the blame's tests */
	double usual_gbps;
	double slow_gbps; /* a node below this is slow */
	bool slow;	  /* as a whole, beside the other rails */
};

struct study layer_study(const struct schedule *schedule, size_t number);

/* Whether any test passed. */
bool layer_works(const struct study *layer);

/* The rails that must reach each other, and work by themselves. */
struct indexes layer_crossing_rails(const struct schedule *schedule);

size_t layer_times_met(const struct study *layer, size_t node, size_t other);

/* Passed retests with partners that are not slow. A crowded ring is no proof of slowness. */
size_t layer_fair_runs(const struct study *layer, size_t node);

static inline size_t pair_partner(const struct node_pair *pair, size_t node)
{
	return pair->node[pair->node[0] == node];
}

static inline bool pair_passed(const struct node_pair *pair)
{
	return pair->result.outcome == OUTCOME_PASSED;
}
