// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * NCCL takes each port's first address of one family. That stays wherever it works on every node.
 * Otherwise all nodes rank a port's addresses alike, so that they end on the same network.
 */
#include "decide/rails/stages.h"

/* What is known about the rails' addresses of one family. */
struct family {
	int number;			    /* 4 or 6 */
	struct node_counter first_subnets;  /* those that NCCL would take by itself */
	struct node_counter routed_subnets; /* those that another node has a route to */
	bool firsts_work;
	struct address certain; /* holds the addresses of the ports that have only one */
};

static const struct step_gid *first_gid(const struct step_port *port, int family)
{
	EACH(gid, port->gids)
		if (gid->address.family == family)
			return gid;
	return NULL;
}

static bool has_several(const struct step_port *port, int family)
{
	size_t count = 0;

	EACH(gid, port->gids)
		count += gid->address.family == family;
	return count > 1;
}

static void count_subnets(struct family *family, const struct rail_table *table)
{
	EACH(node, table->nodes) {
		uint64_t reached = 0;

		EACH(port, node->ports) {
			const struct step_gid *first = first_gid(port, family->number);

			if (first)
				counter_add_subnet(&family->first_subnets, node, first->address);
			reached |= targets_reached(port);
		}
		EACH(target, node->targets)
			if (reached >> (target - node->targets.at) & 1)
				counter_add_subnet(&family->routed_subnets, node, *target);
	}
}

static bool reaches_a_first_gid(const struct family *family, const struct step_node *node,
				const struct step_gid *from, const struct step_node *peer)
{
	EACH(other, peer->ports) {
		const struct step_gid *to = first_gid(other, family->number);

		if (to && gid_reaches(node, from, to->address) == EVIDENCE_YES)
			return true;
	}
	return false;
}

static bool first_gid_works(const struct family *family, const struct rail_table *table,
			    const struct step_node *node, const struct step_port *port)
{
	const struct step_gid *first = first_gid(port, family->number);

	/* Some node starts with this port's other network, so NCCL would mix the two. */
	EACH(gid, port->gids)
		if (!address_within(gid->address, first->address) &&
		    nodes_in_subnet(&family->first_subnets, gid->address))
			return false;
	EACH(peer, node->peers)
		if (!reaches_a_first_gid(family, node, first, &table->nodes.at[*peer]))
			return false;
	return !first->duplicate && nodes_in_subnet(&family->routed_subnets, first->address);
}

static struct family survey(const struct rail_table *table, int number)
{
	struct family family = { .number = number, .firsts_work = true };

	EACH(node, table->nodes)
		EACH(port, node->ports) {
			const struct step_gid *first = first_gid(port, number);

			/* Only a port with a choice needs the counts, and most clusters have none.
			 */
			if (has_several(port, number) && !family.first_subnets.counts.n)
				count_subnets(&family, table);
			if (!first || port->offered->fault)
				continue;
			if (has_several(port, number))
				family.firsts_work &= first_gid_works(&family, table, node, port);
			else
				family.certain = address_cover(family.certain, first->address);
		}
	return family;
}

/* One range steers all ports of a process. The narrower it can be, the more strays it shuts out. */
static int range_prefix(const struct family *family, struct address address)
{
	return family->certain.family ? address_cover(family->certain, address).prefix : 0;
}

static bool is_better(const struct family *family, const struct step_gid *one,
		      const struct step_gid *other)
{
	struct address a = one->address;
	struct address b = other->address;
	size_t first_a = nodes_in_subnet(&family->first_subnets, a);
	size_t first_b = nodes_in_subnet(&family->first_subnets, b);
	int order = ORDER(one->sharing, other->sharing);

	if (!order)
		order = ORDER(nodes_in_subnet(&family->routed_subnets, a) > 0,
			      nodes_in_subnet(&family->routed_subnets, b) > 0);
	if (!order)
		order = ORDER(first_a == one->sharing, first_b == one->sharing);
	if (!order)
		order = ORDER(range_prefix(family, a), range_prefix(family, b));
	if (!order)
		order = ORDER(first_a, first_b);
	return order ? order > 0 : address_compare(one->subnet, other->subnet) < 0;
}

static const struct step_gid *best_gid(const struct family *family, const struct step_port *port)
{
	const struct step_gid *best = NULL;

	EACH(gid, port->gids)
		if (gid->address.family == family->number && leads_to_a_peer(gid) &&
		    (!best || (!family->firsts_work && is_better(family, gid, best))))
			best = gid;
	return best;
}

/* 0 only if no address of the family leads anywhere. */
static int64_t bandwidth_of(const struct family *family, const struct rail_table *table)
{
	int64_t bandwidth = 0;

	EACH(node, table->nodes)
		EACH(port, node->ports)
			bandwidth += best_gid(family, port) ? port->offered->rate + 1 : 0;
	return bandwidth;
}

static bool variables_select_ipv6(const struct rail_table *table)
{
	EACH(node, table->nodes)
		EACH(port, node->ports)
			if (port->gids.n &&
			    (!port->offered->gid_overridden || port->gids.at->address.family != 6))
				return false;
	return true;
}

static bool all_have_a_port_without_address(const struct rail_table *table)
{
	EACH(node, table->nodes) {
		bool some = false;

		EACH(port, node->ports)
			some |= !port->gids.n;
		if (!some && node->ports.n)
			return false;
	}
	return true;
}

static enum port_fault why_no_gid(const struct step_port *port, int family)
{
	EACH(gid, port->gids)
		if (gid->duplicate)
			return FAULT_SAME_ADDRESS;
	return (family ? first_gid(port, family) != NULL : port->gids.n > 0) ? FAULT_NO_ROUTE :
									       FAULT_NO_ADDRESS;
}

/* One family serves all ports of a process. Where neither works, link-local GIDs may. */
void choose_gids(struct rail_table *table)
{
	struct family ipv4 = survey(table, 4);
	struct family ipv6 = survey(table, 6);
	int64_t over_ipv4 = bandwidth_of(&ipv4, table);
	int64_t over_ipv6 = bandwidth_of(&ipv6, table);
	const struct family *family =
		over_ipv6 > over_ipv4 || (over_ipv6 && variables_select_ipv6(table)) ? &ipv6 :
										       &ipv4;
	int working_family = over_ipv4 || over_ipv6 ? family->number : 0;
	bool link_local = !working_family && all_have_a_port_without_address(table);

	EACH(node, table->nodes)
		EACH(port, node->ports) {
			port->gid = best_gid(family, port);
			if (port->offered->link_layer == LINK_ROCE && !port->gid &&
			    (port->gids.n || !link_local))
				port->gid_fault = why_no_gid(port, working_family);
		}
}
