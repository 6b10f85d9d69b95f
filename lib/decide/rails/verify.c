// SPDX-License-Identifier: GPL-2.0-or-later
/* The stage that checks, by the routes, that each rail reaches its match and the other rails. */
#include "decide/rails/stages.h"

#define LARGEST_MESH 64

/* A port with no route is at fault only if there is another address on its rail to have one to. */
static void note_own_faults(const struct rail_table *table)
{
	size_t *addressed = NEW_N(size_t, table->rails);

	EACH(node, table->nodes)
		EACH(port, node->ports)
			addressed[port->rail] += port->gids.n > 0;
	EACH(node, table->nodes)
		EACH(port, node->ports) {
			port->path_fault =
				port->offered->fault ? port->offered->fault : port->gid_fault;
			if (port->path_fault == FAULT_NO_ROUTE && addressed[port->rail] == 1)
				port->path_fault = FAULT_NO_PEER;
		}
}

static bool share_a_subnet(const struct step_node *node, const struct step_node *peer)
{
	EACH(port, node->ports)
		EACH(other, peer->ports)
			if (port->gid && other->gid &&
			    address_within(port->gid->address, other->gid->address))
				return true;
	return false;
}

/* Small clusters with no switch have three or more nodes, and a subnet for each cable, up or down.
 */
static bool cabled_as_mesh(const struct rail_table *table)
{
	size_t cables[LARGEST_MESH] = { 0 };
	struct node_counter subnets = { 0 };

	if (table->nodes.n < 3 || table->nodes.n > LARGEST_MESH)
		return false;
	EACH(node, table->nodes) {
		EACH(port, node->ports)
			if (port->gid) {
				counter_add_subnet(&subnets, node, port->gid->address);
				cables[node->number]++;
			}
		for (const struct step_node *peer = table->nodes.at; peer < node; peer++)
			if (cables[node->number] != cables[0] || !share_a_subnet(node, peer))
				return false;
	}
	EACH(count, subnets.counts)
		if (count->nodes != 2)
			return false;
	return true;
}

/* Both work and have an address, and the node has no route from the one to the other. */
static bool has_no_route(const struct step_node *node, const struct step_port *from,
			 const struct step_port *to)
{
	return from->gid && to->gid && !from->path_fault && !to->path_fault &&
	       gid_reaches(node, from->gid, to->gid->address) == EVIDENCE_NO;
}

/*
 * A route to some port is not enough, since NCCL sends to the peer's port on the same rail. If most
 * nodes share a subnet and have no route to a lone address, that address is wrong. Else the route
 * is.
 */
static void note_missing_routes(const struct rail_table *table)
{
	VEC(struct step_port *) wrong = { 0 };

	EACH(node, table->nodes)
		EACH(peer, node->peers)
			EACH(port, node->ports) {
				struct step_port *match =
					port_on_rail(&table->nodes.at[*peer], port->rail);

				if (!match || !has_no_route(node, port, match))
					continue;

				bool lone = match->gid->sharing == 1 &&
					    port->gid->sharing * 2 > table->nodes.n;
				PUSH(wrong, lone ? match : port);
			}
	EACH(port, wrong)
		(*port)->path_fault = FAULT_NO_ROUTE;
}

static bool has_unrouted_rails(const struct rail_table *table)
{
	EACH(node, table->nodes)
		EACH(peer, node->peers)
			EACH(other, table->nodes.at[*peer].ports)
				EACH(port, node->ports)
					if (port->rail != other->rail &&
					    has_no_route(node, port, other))
						return true;
	return false;
}

void verify_routes(struct rail_table *table)
{
	note_own_faults(table);
	table->mesh = cabled_as_mesh(table);
	if (table->mesh)
		return;
	note_missing_routes(table);
	table->unrouted = has_unrouted_rails(table);
}
