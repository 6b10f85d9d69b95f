// SPDX-License-Identifier: GPL-2.0-or-later
/* The stage that has the rails tested by the handshake. */
#pragma once

#include "decide/prove/handshake.h"
#include "decide/rails/verify.h"

/* What the handshake showed. Zeroed, none was run. */
struct traffic {
	struct port_proof *ports; /* by port ID */
	bool *broken;		  /* by port ID: its rail failed as a whole */
	bool *apart; /* by port ID: its rail works, but not with the fabric that most rails share */
	size_t *island; /* by node */
	size_t islands;
	bool anything_passed;
	enum evidence connected;
};

/* Every port that has no fault so far takes part. */
struct tested_nodes ports_to_test(const struct rail_map *map, const struct paths *paths);

struct traffic traffic_of(const struct step_ports *all, struct tested_nodes tested,
			  const struct proof *proof);

static inline struct port_proof proof_of(const struct traffic *traffic,
					 const struct step_port *port)
{
	return traffic->ports ? traffic->ports[port->id] : (struct port_proof){ 0 };
}
