// SPDX-License-Identifier: GPL-2.0-or-later
/* The stage that chooses the transport and the ports. */
#include "decide/rails/stages.h"

/* Numbers of nodes. */
struct tally {
	size_t plugin;
	size_t tcp;
	size_t with_rails;
	size_t by_list;
	size_t with_port_out;
	size_t unanswered;
	size_t peerless;
	size_t without_provider;
	size_t with_open_ports; /* rails or not, NCCL would use them if it were left alone */
	size_t with_faults;	/* other than a port that may never have been cabled */
	size_t hiding;
};

static bool has_rail_out(const struct step_node *node, const struct roles *roles)
{
	EACH(port, node->ports)
		if (port->offered->fault > (roles->of[port->id].spare ? FAULT_DOWN : FAULT_NONE))
			return true;
	return false;
}

static bool has_cable_out(const struct step_node *node, const struct health *health)
{
	EACH(port, node->ports)
		if (port->offered->gids.n && health->fault[port->id])
			return true;
	return false;
}

static struct tally count_nodes(const struct roles *roles, const struct health *health)
{
	struct tally tally = { 0 };

	EACH(node, roles->compute.nodes) {
		const struct step_node *admitted = &roles->admitted.nodes.at[node->number];
		bool works = health->working[node->number];

		tally.plugin += node->offer->fabric == FABRIC_EXTERNAL;
		tally.tcp += node->offer->fabric == FABRIC_TCP;
		tally.by_list += node->by_list;
		tally.with_rails += works;
		tally.unanswered += !works && has_fault(node, FAULT_HUNG);
		tally.with_port_out += has_cable_out(node, health);
		tally.peerless += health->peerless[node->number];
		tally.without_provider += !works && has_fault(node, FAULT_NO_PROVIDER);
		tally.with_open_ports += has_fault(admitted, FAULT_NONE);
		tally.with_faults += has_rail_out(node, roles);
		tally.hiding += node_hides(node, EXCLUDED_BY_NAME) ||
				node_hides(node, EXCLUDED_BY_NETWORK) ||
				node_hides(node, EXCLUDED_AS_NVSWITCH);
	}
	return tally;
}

/* NCCL hangs if only some nodes have rails, so one node without any decides for all. */
static enum rails_outcome outcome_of(const struct rail_result *result)
{
	const struct traffic *traffic = &result->traffic;
	struct tally tally = count_nodes(&result->roles, &result->health);
	size_t nodes = result->map.ports.nodes.n;

	if (tally.plugin == nodes)
		return RAILS_OF_A_PLUGIN;
	if (tally.tcp == nodes)
		return RAILS_NOT_WANTED;
	if (tally.without_provider == nodes)
		return RAILS_NO_PROVIDER;
	if (traffic->ports && tally.by_list == nodes &&
	    (traffic->islands > 1 || tally.with_rails < nodes))
		return RAILS_LIST_FAILS;
	if (traffic->islands > 1)
		return RAILS_ISLANDS;
	if (result->paths.mesh && tally.with_rails == nodes && tally.with_port_out)
		return RAILS_MESH_BROKEN;
	if (tally.with_rails == nodes)
		return RAILS_CHOSEN;
	if (tally.unanswered && tally.unanswered + tally.with_rails + tally.peerless >= nodes)
		return RAILS_UNANSWERED;
	if (!tally.with_rails && tally.with_open_ports == nodes &&
	    (!tally.peerless || tally.peerless == nodes))
		return RAILS_UNMATCHED;
	if (tally.with_open_ports || tally.with_faults || tally.plugin)
		return RAILS_LACKING;
	return tally.hiding ? RAILS_ALL_EXCLUDED : RAILS_ABSENT;
}

static bool same_order(const struct rail_map *map, const bool *kept, const struct step_node *node)
{
	const struct step_port *other = map->ports.nodes.at->ports.at;

	EACH(port, node->ports) {
		if (!kept[port->id])
			continue;
		while (!kept[other->id])
			other++;
		if (map->rail[port->id] != map->rail[other++->id])
			return false;
	}
	return true;
}

struct selection select_rails(const struct rail_result *result)
{
	const struct rail_map *map = &result->map;
	const struct health *health = &result->health;
	const bool *none = NEW_N(bool, map->ports.ids);
	struct selection selection = { outcome_of(result), none, none, none, false, false };

	if (selection.outcome != RAILS_CHOSEN)
		return selection;
	selection.beside = ports_beside_step_gpus(map, health->isolated);
	selection.shared = selection.kept = even_out(map, health, selection.beside);
	if (!count_of(map->ports.nodes.at, selection.shared))
		selection.outcome = RAILS_NONE_COMMON;
	if (selection.outcome != RAILS_CHOSEN || !health->isolated)
		return selection;

	const bool *narrowed = narrow_to_gpus(map, selection.shared, selection.beside);
	selection.narrowed = narrowed != NULL;
	selection.kept = narrowed ? narrowed : selection.shared;
	EACH(node, map->ports.nodes)
		selection.crossed |= !same_order(map, selection.kept, node);
	return selection;
}
