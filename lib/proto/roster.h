// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The nodes of a step, as one process questions them in numbered rounds. Each question carries its
 * round's number and each answer repeats it, so that a late answer cannot settle a later round.
 * The roster does no I/O.
 */
#pragma once

#include "util/index.h"
#include "util/text.h"

enum roster_state {
	ROSTER_AWAITED,
	ROSTER_ANSWERED,
	ROSTER_DROPPED,
};

/* Zeroed, it has no nodes. A node's number is its place in the names. */
struct roster {
	const char *nodelist;
	struct strings names; /* in the list's order, each once */
	enum roster_state *states;
	size_t awaited;
	int round;
	struct index numbers;
};

/* Begins round 0, in which every node is awaited. False if the text is no list of hosts. */
bool roster_open(struct roster *roster, const char *nodelist);

/* The node's number, or names.n if it is not in the step. */
size_t roster_find(struct roster *roster, const char *name);

/* Awaits every node that has not been dropped, and returns the new round's number. */
int roster_next_round(struct roster *roster);

/* Whether an answer counts: it is for this round, from a node that takes part. It may repeat. */
bool roster_answer(struct roster *roster, size_t node, int round);

/* The node takes no further part. */
void roster_drop(struct roster *roster, size_t node);
