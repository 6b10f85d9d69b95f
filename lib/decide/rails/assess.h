// SPDX-License-Identifier: GPL-2.0-or-later
/* The stage that sums up each port's health, speed last. */
#pragma once

#include "decide/rails/prove.h"

struct health {
	enum port_fault *fault; /* by port ID */
	size_t *working;	/* by node: how many of its ports have no fault */
	bool *peerless;		/* by node: none works, but only for want of a port to talk to */
	bool mesh;
	bool isolated; /* the rails do not reach each other */
};

struct health assess(const struct rail_map *map, const struct paths *paths,
		     const struct traffic *traffic);
