// SPDX-License-Identifier: GPL-2.0-or-later
/* Ports are never matched by name: names differ between nodes, and move. */
#include "decide/rails/stages.h"

#define MAX_SUBNET_RAILS 64
#define NO_RAIL (-1)

static void start_over(struct rail_table *table, const char *way)
{
	table->matched_by = way;
	table->rails = 0;
	EACH(node, table->nodes)
		EACH(port, node->ports)
			port->rail = NO_RAIL;
}

/*
 * This works where each rail has one subnet, its own, for the whole step. It fails if no subnet is
 * on all nodes, or if no node has both of two subnets, which are then one rail on two leaves.
 */
static bool match_by_subnet(struct rail_table *table)
{
	uint64_t seen_with[MAX_SUBNET_RAILS] = { 0 };
	struct node_counter subnets = { 0 };
	struct node_counter shared = { 0 };
	bool common = false;

	EACH(node, table->nodes)
		EACH(port, node->ports)
			if (port->gid)
				counter_add_subnet(&subnets, node, port->gid->address);
	EACH(node, table->nodes) {
		uint64_t own = 0;

		EACH(port, node->ports) {
			if (!port->gid || nodes_in_subnet(&subnets, port->gid->address) < 2)
				continue;

			size_t rail = counter_add_subnet(&shared, node, port->gid->address);
			if (rail >= MAX_SUBNET_RAILS || own >> rail & 1)
				return false;
			own |= (uint64_t)1 << rail;
			port->rail = (int)rail;
			common |= shared.counts.at[rail].nodes == table->nodes.n;
		}
		EACH(port, node->ports)
			if (port->rail != NO_RAIL)
				seen_with[port->rail] |= own;
	}
	table->rails = (int)shared.counts.n;
	for (int rail = 0; rail < table->rails; rail++)
		common &= __builtin_popcountll(seen_with[rail]) == table->rails;
	return common;
}

/* Ports that have no rail yet take that of a port in the same PCI place, or else start one. */
static void match_by_place(struct rail_table *table)
{
	VEC(size_t) place_of_port = { 0 };
	size_t next = 0;
	VEC(int) rail_of_place = { 0 };
	struct index places = { 0 };

	EACH(node, table->nodes)
		EACH(port, node->ports) {
			struct pci_place place = pci_place_of(node, port);
			size_t number = index_of(&places, &place, sizeof(place));
			int *rail = ENTRY(rail_of_place, number, NO_RAIL);

			*rail = MAX(*rail, port->rail);
			PUSH(place_of_port, number);
		}
	EACH(node, table->nodes)
		EACH(port, node->ports) {
			int *rail = &rail_of_place.at[place_of_port.at[next++]];

			if (port->rail != NO_RAIL)
				continue;
			if (*rail == NO_RAIL)
				*rail = table->rails++;
			port->rail = port_on_rail(node, *rail) ? table->rails++ : *rail;
		}
}

/*
 * Nodes of one model have most of their rails in the same places, even with a card missing. If the
 * fullest has an even set and all places together do not, a card is in another slot on some.
 */
static bool built_alike(const struct rail_table *table)
{
	const struct step_node *fullest = table->nodes.at;

	EACH(node, table->nodes)
		if (node->ports.n > fullest->ports.n)
			fullest = node;

	size_t gpus = fullest->ports.n ? fullest->ports.at->offered->to_gpus.n : 0;
	if (divides_evenly(fullest->ports.n, gpus) && !divides_evenly(table->rails, gpus))
		return false;
	EACH(node, table->nodes) {
		size_t alike = 0;

		EACH(port, node->ports)
			alike += port_on_rail(fullest, port->rail) != NULL;
		if (node->ports.n && alike * 2 <= node->ports.n)
			return false;
	}
	return true;
}

/* The rail that a PCI place or a subnet has on the nodes with a full set, if it has only one. */
struct landmarks {
	struct index keys;
	VEC(int) rails;
};

static void note(struct landmarks *landmarks, const void *key, size_t size, int rail)
{
	int *known = ENTRY(landmarks->rails, index_of(&landmarks->keys, key, size), rail);

	if (*known != rail)
		*known = NO_RAIL;
}

static int rail_at(const struct landmarks *landmarks, const void *key, size_t size)
{
	size_t number = index_find(&landmarks->keys, key, size);

	return number < landmarks->rails.n ? landmarks->rails.at[number] : NO_RAIL;
}

/*
 * A node that lacks a card would have all later ports on the wrong rails. So it skips rails where
 * a port's place or subnet shows that it belongs further on.
 */
static void match_short_node(struct rail_table *table, const struct landmarks *landmarks,
			     const struct step_node *node)
{
	int rail = 0;

	EACH(port, node->ports) {
		struct pci_place place = pci_place_of(node, port);
		int shown = rail_at(landmarks, &place, sizeof(place));
		int last = table->rails - 1 - (int)(LAST(node->ports) - port);

		if (shown == NO_RAIL && port->gid)
			shown = rail_at(landmarks, &port->gid->subnet, sizeof(struct address));
		rail = MAX(rail, MIN(shown, last));
		port->rail = rail++;
	}
}

static void match_by_order(struct rail_table *table)
{
	struct landmarks landmarks = { 0 };

	start_over(table, "PCI order");
	EACH(node, table->nodes)
		table->rails = MAX(table->rails, (int)node->ports.n);
	EACH(node, table->nodes)
		for (int rail = 0; (int)node->ports.n == table->rails && rail < table->rails;
		     rail++) {
			struct step_port *port = &node->ports.at[rail];
			struct pci_place place = pci_place_of(node, port);

			port->rail = rail;
			note(&landmarks, &place, sizeof(place), rail);
			if (port->gid)
				note(&landmarks, &port->gid->subnet, sizeof(struct address), rail);
		}
	EACH(node, table->nodes)
		if ((int)node->ports.n < table->rails)
			match_short_node(table, &landmarks, node);
}

void match_ports(struct rail_table *table)
{
	start_over(table, "subnet");

	bool by_subnet = match_by_subnet(table);
	if (!by_subnet)
		start_over(table, "PCI address");
	match_by_place(table);
	table->by_order = !by_subnet && !built_alike(table);
	if (table->by_order)
		match_by_order(table);
}
