// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * NCCL takes each port's first address of one family. That stays wherever it works on every node.
 * Otherwise all nodes rank a port's addresses alike, so that they end on the same network.
 */
#include "decide/rails/stages.h"

/* What is known about the rails' addresses of one family. */
struct family {
	const struct routes *routes;
	int number;			    /* 4 or 6 */
	struct node_counter first_subnets;  /* those that NCCL would take by itself */
	struct node_counter routed_subnets; /* those that another node has a route to */
	bool firsts_work;
	struct address certain; /* holds the addresses of the ports that have only one */
};

static const struct offered_gid *first_gid(const struct step_port *port, int family)
{
	EACH(gid, port->offered->gids)
		if (gid->address.family == family)
			return gid;
	return NULL;
}

static bool has_several(const struct step_port *port, int family)
{
	size_t count = 0;

	EACH(gid, port->offered->gids)
		count += gid->address.family == family;
	return count > 1;
}

static bool any_has_several(const struct step_ports *rails, int family)
{
	EACH(node, rails->nodes)
		EACH(port, node->ports)
			if (has_several(port, family))
				return true;
	return false;
}

static void count_subnets(struct family *family, const struct step_node *node)
{
	struct addresses targets = family->routes->nodes[node->number].targets;
	uint64_t reached = 0;

	EACH(port, node->ports) {
		const struct offered_gid *first = first_gid(port, family->number);

		if (first)
			counter_add_subnet(&family->first_subnets, node, first->address);
		EACH(gid, port->offered->gids)
			reached |= routes_of(family->routes, port, gid)->reached;
	}
	for (size_t i = 0; i < targets.n; i++)
		if (reached >> i & 1)
			counter_add_subnet(&family->routed_subnets, node, targets.at[i]);
}

static bool reaches_a_first_gid(const struct family *family, const struct step_node *node,
				const struct step_port *port, const struct step_node *peer)
{
	EACH(other, peer->ports) {
		const struct offered_gid *to = first_gid(other, family->number);

		if (to && gid_reaches(family->routes, node, port, first_gid(port, family->number),
				      to->address) == EVIDENCE_YES)
			return true;
	}
	return false;
}

static bool first_gid_works(const struct family *family, const struct step_ports *rails,
			    const struct step_node *node, const struct step_port *port)
{
	const struct offered_gid *first = first_gid(port, family->number);

	/* Some node starts with this port's other network, so NCCL would mix the two. */
	EACH(gid, port->offered->gids)
		if (!address_within(gid->address, first->address) &&
		    nodes_in_subnet(&family->first_subnets, gid->address))
			return false;
	EACH(peer, family->routes->nodes[node->number].peers)
		if (!reaches_a_first_gid(family, node, port, &rails->nodes.at[*peer]))
			return false;
	return !routes_of(family->routes, port, first)->duplicate &&
	       nodes_in_subnet(&family->routed_subnets, first->address);
}

static struct family survey(const struct step_ports *rails, const struct routes *routes, int number)
{
	struct family family = { .routes = routes, .number = number, .firsts_work = true };

	if (!any_has_several(rails, number))
		return family;
	EACH(node, rails->nodes)
		count_subnets(&family, node);
	EACH(node, rails->nodes)
		EACH(port, node->ports) {
			const struct offered_gid *first = first_gid(port, number);

			if (!first || port->offered->fault)
				continue;
			if (has_several(port, number))
				family.firsts_work &= first_gid_works(&family, rails, node, port);
			else
				family.certain = address_cover(
					family.certain.family ? family.certain : first->address,
					first->address);
		}
	return family;
}

/* One range steers all ports of a process. The narrower it can be, the more strays it shuts out. */
static int range_prefix(const struct family *family, struct address address)
{
	return family->certain.family ? address_cover(family->certain, address).prefix : 0;
}

static bool is_better(const struct family *family, struct address a, struct address b)
{
	size_t sharing = nodes_in_subnet(&family->routes->subnets, a);
	size_t first_a = nodes_in_subnet(&family->first_subnets, a);
	size_t first_b = nodes_in_subnet(&family->first_subnets, b);
	int order = ORDER(sharing, nodes_in_subnet(&family->routes->subnets, b));

	if (!order)
		order = ORDER(nodes_in_subnet(&family->routed_subnets, a) > 0,
			      nodes_in_subnet(&family->routed_subnets, b) > 0);
	if (!order)
		order = ORDER(first_a == sharing, first_b == sharing);
	if (!order)
		order = ORDER(range_prefix(family, a), range_prefix(family, b));
	if (!order)
		order = ORDER(first_a, first_b);
	return order ? order > 0 : address_compare(address_subnet(a), address_subnet(b)) < 0;
}

static const struct offered_gid *best_gid(const struct family *family, const struct step_port *port)
{
	const struct offered_gid *best = NULL;

	EACH(gid, port->offered->gids)
		if (gid->address.family == family->number &&
		    leads_to_a_peer(family->routes, port, gid) &&
		    (!best ||
		     (!family->firsts_work && is_better(family, gid->address, best->address))))
			best = gid;
	return best;
}

/* 0 only if no address of the family leads anywhere. */
static int64_t bandwidth_of(const struct family *family, const struct step_ports *rails)
{
	int64_t bandwidth = 0;

	EACH(node, rails->nodes)
		EACH(port, node->ports)
			bandwidth += best_gid(family, port) ? port->offered->rate + 1 : 0;
	return bandwidth;
}

static bool variables_select_ipv6(const struct step_ports *rails)
{
	EACH(node, rails->nodes)
		EACH(port, node->ports)
			if (port->offered->gids.n && (!port->offered->gid_overridden ||
						      port->offered->gids.at->address.family != 6))
				return false;
	return true;
}

static bool all_have_a_port_without_address(const struct step_ports *rails)
{
	EACH(node, rails->nodes) {
		bool some = false;

		EACH(port, node->ports)
			some |= !port->offered->gids.n;
		if (!some && node->ports.n)
			return false;
	}
	return true;
}

static enum port_fault why_no_gid(const struct routes *routes, const struct step_port *port,
				  int family)
{
	EACH(gid, port->offered->gids)
		if (routes_of(routes, port, gid)->duplicate)
			return FAULT_SAME_ADDRESS;
	return (family ? first_gid(port, family) != NULL : port->offered->gids.n > 0) ?
		       FAULT_NO_ROUTE :
		       FAULT_NO_ADDRESS;
}

/* One family serves all ports of a process. Where neither works, link-local GIDs may. */
struct gids choose_gids(const struct step_ports *rails, const struct routes *routes)
{
	struct gids gids = { NEW_N(const struct offered_gid *, rails->ids),
			     NEW_N(enum port_fault, rails->ids) };
	struct family ipv4 = survey(rails, routes, 4);
	struct family ipv6 = survey(rails, routes, 6);
	int64_t over_ipv4 = bandwidth_of(&ipv4, rails);
	int64_t over_ipv6 = bandwidth_of(&ipv6, rails);
	const struct family *family =
		over_ipv6 > over_ipv4 || (over_ipv6 && variables_select_ipv6(rails)) ? &ipv6 :
										       &ipv4;
	int working_family = over_ipv4 || over_ipv6 ? family->number : 0;
	bool link_local = !working_family && all_have_a_port_without_address(rails);

	EACH(node, rails->nodes)
		EACH(port, node->ports) {
			gids.of[port->id] = best_gid(family, port);
			if (port->offered->link_layer == LINK_ROCE && !gids.of[port->id] &&
			    (port->offered->gids.n || !link_local))
				gids.fault[port->id] = why_no_gid(routes, port, working_family);
		}
	return gids;
}
