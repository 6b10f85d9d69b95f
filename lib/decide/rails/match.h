// SPDX-License-Identifier: GPL-2.0-or-later
/* The stage that decides which ports of different nodes are the same rail. */
#pragma once

#include "decide/rails/address.h"

enum rail_match {
	MATCHED_BY_SUBNET,
	MATCHED_BY_PCI_ADDRESS,
	MATCHED_BY_PCI_ORDER,
};

struct rail_map {
	struct step_ports ports;
	const struct offered_gid *const *gid; /* by port ID */
	int *rail;			      /* by port ID: a number below "rails" */
	int rails;
	enum rail_match matched_by;
};

struct rail_map match_ports(const struct step_ports *rails, const struct gids *gids);

/* NULL if the node has no port on that rail. */
const struct step_port *port_on_rail(const struct rail_map *map, const struct step_node *node,
				     int rail);
