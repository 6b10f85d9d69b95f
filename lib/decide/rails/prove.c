// SPDX-License-Identifier: GPL-2.0-or-later
/* The stage that has the rails tested by the handshake. */
#include "decide/rails/stages.h"

struct tested_nodes ports_to_test(const struct rail_map *map, const struct paths *paths)
{
	struct tested_nodes tested = { 0 };
	struct node_counter cables = { 0 };

	EACH(node, map->ports.nodes) {
		struct tested_node own = { .offer = node->offer };

		EACH(port, node->ports) {
			const struct offered_gid *gid = map->gid[port->id];
			int rail = map->rail[port->id];

			if (paths->fault[port->id])
				continue;
			if (paths->mesh && gid)
				rail = (int)counter_add_subnet(&cables, node, gid->address);
			PUSH(own.ports, (struct tested_port){ port->offered - node->offer->ports.at,
							      rail, gid ? gid->index : NO_GID });
		}
		PUSH(tested, own);
	}
	return tested;
}

struct traffic traffic_of(const struct step_ports *all, struct tested_nodes tested,
			  const struct proof *proof)
{
	struct traffic traffic = {
		.ports = NEW_N(struct port_proof, all->ids),
		.broken = NEW_N(bool, all->ids),
		.apart = NEW_N(bool, all->ids),
		.island = NEW_N(size_t, all->nodes.n),
		.islands = proof->islands,
		.anything_passed = proof->anything_passed,
		.connected = proof->rails_connected,
	};

	EACH(node, all->nodes) {
		const struct tested_node *own = &tested.at[node->number];

		traffic.island[node->number] = proof->nodes[node->number].island;
		EACH(port, own->ports) {
			size_t id = node->ports.at[port->offered].id;

			traffic.ports[id] = proof->nodes[node->number].ports[port - own->ports.at];
			traffic.apart[id] = (size_t)port->rail < proof->rail_apart.n &&
					    proof->rail_apart.at[port->rail];
			traffic.broken[id] = (size_t)port->rail < proof->rail_broken.n &&
					     proof->rail_broken.at[port->rail];
		}
	}
	return traffic;
}
