// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Somewhere to write lines that may stall: a full pipe, a log daemon that has stopped, a file
 * server that is away. Threads do the writing, in order, so the caller never waits unless it asks
 * to.
 */
#pragma once

#include <stdatomic.h>

#include "util/text.h"
#include "util/timed_call.h"

struct sink {
	/* The detail is the sink's own: a priority, say. It may block for ever. */
	void (*write)(struct strings lines, int detail);
	struct delivery *last;
	atomic_int waiting;
};

/* Copies the lines. A sink that has long been stalled drops them. */
void sink_put(struct sink *sink, struct strings lines, int detail);

/* Whether all has been written by the deadline. */
bool sink_flush(struct sink *sink, int64_t deadline);
