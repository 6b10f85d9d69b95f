// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Who sends to whom, and who is to blame. It does no I/O: the caller carries out each round.
 *
 * A layer is one rail, or all crossings between rails. In each, the nodes are first paired in a
 * ring. Whoever is then outside the proven group (see decide/prove/blame.h), or slow, is paired
 * with proven nodes.
 */
#pragma once

#include "util/text.h"

/* When the two ends of a test differ, the later value says more. */
enum outcome {
	OUTCOME_PENDING,
	OUTCOME_PASSED,
	OUTCOME_STALLED,   /* single messages pass, and a stream does not */
	OUTCOME_DEAD,	   /* not even a small message passes */
	OUTCOME_TOO_LARGE, /* small messages pass, and those above the MTU do not */
};

struct result {
	enum outcome outcome;
	const char *why; /* of a failure, in the kernel's or the library's words */
	double micros;	 /* a small message's round trip */
	double gbps;
};

/* One test of two nodes in one layer. A crossing takes many pairs of ports. */
struct node_pair {
	size_t layer;
	size_t node[2];
	size_t rail[2]; /* of the two ports that failed */
	bool retest;
	struct result result;
};

/* The one whose failure says more. The first may be NULL, and the result is if neither failed. */
static inline const struct node_pair *pair_worse(const struct node_pair *worst,
						 const struct node_pair *pair)
{
	return pair->result.outcome > (worst ? worst->result.outcome : OUTCOME_PASSED) ? pair :
											 worst;
}

/* Traffic in both directions between two ports, as part of a test of two nodes. */
struct port_pair {
	size_t pair; /* its place in the schedule's node_pairs */
	size_t node[2];
	size_t rail[2];
	struct result result;
};

struct port_pairs {
	VEC(struct port_pair);
};

struct schedule_rail {
	bool crosses;	  /* it must reach the other rails that cross */
	bool data;	  /* its speed matters */
	bool steady;	  /* hardware moves the data, so its speed does not follow the CPUs' load */
	double line_gbps; /* 0 if unknown */
};

struct schedule {
	size_t nodes;
	VEC(struct schedule_rail) rails; /* layer number rails.n is the crossings */
	bool *usable;			 /* by node * rails.n + rail; may turn false at any time */

	VEC(struct node_pair) node_pairs;
	struct port_pairs waiting;
	bool crossing; /* the rails themselves are done */
	int passes;    /* over the rails, or since then over the crossings */
};

/* Pairs that share no port. Empty when all is known, after a number of rounds that is bounded. */
struct port_pairs schedule_next_round(struct schedule *schedule);

/* Takes the round back with its results. A pair left pending counts for nothing. */
void schedule_record(struct schedule *schedule, struct port_pairs round);

/* Folds one end's result into the pair's: the worse outcome and the worse figures. */
void result_merge(struct result *both, struct result end);

enum standing {
	STANDING_UNTESTED,
	STANDING_GOOD,
	STANDING_SLOW,
	STANDING_FAULTY,
	STANDING_UNDECIDED, /* it failed or is slow, and there is no telling whose fault that is */
};

struct cell {
	enum standing standing;
	double micros; /* its best figures; 0 if it has none */
	double gbps;
	bool late; /* far above the usual round trip, which is shown but is no fault */
	const struct node_pair *failure; /* NULL if it passed, or is only slow */
	size_t group;			 /* how many nodes it reaches, with itself */
};

struct layer_verdict {
	struct cell *cells;		      /* by node */
	double usual_gbps;		      /* what a cell was held against */
	VEC(const struct node_pair *) broken; /* between two good nodes, and again when repeated */
	VEC(const struct node_pair *) flaky;  /* the same, but it passed when repeated */
};

struct layer_verdict schedule_judge(const struct schedule *schedule, size_t number);

/* For sorting figures. */
static inline int lower_first(const void *a, const void *b)
{
	return ORDER(*(const double *)a, *(const double *)b);
}
