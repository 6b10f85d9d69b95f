// SPDX-License-Identifier: GPL-2.0-or-later
/* Which address each RoCE port sends from. */
#include "decide/rails/rails.h"
#include "util/node_counter.h"

struct gid_census {
	struct node_counter hosts;
	struct node_counter subnets;
	struct node_counter first_subnets;  /* those that NCCL would take by itself */
	struct node_counter routed_subnets; /* those that another node has a route to */
	bool duplicates;		    /* some address is on two nodes, which is rare */
	bool alone;  /* no other node has an address, which is not this one's fault */
	bool rivals; /* some port has two addresses of one family, which is rare too */
	/* Only with rivals, for IPv4 and for IPv6. */
	bool firsts_work[2];
	struct address settled[2]; /* holds the addresses of the fastest ports that have only one */
};

static const struct offered_gid *first_gid(const struct rail_port *port, int family)
{
	EACH(gid, port->offered->gids)
		if (gid->address.family == family)
			return gid;
	return NULL;
}

static bool all_have_unaddressed(const struct rail_table *rails, enum link_layer link_layer)
{
	EACH(node, rails->nodes) {
		bool some = false;

		EACH(port, node->ports)
			some |= port->offered->link_layer == link_layer && !port->offered->gids.n;
		if (!some)
			return false;
	}
	return true;
}

static struct gid_census count_gids(const struct rail_table *rails)
{
	struct gid_census census = { 0 };
	size_t addressed = 0;

	EACH(node, rails->nodes) {
		uint64_t routed = 0;

		addressed += node->gid_count > 0;

		EACH(port, node->ports)
			EACH(gid, port->offered->gids) {
				size_t host = counter_add_host(&census.hosts, node, gid->address);

				census.duplicates |= census.hosts.counts.at[host].nodes > 1;
				counter_add_subnet(&census.subnets, node, gid->address);
				if (gid == first_gid(port, gid->address.family))
					counter_add_subnet(&census.first_subnets, node,
							   gid->address);
				else
					census.rivals = true;
				routed |= routes_of(port, gid);
			}
		for (size_t i = 0; i < node->route_targets.n; i++)
			if (routed >> i & 1)
				counter_add_subnet(&census.routed_subnets, node,
						   node->route_targets.at[i]);
	}
	census.alone =
		rails->nodes.n == 1 || (addressed == 1 && !all_have_unaddressed(rails, LINK_ROCE) &&
					!all_have_unaddressed(rails, LINK_INFINIBAND));
	return census;
}

static bool is_duplicate(struct gid_census *census, const struct offered_gid *gid)
{
	return census->duplicates && nodes_with_host(&census->hosts, gid->address) > 1;
}

static bool leads_to_a_peer(struct gid_census *census, const struct rail_port *port,
			    const struct offered_gid *gid)
{
	return census->alone ||
	       (!is_duplicate(census, gid) &&
		(routes_of(port, gid) || nodes_in_subnet(&census->subnets, gid->address) > 1));
}

static bool has_rival_gids(const struct rail_port *port, int family)
{
	size_t count = 0;

	EACH(gid, port->offered->gids)
		count += gid->address.family == family;
	return count > 1;
}

static bool reaches_a_first_gid(const struct rail_node *node, const struct rail_port *port,
				const struct offered_gid *gid, const struct rail_node *peer)
{
	EACH(other, peer->ports) {
		const struct offered_gid *first = first_gid(other, gid->address.family);

		if (first && gid_reaches(node, port, gid, first->address))
			return true;
	}
	return false;
}

/* A default route leads anywhere, so a first address is a stray if another's first is its rival. */
static bool first_gid_works(struct gid_census *census, const struct rail_node *node,
			    const struct rail_port *port, const struct offered_gid *first)
{
	EACH(gid, port->offered->gids)
		if (gid->address.family == first->address.family &&
		    !address_within(gid->address, first->address) &&
		    nodes_in_subnet(&census->first_subnets, gid->address))
			return false;
	for (int i = 0; i < ROUTE_PEERS && node->peers[i]; i++)
		if (!reaches_a_first_gid(node, port, first, node->peers[i]))
			return false;
	return !is_duplicate(census, first) &&
	       nodes_in_subnet(&census->routed_subnets, first->address);
}

/* The first GID is the one that NCCL takes by itself, or that given variables select. */
static void weigh_rivals(const struct rail_table *rails, struct gid_census *census, int family)
{
	struct address *settled = &census->settled[family == 6];
	bool firsts_work = true;
	int fastest = 0;

	EACH(node, rails->nodes)
		EACH(port, node->ports) {
			const struct offered_gid *first = first_gid(port, family);
			int rate = port->offered->rate;

			if (!first || !port_works(port))
				continue;
			if (has_rival_gids(port, family)) {
				firsts_work =
					firsts_work && first_gid_works(census, node, port, first);
			} else if (rate >= fastest) {
				*settled = address_cover(settled->family && rate == fastest ?
								 *settled :
								 first->address,
							 first->address);
				fastest = rate;
			}
		}
	census->firsts_work[family == 6] = firsts_work;
}

