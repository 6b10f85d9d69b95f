// SPDX-License-Identifier: GPL-2.0-or-later
/* What the meetings so far say about one layer. Planning and blame both start from it. */
#pragma once

#include "tools/check/survey.h"

/* Once may be the partner's fault, or chance. */
#define FAILURES_TO_BLAME 2

struct indexes {
	VEC(size_t);
};

struct standpoint {
	VEC(const struct meeting *) meetings;
	size_t group;
	double gbps; /* its best */
};

struct study {
	struct indexes members;	    /* the nodes that take part */
	struct standpoint *nodes;   /* by node */
	VEC(struct indexes) groups; /* the largest first */
	double usual_gbps;
	double slow_gbps; /* a node below this is slow */
	bool slow;	  /* as a whole, beside the other rails */
};

struct study layer_study(const struct survey *survey, size_t number);

/* Whether any meeting passed. */
bool layer_works(const struct study *layer);

/* The rails that must reach each other, and work by themselves. */
struct indexes layer_crossing_rails(const struct survey *survey);

/* The failed meetings between two groups. worst may be NULL. */
size_t layer_failures(const struct study *layer, size_t group, size_t other,
		      const struct meeting **worst);

size_t layer_times_met(const struct study *layer, size_t node, size_t other);

/* Passed retests with partners that are not slow. A crowded ring is no proof of slowness. */
size_t layer_fair_runs(const struct study *layer, size_t node);

static inline size_t meeting_partner(const struct meeting *meeting, size_t node)
{
	return meeting->node[meeting->node[0] == node];
}

static inline bool meeting_passed(const struct meeting *meeting)
{
	return meeting->result.outcome == OUTCOME_PASSED;
}
