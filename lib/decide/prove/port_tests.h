// SPDX-License-Identifier: GPL-2.0-or-later
/* A handshake's record of the tests between ports, from which both retests and the proof come. */
#pragma once

#include "decide/prove/blame.h"
#include "decide/prove/handshake.h"

#define MOST_FAR_PEERS 4

/* The nodes that one has met besides its neighbours. */
struct far_peers {
	size_t at[MOST_FAR_PEERS];
	size_t n;
};

struct test_port {
	size_t node;
	const struct tested_port *tested;
	bool untestable;	   /* it made no queue pair, or its driver hangs */
	struct qp_result unopened; /* why it made none */
	struct qp_result failure;  /* its last one in a retest */
};

struct port_tests {
	struct tested_nodes nodes;
	VEC(struct test_port) ports; /* node by node. A test's ends are indexes into this. */
	VEC(struct indexes) rails;   /* the ports of each, in the nodes' order */
	bool between_rails;
	bool infiniband;
	struct pair_tests tests;
	int passes;
	bool late; /* the last pass that was planned waits for a passing fault to end */
	struct far_peers *far_peers; /* by node */
};

/* How one rail has fallen into groups. */
struct rail_groups {
	struct indexes ports;  /* without those of which nothing can be learnt */
	struct indexes rivals; /* their groups, the largest first */
	size_t proven;	       /* or NO_GROUP */
};

struct port_groups {
	struct blame blame;
	struct rail_groups *rails;
};

struct port_groups port_groups_study(const struct port_tests *record);

/* Adds the tests of the next pass to the record. None if all is known that can be. */
void port_tests_plan(struct port_tests *record);

struct proof port_tests_prove(const struct port_tests *record);

static inline bool test_crosses_rails(const struct port_tests *record, const struct pair_test *test)
{
	return record->ports.at[test->end[0]].tested->rail !=
	       record->ports.at[test->end[1]].tested->rail;
}

/* A group of one is a port that has passed no test. */
static inline bool group_has_passed(const struct blame *blame, size_t group)
{
	return blame->groups.at[group].ends.n > 1;
}
