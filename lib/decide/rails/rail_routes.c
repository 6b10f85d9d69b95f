// SPDX-License-Identifier: GPL-2.0-or-later
/* RoCE is IP: which ports each port can reach. */
#include "decide/rails/rails.h"
#include "util/node_counter.h"

/* Routes are per subnet, so one address in each stands for the rest. */
static int target_for(const struct rail_node *node, struct address address)
{
	EACH(target, node->route_targets)
		if (target->prefix == address.prefix && address_within(address, *target))
			return (int)(target - node->route_targets.at);
	return -1;
}

static void add_route_targets(struct rail_node *node, const struct rail_node *peer)
{
	EACH(port, peer->ports)
		EACH(gid, port->offered->gids)
			if (node->route_targets.n < MAX_ROUTE_TARGETS &&
			    target_for(node, gid->address) < 0)
				PUSH(node->route_targets, gid->address);
}

static struct address first_address(const struct rail_node *node)
{
	const struct rail_port *port = node->ports.at;

	while (!port->offered->gids.n)
		port++;
	return port->offered->gids.at->address;
}

static bool same_leaf(const struct rail_node *a, const struct rail_node *b)
{
	return address_within(first_address(a), first_address(b));
}

/* The next node, and one far away: a neighbour on the same leaf needs no route. */
void plan_route_lookups(struct rail_table *rails)
{
	VEC(struct rail_node *) addressed = { 0 };
	struct rail_node *outsider = NULL; /* to the first node's leaf */

	EACH(node, rails->nodes) {
		if (!node->gid_count)
			continue;
		PUSH(addressed, node);
		if (!outsider && !same_leaf(node, addressed.at[0]))
			outsider = node;
	}
	for (size_t i = 0; addressed.n > 1 && i < addressed.n; i++) {
		struct rail_node *node = addressed.at[i];
		size_t far = addressed.n > 3 ? addressed.n / 2 : addressed.n - 1;

		node->peers[0] = addressed.at[(i + 1) % addressed.n];
		node->peers[1] = addressed.at[(i + far) % addressed.n];
		if (outsider && same_leaf(node, node->peers[1]))
			node->peers[1] =
				same_leaf(node, addressed.at[0]) ? outsider : addressed.at[0];
		for (int peer = 0; peer < ROUTE_PEERS; peer++)
			add_route_targets(node, node->peers[peer]);
	}
}

uint64_t routes_of(const struct rail_port *port, const struct offered_gid *gid)
{
	return port->routes[gid - port->offered->gids.at];
}

bool gid_reaches(const struct rail_node *node, const struct rail_port *port,
		 const struct offered_gid *gid, struct address to)
{
	int target = target_for(node, to);

	return address_within(to, gid->address) ||
	       (target >= 0 && routes_of(port, gid) >> target & 1);
}

/* What was not looked up is taken to work. */
static bool reaches(const struct rail_port *from, const struct rail_port *to, int target)
{
	return target < 0 || routes_of(from, from->gid) >> target & 1 ||
	       address_within(to->gid->address, from->gid->address);
}

static bool share_a_subnet(const struct rail_node *a, const struct rail_node *b)
{
	EACH(one, a->ports)
		EACH(other, b->ports)
			if (port_works(one) && port_works(other) && one->gid && other->gid &&
			    address_within(one->gid->address, other->gid->address))
				return true;
	return false;
}

/* Small clusters with no switch: three or more nodes, and a subnet for each cable. */
bool cabled_as_mesh(const struct rail_table *rails)
{
	struct node_counter subnets = { 0 };

	if (rails->nodes.n < 3 || rails->nodes.n > OFFER_MAX_PORTS)
		return false;
	EACH(node, rails->nodes) {
		if (working_ports(node) != working_ports(rails->nodes.at))
			return false;
		EACH(port, node->ports)
			if (port_works(port) && port->gid)
				counter_add_subnet(&subnets, node, port->gid->address);
		for (const struct rail_node *other = rails->nodes.at; other < node; other++)
			if (!share_a_subnet(node, other))
				return false;
	}
	EACH(count, subnets.counts)
		if (count->nodes != 2)
			return false;

	/* Three switched rails, each dead on another node, look the same but for the dead ports. */
	EACH(node, rails->nodes)
		EACH(port, node->ports)
			if (!port_works(port) && port->gid &&
			    nodes_in_subnet(&subnets, port->gid->address))
				return false;
	return true;
}

static bool routed(const struct rail_port *port)
{
	return port && port_works(port) && port->gid;
}

struct gap {
	struct rail_port *from, *to;
};

/* A lone address that a whole subnet has no route to is the odd one out. Else the route is. */
static struct rail_port *cause_of(struct gap gap, struct node_counter *subnets, size_t nodes)
{
	return nodes_in_subnet(subnets, gap.to->gid->address) == 1 &&
			       nodes_in_subnet(subnets, gap.from->gid->address) * 2 > nodes ?
		       gap.to :
		       gap.from;
}

/* A route to some port is not enough: NCCL sends to the peer's port on the same rail. */
void check_routes_along_rails(struct rail_table *rails)
{
	VEC(struct gap) gaps = { 0 };
	struct node_counter subnets = { 0 };

	EACH(node, rails->nodes)
		EACH(port, node->ports) {
			if (!routed(port))
				continue;
			counter_add_subnet(&subnets, node, port->gid->address);
			for (int i = 0; i < ROUTE_PEERS && node->peers[i]; i++) {
				struct rail_port *match = port_on_rail(node->peers[i], port->rail);

				if (routed(match) &&
				    !reaches(port, match, target_for(node, match->gid->address)))
					PUSH(gaps, (struct gap){ port, match });
			}
		}
	EACH(gap, gaps)
		cause_of(*gap, &subnets, rails->nodes.n)->fault = FAULT_NO_ROUTE;
}

static bool reached_from_other_rails(const struct rail_node *node, const struct rail_port *to)
{
	int target = target_for(node, to->gid->address);

	EACH(port, node->ports)
		if (routed(port) && port->rail != to->rail && !reaches(port, to, target))
			return false;
	return true;
}

bool routes_between_rails(const struct rail_table *rails)
{
	EACH(node, rails->nodes)
		for (int i = 0; i < ROUTE_PEERS && node->peers[i]; i++)
			EACH(other, node->peers[i]->ports)
				if (routed(other) && !reached_from_other_rails(node, other))
					return false;
	return true;
}
