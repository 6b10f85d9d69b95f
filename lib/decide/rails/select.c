// SPDX-License-Identifier: GPL-2.0-or-later
/* The stage that chooses the transport and the ports. */
#include "decide/rails/stages.h"

/* On how many nodes it is so, or whether it is on any. */
struct tally {
	size_t plugin;
	size_t tcp;
	size_t with_rails;
	size_t by_list;
	size_t unanswered;
	size_t peerless;
	size_t without_provider;
	size_t with_open_ports; /* rails or not, NCCL would use them if it were left alone */
	bool cable_out;
	bool rail_out; /* other than a port that may never have been cabled */
	bool hiding;
};

static void count_node(struct tally *tally, const struct step_node *node)
{
	bool open = has_fault(node, FAULT_NONE);

	tally->plugin += node->offer->fabric == FABRIC_EXTERNAL;
	tally->tcp += node->offer->fabric == FABRIC_TCP;
	tally->by_list += node->by_list;
	tally->with_rails += node->working > 0;
	tally->unanswered += !node->working && has_fault(node, FAULT_HUNG);
	tally->peerless += node->peerless;
	tally->without_provider += !node->working && has_fault(node, FAULT_NO_PROVIDER);
	EACH(port, node->others)
		open |= port->admitted && !port->offered->fault;
	tally->with_open_ports += open;
	EACH(port, node->ports) {
		tally->cable_out |= port->gids.n && port->fault;
		tally->rail_out |=
			port->offered->fault > (port->verdict.spare ? FAULT_DOWN : FAULT_NONE);
	}
	tally->hiding |= node_hides(node, EXCLUDED_BY_NAME) ||
			 node_hides(node, EXCLUDED_BY_NETWORK) ||
			 node_hides(node, EXCLUDED_AS_NVSWITCH);
}

/* NCCL hangs if only some nodes have rails, so one node without any decides for all. */
static enum rails_outcome outcome_of(const struct rail_table *table)
{
	const struct proof *proof = &table->traffic.proof;
	struct tally tally = { 0 };
	size_t nodes = table->nodes.n;

	EACH(node, table->nodes)
		count_node(&tally, node);
	if (tally.plugin == nodes)
		return RAILS_OF_A_PLUGIN;
	if (tally.tcp == nodes)
		return RAILS_NOT_WANTED;
	if (tally.without_provider == nodes)
		return RAILS_NO_PROVIDER;
	if (proof->nodes && tally.by_list == nodes &&
	    (proof->islands > 1 || tally.with_rails < nodes))
		return RAILS_LIST_FAILS;
	if (proof->islands > 1)
		return RAILS_ISLANDS;
	if (table->mesh && tally.with_rails == nodes && tally.cable_out)
		return RAILS_MESH_BROKEN;
	if (tally.with_rails == nodes)
		return RAILS_CHOSEN;
	if (tally.unanswered && tally.unanswered + tally.with_rails + tally.peerless >= nodes)
		return RAILS_UNANSWERED;
	if (!tally.with_rails && tally.with_open_ports == nodes &&
	    (!tally.peerless || tally.peerless == nodes))
		return RAILS_UNMATCHED;
	if (tally.with_open_ports || tally.rail_out || tally.plugin)
		return RAILS_LACKING;
	return tally.hiding ? RAILS_ALL_EXCLUDED : RAILS_ABSENT;
}

static bool same_order(const struct step_node *node, const struct step_node *first)
{
	const struct step_port *other = first->ports.at;

	EACH(port, node->ports) {
		if (!port->kept)
			continue;
		while (!other->kept)
			other++;
		if (port->rail != other++->rail)
			return false;
	}
	return true;
}

/* It runs before the handshake and again after it, so it starts afresh. */
void select_rails(struct rail_table *table)
{
	table->shared = table->kept = 0;
	table->crossed = false;
	EACH(node, table->nodes)
		EACH(port, node->ports)
			port->beside = port->shared = port->kept = false;
	table->outcome = outcome_of(table);
	if (table->outcome != RAILS_CHOSEN)
		return;
	even_out(table);
	if (!table->shared)
		table->outcome = RAILS_NONE_COMMON;
	EACH(node, table->nodes)
		table->crossed |= table->isolated && !same_order(node, table->nodes.at);
}
