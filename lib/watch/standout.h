// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the ports that stay up, but lose or repeat far more packets than the step's others. */
#pragma once

#include "model/tally.h"

struct standout {
	const struct port_tally *port;
	uint64_t count;
	uint64_t usual; /* the median of the step's busy ports */
};

struct standouts {
	VEC(struct standout);
};

/* The tallies are those of all nodes. Where all ports are alike, none stands out. */
struct standouts standouts_by_losses(struct port_tallies tallies);

/* Such a port may only be the victim of one that it talks to. */
struct standouts standouts_by_retransmissions(struct port_tallies tallies, bool step_failed);
