// SPDX-License-Identifier: GPL-2.0-or-later
/* The stage that checks, by the routes, that each rail reaches its match and the other rails. */
#include "decide/rails/stages.h"

#define LARGEST_MESH 64

/* A port with no route is at fault only if there is another address on its rail to have one to. */
static enum port_fault *own_faults(const struct rail_map *map, const struct gids *gids)
{
	enum port_fault *faults = NEW_N(enum port_fault, map->ports.ids);
	size_t *addressed = NEW_N(size_t, map->rails);

	EACH(node, map->ports.nodes)
		EACH(port, node->ports)
			addressed[map->rail[port->id]] += port->offered->gids.n > 0;
	EACH(node, map->ports.nodes)
		EACH(port, node->ports) {
			enum port_fault fault =
				port->offered->fault ? port->offered->fault : gids->fault[port->id];

			faults[port->id] =
				fault == FAULT_NO_ROUTE && addressed[map->rail[port->id]] == 1 ?
					FAULT_NO_PEER :
					fault;
		}
	return faults;
}

/* The address that a working port sends from, or NULL. */
static const struct address *source_of(const struct rail_map *map, const enum port_fault *faults,
				       const struct step_port *port)
{
	return port && !faults[port->id] && map->gid[port->id] ? &map->gid[port->id]->address :
								 NULL;
}

static struct addresses addresses_of(const struct rail_map *map, const struct step_node *node)
{
	struct addresses addresses = { 0 };

	EACH(port, node->ports)
		if (map->gid[port->id])
			PUSH(addresses, map->gid[port->id]->address);
	return addresses;
}

static bool share_a_subnet(struct addresses own, struct addresses others)
{
	EACH(address, own)
		EACH(other, others)
			if (address_within(*address, *other))
				return true;
	return false;
}

/* Small clusters with no switch have three or more nodes, and a subnet for each cable, up or down.
 */
static bool cabled_as_mesh(const struct rail_map *map)
{
	struct addresses sources[LARGEST_MESH];
	struct node_counter subnets = { 0 };

	if (map->ports.nodes.n < 3 || map->ports.nodes.n > LARGEST_MESH)
		return false;
	EACH(node, map->ports.nodes) {
		sources[node->number] = addresses_of(map, node);
		if (sources[node->number].n != sources[0].n)
			return false;
		EACH(source, sources[node->number])
			counter_add_subnet(&subnets, node, *source);
		for (size_t other = 0; other < node->number; other++)
			if (!share_a_subnet(sources[node->number], sources[other]))
				return false;
	}
	EACH(count, subnets.counts)
		if (count->nodes != 2)
			return false;
	return true;
}

static bool has_no_route(const struct rail_map *map, const struct routes *routes,
			 const struct step_node *node, const struct step_port *port,
			 const struct address *to)
{
	return gid_reaches(routes, node, port, map->gid[port->id], *to) == EVIDENCE_NO;
}

/*
 * A route to some port is not enough, since NCCL sends to the peer's port on the same rail. If most
 * nodes share a subnet and have no route to a lone address, that address is wrong. Else the route
 * is.
 */
static enum port_fault *with_missing_routes(const struct rail_map *map, const struct routes *routes,
					    const enum port_fault *before)
{
	enum port_fault *faults = NEW_N(enum port_fault, map->ports.ids);

	for (size_t id = 0; id < map->ports.ids; id++)
		faults[id] = before[id];
	EACH(node, map->ports.nodes)
		EACH(peer, routes->nodes[node->number].peers)
			EACH(port, node->ports) {
				const struct step_port *match = port_on_rail(
					map, &map->ports.nodes.at[*peer], map->rail[port->id]);
				const struct address *from = source_of(map, before, port);
				const struct address *to = source_of(map, before, match);

				if (!from || !to || !has_no_route(map, routes, node, port, to))
					continue;

				bool lone = nodes_in_subnet(&routes->subnets, *to) == 1 &&
					    nodes_in_subnet(&routes->subnets, *from) * 2 >
						    map->ports.nodes.n;
				faults[(lone ? match : port)->id] = FAULT_NO_ROUTE;
			}
	return faults;
}

static bool reaches_other_rails(const struct rail_map *map, const struct routes *routes,
				const enum port_fault *faults, const struct step_node *node,
				const struct step_node *peer)
{
	EACH(other, peer->ports) {
		const struct address *to = source_of(map, faults, other);

		EACH(port, node->ports)
			if (to && source_of(map, faults, port) &&
			    map->rail[port->id] != map->rail[other->id] &&
			    has_no_route(map, routes, node, port, to))
				return false;
	}
	return true;
}

struct paths verify_routes(const struct rail_map *map, const struct gids *gids,
			   const struct routes *routes)
{
	struct paths paths = { .fault = own_faults(map, gids) };

	paths.mesh = cabled_as_mesh(map);
	if (paths.mesh)
		return paths;
	paths.fault = with_missing_routes(map, routes, paths.fault);
	EACH(node, map->ports.nodes)
		EACH(peer, routes->nodes[node->number].peers)
			if (!paths.connected && !reaches_other_rails(map, routes, paths.fault, node,
								     &map->ports.nodes.at[*peer]))
				paths.connected = EVIDENCE_NO;
	return paths;
}
