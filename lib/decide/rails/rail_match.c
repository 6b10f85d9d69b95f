// SPDX-License-Identifier: GPL-2.0-or-later
/* Which ports of different nodes are the same rail. Never by name: names differ, and move. */
#include <string.h>
#include <sys/param.h>

#include "decide/rails/rails.h"
#include "util/node_counter.h"

#define MAX_SUBNET_RAILS 64

/* Two ports of one card can share a PCI address. Software devices have none. */
static size_t add_place(struct node_counter *places, const struct rail_node *node,
			const struct rail_port *port)
{
	const struct offered_port *offered = port->offered;
	struct {
		char pci[24];
		int number;
		int link_layer;
	} key = { .number = offered->number, .link_layer = (int)offered->link_layer };

	memcpy(key.pci, offered->pci, strnlen(offered->pci, sizeof(key.pci)));
	for (;; key.number += 256) {
		size_t place = counter_add(places, node, &key, sizeof(key));

		if (places->counts.at[place].run == 1)
			return place;
	}
}

static void forget_matches(struct rail_table *rails)
{
	rails->rail_count = 0;
	EACH(node, rails->nodes)
		EACH(port, node->ports)
			port->rail = NO_RAIL;
}

/*
 * Works where each rail has one subnet, its own, for the whole step. Two subnets that no node has
 * both of are one rail on two leaves; with none common to all nodes, there are no such rails.
 */
static bool match_by_subnet(struct rail_table *rails)
{
	uint64_t seen_with[MAX_SUBNET_RAILS] = { 0 };
	struct node_counter subnets = { 0 };
	struct node_counter shared = { 0 };
	bool common = false;

	EACH(node, rails->nodes)
		EACH(port, node->ports)
			if (port->gid)
				counter_add_subnet(&subnets, node, port->gid->address);
	EACH(node, rails->nodes) {
		uint64_t own = 0;

		EACH(port, node->ports) {
			if (!port->gid || nodes_in_subnet(&subnets, port->gid->address) < 2)
				continue;

			size_t rail = counter_add_subnet(&shared, node, port->gid->address);
			if (rail >= MAX_SUBNET_RAILS || own >> rail & 1)
				return false;
			own |= (uint64_t)1 << rail;
			port->rail = (int)rail;
			common |= shared.counts.at[rail].nodes == rails->nodes.n;
		}
		EACH(port, node->ports)
			if (port->rail != NO_RAIL)
				seen_with[port->rail] |= own;
	}
	rails->rail_count = (int)shared.counts.n;
	for (int rail = 0; rail < rails->rail_count; rail++)
		common &= __builtin_popcountll(seen_with[rail]) == rails->rail_count;
	return common;
}

/* Ports that have no rail yet take that of a port in the same place, or else start one. */
static void match_by_place(struct rail_table *rails)
{
	struct node_counter places = { 0 };
	VEC(size_t) place_of_port = { 0 };
	VEC(int) rail_of_place = { 0 };

	EACH(node, rails->nodes)
		EACH(port, node->ports) {
			size_t place = add_place(&places, node, port);

			PUSH(place_of_port, place);
			if (place == rail_of_place.n)
				PUSH(rail_of_place, NO_RAIL);
			rail_of_place.at[place] = MAX(rail_of_place.at[place], port->rail);
		}

	const size_t *place = place_of_port.at;
	EACH(node, rails->nodes)
		EACH(port, node->ports) {
			int *rail = &rail_of_place.at[*place++];

			if (port->rail != NO_RAIL)
				continue;
			if (*rail == NO_RAIL)
				*rail = rails->rail_count++;
			port->rail = port_on_rail(node, *rail) ? rails->rail_count++ : *rail;
		}
}

/* Nodes of one model have most of their ports in the same places, even with a card missing. */
static bool built_alike(const struct rail_table *rails)
{
	const struct rail_node *fullest = rails->nodes.at;

	EACH(node, rails->nodes)
		if (node->ports.n > fullest->ports.n)
			fullest = node;
	EACH(node, rails->nodes) {
		size_t alike = 0;

		EACH(port, node->ports)
			alike += port_on_rail(fullest, port->rail) != NULL;
		if (node->ports.n && alike * 2 <= node->ports.n)
			return false;
	}
	return true;
}

static void match_by_order(struct rail_table *rails)
{
	EACH(node, rails->nodes) {
		EACH(port, node->ports)
			port->rail = (int)(port - node->ports.at);
		rails->rail_count = MAX(rails->rail_count, (int)node->ports.n);
	}
}

void match_ports(struct rail_table *rails)
{
	forget_matches(rails);
	rails->matched_by = MATCHED_BY_SUBNET;
	if (!match_by_subnet(rails)) {
		forget_matches(rails);
		rails->matched_by = MATCHED_BY_PCI_ADDRESS;
	}
	match_by_place(rails);
	if (rails->matched_by == MATCHED_BY_PCI_ADDRESS && !built_alike(rails)) {
		forget_matches(rails);
		rails->matched_by = MATCHED_BY_PCI_ORDER;
		match_by_order(rails);
	}
}
