// SPDX-License-Identifier: GPL-2.0-or-later
/* Ports are never matched by name: names differ between nodes, and move. */
#include "decide/rails/stages.h"

#include <sys/param.h>

#define MAX_SUBNET_RAILS 64
#define NO_RAIL (-1)

const struct step_port *port_on_rail(const struct rail_map *map, const struct step_node *node,
				     int rail)
{
	EACH(port, node->ports)
		if (map->rail[port->id] == rail)
			return port;
	return NULL;
}

static struct rail_map unmatched(const struct step_ports *ports, const struct gids *gids,
				 enum rail_match way)
{
	struct rail_map map = { *ports, gids->of, NEW_N(int, ports->ids), 0, way };

	for (size_t id = 0; id < ports->ids; id++)
		map.rail[id] = NO_RAIL;
	return map;
}

/*
 * This works where each rail has one subnet, its own, for the whole step. It fails if no subnet is
 * on all nodes, or if no node has both of two subnets, which are then one rail on two leaves.
 */
static bool match_by_subnet(struct rail_map *map)
{
	uint64_t seen_with[MAX_SUBNET_RAILS] = { 0 };
	struct node_counter subnets = { 0 };
	struct node_counter shared = { 0 };
	bool common = false;

	EACH(node, map->ports.nodes)
		EACH(port, node->ports)
			if (map->gid[port->id])
				counter_add_subnet(&subnets, node, map->gid[port->id]->address);
	EACH(node, map->ports.nodes) {
		uint64_t own = 0;

		EACH(port, node->ports) {
			const struct offered_gid *gid = map->gid[port->id];

			if (!gid || nodes_in_subnet(&subnets, gid->address) < 2)
				continue;

			size_t rail = counter_add_subnet(&shared, node, gid->address);
			if (rail >= MAX_SUBNET_RAILS || own >> rail & 1)
				return false;
			own |= (uint64_t)1 << rail;
			map->rail[port->id] = (int)rail;
			common |= shared.counts.at[rail].nodes == map->ports.nodes.n;
		}
		EACH(port, node->ports)
			if (map->rail[port->id] != NO_RAIL)
				seen_with[map->rail[port->id]] |= own;
	}
	map->rails = (int)shared.counts.n;
	for (int rail = 0; rail < map->rails; rail++)
		common &= __builtin_popcountll(seen_with[rail]) == map->rails;
	return common;
}

/* Ports that have no rail yet take that of a port in the same PCI place, or else start one. */
static void match_by_place(struct rail_map *map)
{
	size_t *place_of_port = NEW_N(size_t, map->ports.ids);
	VEC(int) rail_of_place = { 0 };
	struct index places = { 0 };

	EACH(node, map->ports.nodes)
		EACH(port, node->ports) {
			struct pci_place place = pci_place_of(node, port);
			size_t number = index_of(&places, &place, sizeof(place));

			if (number == rail_of_place.n)
				PUSH(rail_of_place, NO_RAIL);
			rail_of_place.at[number] =
				MAX(rail_of_place.at[number], map->rail[port->id]);
			place_of_port[port->id] = number;
		}
	EACH(node, map->ports.nodes)
		EACH(port, node->ports) {
			int *rail = &rail_of_place.at[place_of_port[port->id]];

			if (map->rail[port->id] != NO_RAIL)
				continue;
			if (*rail == NO_RAIL)
				*rail = map->rails++;
			map->rail[port->id] = port_on_rail(map, node, *rail) ? map->rails++ : *rail;
		}
}

/*
 * Nodes of one model have most of their rails in the same places, even with a card missing. If the
 * fullest has an even set and all places together do not, a card is in another slot on some.
 */
static bool built_alike(const struct rail_map *map)
{
	const struct step_node *fullest = map->ports.nodes.at;

	EACH(node, map->ports.nodes)
		if (node->ports.n > fullest->ports.n)
			fullest = node;

	size_t gpus = fullest->ports.n ? fullest->ports.at->offered->to_gpus.n : 0;
	if (divides_evenly(fullest->ports.n, gpus) && !divides_evenly(map->rails, gpus))
		return false;
	EACH(node, map->ports.nodes) {
		size_t alike = 0;

		EACH(port, node->ports)
			alike += port_on_rail(map, fullest, map->rail[port->id]) != NULL;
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
	size_t number = index_of(&landmarks->keys, key, size);

	if (number == landmarks->rails.n)
		PUSH(landmarks->rails, rail);
	else if (landmarks->rails.at[number] != rail)
		landmarks->rails.at[number] = NO_RAIL;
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
static void match_short_node(struct rail_map *map, const struct landmarks *landmarks,
			     const struct step_node *node)
{
	int rail = 0;

	EACH(port, node->ports) {
		struct pci_place place = pci_place_of(node, port);
		int shown = rail_at(landmarks, &place, sizeof(place));
		int last = map->rails - 1 - (int)(LAST(node->ports) - port);

		if (shown == NO_RAIL && map->gid[port->id]) {
			struct address subnet = address_subnet(map->gid[port->id]->address);

			shown = rail_at(landmarks, &subnet, sizeof(subnet));
		}
		rail = MAX(rail, MIN(shown, last));
		map->rail[port->id] = rail++;
	}
}

static void match_by_order(struct rail_map *map)
{
	struct landmarks landmarks = { 0 };

	EACH(node, map->ports.nodes)
		map->rails = MAX(map->rails, (int)node->ports.n);
	EACH(node, map->ports.nodes)
		for (int rail = 0; (int)node->ports.n == map->rails && rail < map->rails; rail++) {
			const struct step_port *port = &node->ports.at[rail];
			struct pci_place place = pci_place_of(node, port);

			map->rail[port->id] = rail;
			note(&landmarks, &place, sizeof(place), rail);
			if (map->gid[port->id]) {
				struct address subnet = address_subnet(map->gid[port->id]->address);

				note(&landmarks, &subnet, sizeof(subnet), rail);
			}
		}
	EACH(node, map->ports.nodes)
		if ((int)node->ports.n < map->rails)
			match_short_node(map, &landmarks, node);
}

struct rail_map match_ports(const struct step_ports *rails, const struct gids *gids)
{
	struct rail_map map = unmatched(rails, gids, MATCHED_BY_SUBNET);

	if (match_by_subnet(&map)) {
		match_by_place(&map);
		return map;
	}
	map = unmatched(rails, gids, MATCHED_BY_PCI_ADDRESS);
	match_by_place(&map);
	if (built_alike(&map))
		return map;
	map = unmatched(rails, gids, MATCHED_BY_PCI_ORDER);
	match_by_order(&map);
	return map;
}