/* One range steers all ports of a process. The narrower it can be, the more rivals it shuts out. */
static int range_prefix(const struct gid_census *census, struct address address)
{
	struct address settled = census->settled[address.family == 6];

	return settled.family ? address_cover(settled, address).prefix : 0;
}

/* Every node ranks subnets alike, so that ports with two addresses end on the same network. */
static bool better_gid(struct gid_census *census, struct address a, struct address b)
{
	size_t sharing = nodes_in_subnet(&census->subnets, a);
	size_t first_a = nodes_in_subnet(&census->first_subnets, a);
	size_t first_b = nodes_in_subnet(&census->first_subnets, b);
	int order = ORDER(sharing, nodes_in_subnet(&census->subnets, b));

	if (!order)
		order = ORDER(nodes_in_subnet(&census->routed_subnets, a) > 0,
			      nodes_in_subnet(&census->routed_subnets, b) > 0);
	if (!order)
		order = ORDER(first_a == sharing, first_b == sharing);
	if (!order)
		order = ORDER(range_prefix(census, a), range_prefix(census, b));
	if (!order)
		order = ORDER(first_a, first_b);
	return order ? order > 0 : address_compare(address_subnet(a), address_subnet(b)) < 0;
}

static const struct offered_gid *best_gid(struct gid_census *census, const struct rail_port *port,
					  int family)
{
	const struct offered_gid *best = NULL;

	EACH(gid, port->offered->gids)
		if (gid->address.family == family && leads_to_a_peer(census, port, gid) &&
		    (!best || (!census->firsts_work[family == 6] &&
			       better_gid(census, gid->address, best->address))))
			best = gid;
	return best;
}

/* One family serves all ports of a process. Returns 0 if no address leads anywhere. */
static int best_family(const struct rail_table *rails, struct gid_census *census)
{
	int64_t bandwidth[2] = { 0 };
	size_t first_is_v6 = 0;
	size_t ports = 0;

	EACH(node, rails->nodes)
		EACH(port, node->ports) {
			bandwidth[0] += best_gid(census, port, 4) ? port->offered->rate + 1 : 0;
			bandwidth[1] += best_gid(census, port, 6) ? port->offered->rate + 1 : 0;
			ports += port->offered->gids.n > 0;
			first_is_v6 += port->offered->gids.n && port->offered->gid_given &&
				       port->offered->gids.at[0].address.family == 6;
		}
	if (bandwidth[1] > bandwidth[0] || (bandwidth[1] && first_is_v6 == ports))
		return 6;
	return bandwidth[0] ? 4 : 0;
}

/* It works on most nodes, or on some while all have the hardware. */
static bool cabled_for_infiniband(const struct rail_table *rails)
{
	size_t linked = 0;

	EACH(node, rails->nodes) {
		bool some = false;

		EACH(port, node->ports)
			some |= port->offered->link_layer == LINK_INFINIBAND && port_works(port);
		linked += some;
	}
	return linked * 2 > rails->nodes.n ||
	       (linked && all_have_unaddressed(rails, LINK_INFINIBAND));
}

/* Ports with only link-local GIDs count when there are no others. */
void choose_gids(struct rail_table *rails)
{
	struct gid_census census = count_gids(rails);

	for (int each = 4; census.rivals && each <= 6; each += 2)
		weigh_rivals(rails, &census, each);

	int family = best_family(rails, &census);
	bool link_local =
		!family && all_have_unaddressed(rails, LINK_ROCE) && !cabled_for_infiniband(rails);

	EACH(node, rails->nodes)
		EACH(port, node->ports) {
			bool addressed = family ? first_gid(port, family) != NULL :
						  port->offered->gids.n > 0;

			port->gid = best_gid(&census, port, family);
			if (port->offered->link_layer != LINK_ROCE || !port_works(port) ||
			    port->gid)
				continue;
			EACH(gid, port->offered->gids)
				port->duplicate |= is_duplicate(&census, gid);
			if (addressed)
				port->fault = FAULT_NO_ROUTE;
			else if (!link_local)
				port->fault = FAULT_NO_ADDRESS;
		}
}

static bool has_live_address(const struct rail_node *node)
{
	EACH(port, node->ports)
		if (port->offered->fault == FAULT_NONE && port->offered->gids.n)
			return true;
	return false;
}

/* When only one node's rails still have addresses, they lead nowhere through no fault of theirs. */
void excuse_last_addressed_node(struct rail_table *rails)
{
	struct rail_node *last = NULL;

	EACH(node, rails->nodes) {
		if (working_ports(node) || (last && has_live_address(node)))
			return;
		if (has_live_address(node))
			last = node;
	}
	if (last)
		EACH(port, last->ports)
			if (port->fault == FAULT_NO_ROUTE)
				port->fault = FAULT_NONE;
}
