// SPDX-License-Identifier: GPL-2.0-or-later
/* What one node has seen of a running step. Observers fill it in, and watch/story.h reads it. */
#pragma once

#include "model/fault.h"
#include "model/finding.h"
#include "model/rank.h"
#include "model/tally.h"
#include "model/traffic.h"

struct observation {
	struct findings notices; /* on the launch, found after it; they are judged already */
	const char *interface;	 /* once, if it watches: the one by which the node reaches srun */
	struct faults faults;	 /* the new ones, and in the last observation all */
	struct traffic_reports reports; /* one at most, in the last */
	struct port_tallies
		tallies;    /* in the last, of each watched port; none after a mere moment */
	struct ranks ranks; /* all of the node's, after any change and in the last */
	int64_t time;	    /* with those: now, on the clock that their times are of */
	bool last;
	bool failed;  /* some task did not end well */
	bool crashed; /* one failed before any was ended from outside */
};

static inline bool observation_has_news(const struct observation *seen)
{
	return seen->notices.n || seen->interface || seen->faults.n || seen->reports.n ||
	       seen->tallies.n || seen->ranks.n;
}
