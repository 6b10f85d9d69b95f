// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns the readings of one link, as they come, into its fault and its tally. It does no I/O. */
#pragma once

#include "model/fault.h"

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

/* Of a link that is up, unless it is a member of a bond. Its first reading sets the counts to start
 * from. */
struct link_track track_start(struct link_files files);

/* "now" is from clock_ms(), and "time" in seconds since 1970. */
void track_add(struct link_track *track, const struct link_reading *reading, int64_t now,
	       uint64_t time);

/* Whether the user should hear of the link's loss now. If so, it counts as told. */
bool track_take_news(struct link_track *track, int64_t now);

struct port_tally track_tally(const struct link_track *track);
