// SPDX-License-Identifier: GPL-2.0-or-later
/* A node's answer to which addresses its ports can reach, whoever looks the routes up. */
#include "decide/agreement.h"

static uint64_t reachable(const struct gid *gid, struct addresses targets, route_lookup *leads,
			  void *routes)
{
	uint64_t bits = 0;

	for (size_t i = 0; i < targets.n; i++)
		if (targets.at[i].family == gid->address.family &&
		    (address_within(targets.at[i], gid->address) ||
		     leads(routes, gid, targets.at[i])))
			bits |= (uint64_t)1 << i;
	return bits;
}

void answer_routes(struct answer *answer, const struct inventory *inventory,
		   const struct offer *offer, struct addresses targets, route_lookup *leads,
		   void *routes)
{
	if (!targets.n)
		return;
	EACH(offered, offer->ports) {
		const struct port *port =
			inventory_port(inventory, offered->device, offered->number);

		EACH(gid, offered->gids)
			PUSH(answer->routes,
			     reachable(port_gid(port, gid->index), targets, leads, routes));
	}
}
