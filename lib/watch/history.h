// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The faults of all of a step's nodes, and whom they point to. It does no I/O. It keeps its own
 * copy of one entry for each link, so that it stays small however long the step runs.
 */
#pragma once

#include "model/fault.h"
#include "model/finding.h"
#include "util/index.h"

/* So many nodes that lose a link of the same name within this time point to their switch. */
#define SWITCH_NODES 3
#define SWITCH_SECONDS 15

/* How long to wait after the first news, for the other nodes to take their next sample. */
#define WATCH_GATHER_MS (WATCH_EVERY_MS + 1000)

struct node_fault {
	const char *node;
	struct fault fault;
	bool told;
};

/* Zeroed, it is empty. */
struct fault_history {
	struct arena arena;
	struct index links; /* numbers the entries */
	VEC(struct node_fault) entries;
	size_t ended; /* the nodes that have said their last */
};

/* Adds what a watcher returned. In a node's last word, a link that was told of is no news again. */
void history_add(struct fault_history *history, const char *node, struct faults faults, bool last);

/* The lost links that have not been told yet, and from now on count as told. */
struct findings history_take_news(struct fault_history *history);

/*
 * At the step's end: the links that stayed up but went bad, and after a failure or a cancel all the
 * others again.
 */
struct findings history_conclude(const struct fault_history *history, struct port_tallies tallies,
				 bool failed);

struct standout {
	const struct port_tally *port;
	uint64_t count;
	uint64_t usual; /* the median of the step's busy ports */
};

struct standouts {
	VEC(struct standout);
};

/*
 * standout.c: by losses, or by retransmissions, with which a port may only be the victim of one
 * that it talks to. The tallies are those of all nodes. Where all are alike, none stands out.
 */
struct standouts standouts_find(struct port_tallies tallies, enum port_count which, bool timeouts);
