// SPDX-License-Identifier: GPL-2.0-or-later
/* The stage that checks, by the routes, that each rail reaches its match and the other rails. */
#pragma once

#include "decide/rails/match.h"

struct paths {
	enum port_fault *fault;	 /* by port ID: the node's own, or one of address or route */
	bool mesh;		 /* each pair of nodes has a cable and a subnet of its own */
	enum evidence connected; /* whether the rails reach each other; a route is never a yes */
};

struct paths verify_routes(const struct rail_map *map, const struct gids *gids,
			   const struct routes *routes);
