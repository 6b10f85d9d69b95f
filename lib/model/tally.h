// SPDX-License-Identifier: GPL-2.0-or-later
/* What each RDMA port of a step counted while the step ran, for whichever job. */
#pragma once

#include "model/counters.h"

enum port_count {
	TALLY_SENT,   /* bytes */
	TALLY_LOSSES, /* packets that the port's own link damaged or discarded */

	/* These two rise at both ends of a path that loses packets, wherever it loses them. */
	TALLY_RETRANSMISSIONS, /* after a gap in the packets */
	TALLY_TIMEOUTS,	       /* after silence, which a peer's dead program causes too */
	TALLY_COUNT,
};

struct port_tally {
	const char *name;	      /* "mlx5_0", or "mlx5_0:2" for a further port */
	uint64_t counts[TALLY_COUNT]; /* UNKNOWN_COUNT where no counter tells, or it is full */
	const char *node;	      /* NULL until a story has it */
};

struct port_tallies {
	VEC(struct port_tally);
};
