// SPDX-License-Identifier: GPL-2.0-or-later
/* From each link's readings, to the faults of all of a step's nodes and whom they point to. */
#pragma once

#include "model/finding.h"
#include "model/reading.h"
#include "util/index.h"

/* So many nodes that lose a link of the same name within this time point to their switch. */
#define SWITCH_NODES 3
#define SWITCH_SECONDS 15

/* How long to wait after the first news, for the other nodes to take their next sample. */
#define WATCH_GATHER_MS (WATCH_EVERY_MS + 1000)

/* The growth of an error counter in the window that is open now. */
struct error_window {
	int64_t opened;
	uint64_t growth;
};

struct link_track {
	struct link_files files;
	struct link_reading known; /* the latest state and counts that could be read */
	uint64_t losses_counted;   /* by the card or the kernel */
	uint64_t losses_seen;	   /* in the state, which serves where a counter is stuck */
	int64_t lost_at;
	struct error_window windows[COUNTER_COUNT];
	uint64_t growth[COUNTER_COUNT]; /* UNKNOWN_COUNT until a counter has been read twice */
	struct fault fault;
	struct fault told;
	int64_t told_at;
	int64_t pause; /* before a further loss is news */
};

/* track.c. Of a link that is up, or is in a bond. Counts start from its first reading. */
struct link_track track_start(struct link_files files);

/* "now" is from clock_ms(), and "time" in seconds since 1970. */
void track_add(struct link_track *track, const struct link_reading *reading, int64_t now,
	       uint64_t time);

/* Whether the user should hear of the link's loss now. If so, it counts as told. */
bool track_take_news(struct link_track *track, int64_t now);

struct port_tally track_tally(const struct link_track *track);

struct node_fault {
	const char *node;
	struct fault fault;
	bool told;
};

/* Zeroed, it is empty. It keeps one entry for each link, however long the step runs. */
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
