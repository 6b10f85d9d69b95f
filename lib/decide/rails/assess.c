// SPDX-License-Identifier: GPL-2.0-or-later
/* The stage that sums up each port's health, speed last. */
#include "decide/rails/stages.h"

/* A ring runs at the pace of its slowest rail. Returns the pace at which a node carries the most.
 */
static int best_pace(const struct step_node *node, const enum port_fault *faults)
{
	int64_t most = 0;
	int pace = 0;

	EACH(port, node->ports) {
		int rate = port->offered->rate;
		int64_t carried = 0;

		EACH(other, node->ports)
			carried += !faults[other->id] && (!other->offered->rate ||
							  other->offered->rate >= rate) ?
					   rate :
					   0;
		if (carried > most || (carried && carried == most && rate > pace)) {
			most = carried;
			pace = rate;
		}
	}
	return pace;
}

static bool is_peerless(const struct step_node *node, const enum port_fault *faults)
{
	bool peerless = false;

	EACH(port, node->ports) {
		if (!faults[port->id] || faults[port->id] == FAULT_NO_ROUTE)
			return false;
		peerless |= faults[port->id] == FAULT_NO_PEER;
	}
	return peerless;
}

/* The policy overrules the routes, but not traffic that failed. */
static bool are_isolated(const struct rail_map *map, const struct paths *paths,
			 const struct traffic *traffic)
{
	bool said_connected = false;

	if (paths->mesh)
		return false;
	EACH(node, map->ports.nodes) {
		if (node->offer->wiring == RAILS_ISOLATED)
			return true;
		said_connected |= node->offer->wiring == RAILS_CONNECTED;
	}
	return traffic->connected == EVIDENCE_NO ||
	       (paths->connected == EVIDENCE_NO && !said_connected);
}

struct health assess(const struct rail_result *result)
{
	const struct rail_map *map = &result->map;
	const struct paths *paths = &result->paths;
	const struct traffic *traffic = &result->traffic;
	struct health health = { NEW_N(enum port_fault, map->ports.ids),
				 NEW_N(size_t, map->ports.nodes.n), NEW_N(bool, map->ports.nodes.n),
				 are_isolated(map, paths, traffic) };

	EACH(node, map->ports.nodes) {
		EACH(port, node->ports) {
			bool dead = proof_of(traffic, port).works == EVIDENCE_NO ||
				    (traffic->broken && traffic->broken[port->id]);

			health.fault[port->id] = dead && !paths->fault[port->id] ?
							 FAULT_DEAD :
							 paths->fault[port->id];
		}

		/* In a mesh, even a slow cable is the only way to one node. */
		int pace = paths->mesh ? 0 : best_pace(node, health.fault);
		EACH(port, node->ports) {
			if (!health.fault[port->id] && port->offered->rate &&
			    port->offered->rate < pace && !result->roles.of[port->id].may_be_slow)
				health.fault[port->id] = FAULT_SLOW;
			health.working[node->number] += !health.fault[port->id];
		}
		health.peerless[node->number] = is_peerless(node, health.fault);
	}
	return health;
}
