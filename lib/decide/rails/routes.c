// SPDX-License-Identifier: GPL-2.0-or-later
#include "decide/rails/routes.h"

/* Routes are per subnet, so one address in each stands for the rest. */
static int target_for(const struct node_routes *node, struct address address)
{
	EACH(target, node->targets)
		if (target->prefix == address.prefix && address_within(address, *target))
			return (int)(target - node->targets.at);
	return -1;
}

static struct addresses addresses_of(const struct step_node *node)
{
	struct addresses addresses = { 0 };

	EACH(port, node->ports)
		EACH(gid, port->offered->gids)
			PUSH(addresses, gid->address);
	return addresses;
}

/* Nodes under the same leaf switches have most of their subnets in common. */
static bool same_leaf(struct addresses own, struct addresses others)
{
	size_t common = 0;

	EACH(address, own)
		EACH(other, others)
			if (address_within(*other, *address)) {
				common++;
				break;
			}
	return common * 2 > own.n;
}

static void add_peer(struct node_routes *node, size_t peer, struct addresses addresses)
{
	PUSH(node->peers, peer);
	EACH(address, addresses)
		if (node->targets.n < MAX_ROUTE_TARGETS && target_for(node, *address) < 0)
			PUSH(node->targets, *address);
}

/* Each node asks about the next node, and about one on another leaf, to which it needs a route. */
static void choose_peers(const struct step_ports *all, struct routes *routes)
{
	struct addresses *own = NEW_N(struct addresses, all->nodes.n);
	VEC(size_t) ring = { 0 };
	size_t outsider = 0; /* to the leaf of the ring's first node; 0 if there is none */

	EACH(node, all->nodes) {
		own[node->number] = addresses_of(node);
		if (!own[node->number].n)
			continue;
		PUSH(ring, node->number);
		if (!outsider && !same_leaf(own[node->number], own[ring.at[0]]))
			outsider = node->number;
	}
	routes->needed = ring.n > 1;
	for (size_t i = 0; routes->needed && i < ring.n; i++) {
		size_t node = ring.at[i];
		size_t next = ring.at[(i + 1) % ring.n];
		size_t far = ring.at[(i + (ring.n > 3 ? ring.n / 2 : ring.n - 1)) % ring.n];

		if (outsider && same_leaf(own[node], own[far]))
			far = same_leaf(own[node], own[ring.at[0]]) ? outsider : ring.at[0];
		add_peer(&routes->nodes[node], next, own[next]);
		add_peer(&routes->nodes[node], far, own[far]);
	}
}

struct routes routes_plan(const struct step_ports *all)
{
	struct routes routes = { .nodes = NEW_N(struct node_routes, all->nodes.n),
				 .gids = mem_alloc(all->ids, sizeof(*routes.gids)) };
	struct node_counter hosts = { 0 };

	EACH(node, all->nodes)
		EACH(port, node->ports)
			EACH(gid, port->offered->gids) {
				counter_add_host(&hosts, node, gid->address);
				counter_add_subnet(&routes.subnets, node, gid->address);
			}
	EACH(node, all->nodes)
		EACH(port, node->ports)
			EACH(gid, port->offered->gids)
				routes.gids[port->id][gid - port->offered->gids.at] =
					(struct gid_routes){
						.shared = all->nodes.n == 1 ||
							  nodes_in_subnet(&routes.subnets,
									  gid->address) > 1,
						.duplicate =
							nodes_with_host(&hosts, gid->address) > 1,
					};
	choose_peers(all, &routes);
	return routes;
}

void routes_take(struct routes *routes, const struct step_node *node, const struct answer *answer)
{
	size_t taken = 0;

	EACH(port, node->ports)
		for (size_t gid = 0; gid < port->offered->gids.n && taken < answer->routes.n; gid++)
			routes->gids[port->id][gid].reached = answer->routes.at[taken++];
}

bool leads_to_a_peer(const struct routes *routes, const struct step_port *port,
		     const struct offered_gid *gid)
{
	const struct gid_routes *own = routes_of(routes, port, gid);

	return !own->duplicate && (own->reached || own->shared);
}

enum evidence gid_reaches(const struct routes *routes, const struct step_node *node,
			  const struct step_port *port, const struct offered_gid *gid,
			  struct address to)
{
	if (address_within(to, gid->address))
		return EVIDENCE_YES;

	int target = target_for(&routes->nodes[node->number], to);
	if (target < 0)
		return EVIDENCE_UNKNOWN;
	return routes_of(routes, port, gid)->reached >> target & 1 ? EVIDENCE_YES : EVIDENCE_NO;
}
