// SPDX-License-Identifier: GPL-2.0-or-later
/* RoCE is IP: what the nodes' routing tables say that each address can reach. */
#include "decide/rails/stages.h"

/* Routes are per subnet, so one address in each stands for the rest. */
static int target_for(const struct step_node *node, struct address address)
{
	EACH(target, node->targets)
		if (target->prefix == address.prefix && address_within(address, *target))
			return (int)(target - node->targets.at);
	return -1;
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

static void add_peer(struct step_node *node, size_t peer, struct addresses addresses)
{
	PUSH(node->peers, peer);
	EACH(address, addresses)
		if (node->targets.n < MAX_ROUTE_TARGETS && target_for(node, *address) < 0)
			PUSH(node->targets, *address);
}

/* Each node asks about the next node, and about one on another leaf, to which it needs a route. */
static void choose_peers(struct rail_table *all, const struct addresses *own)
{
	VEC(size_t) ring = { 0 };
	size_t outsider = 0; /* to the leaf of the ring's first node; 0 if there is none */

	EACH(node, all->nodes) {
		if (!own[node->number].n)
			continue;
		PUSH(ring, node->number);
		if (!outsider && !same_leaf(own[node->number], own[ring.at[0]]))
			outsider = node->number;
	}
	all->needs_routes = ring.n > 1;
	for (size_t i = 0; all->needs_routes && i < ring.n; i++) {
		size_t node = ring.at[i];
		size_t next = ring.at[(i + 1) % ring.n];
		size_t far = ring.at[(i + (ring.n > 3 ? ring.n / 2 : ring.n - 1)) % ring.n];

		if (outsider && same_leaf(own[node], own[far]))
			far = same_leaf(own[node], own[ring.at[0]]) ? outsider : ring.at[0];
		add_peer(&all->nodes.at[node], next, own[next]);
		add_peer(&all->nodes.at[node], far, own[far]);
	}
}

struct rail_table *routes_plan(struct voters voters)
{
	struct rail_table *all = NEW(struct rail_table);
	struct addresses *own = NEW_N(struct addresses, voters.n);
	struct node_counter subnets = { 0 };
	struct node_counter hosts = { 0 };

	EACH(offer, voters)
		EACH(port, (*offer)->ports)
			EACH(gid, port->gids) {
				counter_add_subnet(&hosts, offer, address_alone(gid->address));
				counter_add_subnet(&subnets, offer, gid->address);
				PUSH(own[offer - voters.at], gid->address);
			}
	EACH(offer, voters) {
		struct step_gids *gids = NEW_N(struct step_gids, (*offer)->ports.n);

		PUSH(all->nodes, (struct step_node){ *offer, all->nodes.n, .gids = gids });
		for (size_t port = 0; port < (*offer)->ports.n; port++)
			EACH(gid, (*offer)->ports.at[port].gids) {
				struct address address = gid->address;
				size_t sharing = nodes_in_subnet(&subnets, address);
				bool duplicate =
					nodes_in_subnet(&hosts, address_alone(address)) > 1;

				PUSH(gids[port],
				     (struct step_gid){
					     gid->index, address, address_subnet(address), sharing,
					     sharing > 1 || voters.n == 1, duplicate, 0 });
			}
	}
	choose_peers(all, own);
	return all;
}

void routes_take(const struct step_node *node, const struct answer *answer)
{
	size_t taken = 0;

	for (size_t port = 0; port < node->offer->ports.n; port++)
		EACH(gid, node->gids[port])
			if (taken < answer->routes.n)
				gid->reached = answer->routes.at[taken++];
}

enum evidence gid_reaches(const struct step_node *node, const struct step_gid *gid,
			  struct address to)
{
	if (address_within(to, gid->address))
		return EVIDENCE_YES;

	int target = target_for(node, to);
	if (target < 0)
		return EVIDENCE_UNKNOWN;
	return gid->reached >> target & 1 ? EVIDENCE_YES : EVIDENCE_NO;
}

uint64_t targets_reached(const struct step_port *port)
{
	uint64_t targets = 0;

	EACH(gid, port->gids)
		targets |= gid->reached;
	return targets;
}
