// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The coordinator's side of the handshake, which proves with RDMA writes which ports reach each
 * other. It does no I/O: the caller carries the questions and the answers.
 */
#pragma once

#include "model/handshake.h"
#include "model/offer.h"

#define NO_ISLAND SIZE_MAX

/*
 * Yes: it carried a write, and is joined to the rest of its rail (or of its island).
 * No: it failed more than once against proven ports, or its own device refused the test.
 * Unknown, with a cause: it failed, and there is no telling whose fault that is.
 * Unknown, without one: it could not be tested.
 */
struct port_proof {
	enum evidence works;
	const char *cause; /* it names no node, so that equal causes can be told as one */

	/*
	 * Other rails work, but its own passes nowhere or falls into equal parts, so it cannot be
	 * used although none of its ports is to blame.
	 */
	bool broken;
	bool apart; /* two thirds of the working rails reach each other, and not its own */
};

struct tested_port {
	size_t offered; /* its index in the offer's ports */
	int rail;	/* from 0. Ports with the same number should reach each other. */
	int gid_index;	/* or NO_GID */
	struct port_proof proof;
};

/* Nodes may have different numbers of ports, and may lack a rail, but have none twice. */
struct tested_node {
	const struct offer *offer;
	VEC(struct tested_port) ports;
	size_t island; /* 0 is the largest; NO_ISLAND if none of its writes passed */
};

struct tested_nodes {
	VEC(struct tested_node);
};

/* If nothing passed, the test itself may be wrong, and so all else is unknown. */
struct proof {
	bool anything_passed;
	enum evidence rails_connected; /* whether the working rails all reach each other */
	size_t islands;		       /* sets of two or more nodes that reach no other node */
};

/*
 * The nodes must last until the handshake is closed. Neighbours in the list meet first. The pkey is
 * the partition that the agreement chose, or 0.
 */
struct handshake *handshake_open(struct tested_nodes nodes, bool test_between_rails, int pkey);

/* True: ask every node its question, feed in the answers, and call again. False: it is done. */
bool handshake_advance(struct handshake *handshake);

struct handshake_question handshake_question(const struct handshake *handshake, size_t node);

/* Copies what it needs. It ignores an answer that is empty, or does not fit the question. */
void handshake_answer(struct handshake *handshake, size_t node,
		      const struct handshake_answer *answer);

/* Once, when it is done. It fills in each port's proof and each node's island too. */
struct proof handshake_close(struct handshake *handshake);
