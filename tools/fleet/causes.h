// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The distinct faults and overrides in the log. A sick node hurts many jobs in the same way, so
 * each is parsed once, and a line only says which it had.
 */
#pragma once

#include "tools/fleet/fleet.h"
#include "util/index.h"

struct cause {
	bool broken;
	size_t ports;	       /* how many a fault names */
	VEC(uint32_t) tallies; /* the numbers of those that it counts for */
	struct period seen;
};

/* Zeroed, it is empty. */
struct causes {
	VEC(struct cause);
	struct index texts; /* numbers the causes */
	struct tallies tallies;
	struct index names; /* numbers the tallies */
	size_t bytes;	    /* about what all this takes */
};

/* Each takes JSON text from an entry. NULL if that is broken, or new when memory is used up. */
struct cause *causes_fault(struct causes *causes, struct span fault);
struct cause *causes_overrides(struct causes *causes, struct span user, struct span overrides);

void period_add(struct period *period, int64_t time);
