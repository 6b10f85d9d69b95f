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
	struct tested_port *tested;
	bool untestable;	   /* it made no queue pair, or its driver hangs */
	struct qp_result unopened; /* why it made none */
	struct qp_result failure;  /* its last one in a retest */
};

/* One end of a test of the present pass. The two ends of a test lie side by side. */
struct test_end {
	struct qp_address address;
	enum evidence wrote;
};

struct tested_rail {
	struct indexes all; /* its ports, in the nodes' order */

	/* How it has fallen into groups. */
	struct indexes ports;  /* without those of which nothing can be learnt */
	struct indexes rivals; /* their groups, the largest first */
	size_t proven;	       /* or NO_GROUP */
};

struct handshake {
	struct tested_nodes nodes;
	VEC(struct test_port) ports; /* node by node. A test's ends are indexes into this. */
	VEC(struct tested_rail) rails;
	bool between_rails;
	bool infiniband;
	int pkey;
	struct pair_tests tests;
	int passes;
	bool late; /* the last pass that was planned waits for a passing fault to end */
	struct far_peers *far_peers; /* by node */
	enum handshake_step step;

	/* Between passes, this memory holds the groups and the planning. In a pass, the rest. */
	struct arena pass;
	struct blame blame;
	size_t first_test;
	struct test_end *ends;
	struct indexes *ends_of; /* by node, in the order of its queue pairs */
};

/* pairing.c: the tests of the next pass. None if all is known that can be. */
struct pair_tests port_tests_plan(struct handshake *handshake);

static inline bool test_crosses_rails(const struct handshake *handshake,
				      const struct pair_test *test)
{
	return handshake->ports.at[test->end[0]].tested->rail !=
	       handshake->ports.at[test->end[1]].tested->rail;
}

/* A group of one is a port that has passed no test. */
static inline bool group_has_passed(const struct blame *blame, size_t group)
{
	return blame->groups.at[group].ends.n > 1;
}

static inline bool port_has_passed(const struct handshake *handshake, size_t port)
{
	return group_has_passed(&handshake->blame, handshake->blame.group_of[port]);
}
