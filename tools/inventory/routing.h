// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The kernel's way of searching routing rules and tables. A step asks the kernel itself, through
 * probe/route.h; this gives "snccl plan" the same answers from a saved copy.
 */
#pragma once

#include "model/routing.h"

bool routing_known(const struct routing *routing);

/* Like route_exit(), but with all the paths among which the kernel picks one by a hash. */
struct strings routing_exits(const struct routing *routing, struct address to);

/* Like route_through(). */
bool routing_through(const struct routing *routing, const char *interface, struct address from,
		     struct address to);

/* Why nothing is known, as a clause for a message. */
const char *routing_gap_text(enum routing_gap gap);

/*
 * Makes such a copy, which is too slow for a launch. It gives up after a few seconds, and a thread
 * may be left then, as after probe_node().
 */
struct routing routing_dump(void);
