// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The stage that chooses the transport and the ports. NCCL pairs ports by their index in each
 * node's list, so all lists must be equally long.
 */
#include "decide/rails/stages.h"

#include "nccl/filter.h"

/* NCCL hangs if only some nodes have rails, so one node without any decides for all. */
static enum rails_outcome outcome_of(const struct rail_table *table)
{
	const struct proof *proof = &table->traffic.proof;
	size_t nodes = table->nodes.n;
	size_t plugin = 0;
	size_t tcp = 0;
	size_t with_rails = 0;
	size_t unanswered = 0;
	size_t peerless = 0;
	size_t without_provider = 0;
	size_t with_open_ports = 0;
	bool cable_out = false;
	bool rail_out = false; /* other than a port that may never have been cabled */
	bool hiding = false;

	EACH(node, table->nodes) {
		plugin += node->offer->fabric == FABRIC_EXTERNAL;
		tcp += node->offer->fabric == FABRIC_TCP;
		with_rails += node->working > 0;
		unanswered += !node->working && node->sees[FAULT_HUNG];
		peerless += node->peerless;
		without_provider += !node->working && node->sees[FAULT_NO_PROVIDER];
		with_open_ports += node->open;
		EACH(port, node->ports) {
			cable_out |= port->gids.n && port->fault;
			rail_out |= port->offered->fault >
				    (port->verdict.spare ? FAULT_DOWN : FAULT_NONE);
		}
		hiding |= node->hides[EXCLUDED_BY_NAME] || node->hides[EXCLUDED_BY_NETWORK] ||
			  node->hides[EXCLUDED_AS_NVSWITCH];
	}
	if (plugin == nodes)
		return RAILS_OF_A_PLUGIN;
	if (tcp == nodes)
		return RAILS_NOT_WANTED;
	if (without_provider == nodes)
		return RAILS_NO_PROVIDER;
	if (table->traffic.tested.n && table->by_list == nodes &&
	    (proof->islands > 1 || with_rails < nodes))
		return RAILS_LIST_FAILS;
	if (proof->islands > 1)
		return RAILS_ISLANDS;
	if (table->mesh && with_rails == nodes && cable_out)
		return RAILS_MESH_BROKEN;
	if (with_rails == nodes)
		return RAILS_CHOSEN;
	if (unanswered && unanswered + with_rails + peerless >= nodes)
		return RAILS_UNANSWERED;
	if (!with_rails && with_open_ports == nodes && (!peerless || peerless == nodes))
		return RAILS_UNMATCHED;
	if (with_open_ports || rail_out || plugin)
		return RAILS_LACKING;
	return hiding ? RAILS_ALL_EXCLUDED : RAILS_ABSENT;
}

/* The distance up to which a rail counts as beside a GPU, or DISTANCE_BEYOND if all are alike. */
static enum distance beside_within(const struct step_node *node)
{
	enum distance within = DISTANCE_BEYOND;

	if (!node->offer->step_gpus)
		return within;
	EACH(port, node->ports) {
		if (gpus_within(port->offered, DISTANCE_SWITCHES))
			return DISTANCE_SWITCHES;
		if (gpus_within(port->offered, DISTANCE_NUMA) !=
		    gpus_within(node->ports.at->offered, DISTANCE_NUMA))
			within = DISTANCE_NUMA;
	}
	return within;
}

/* On connected rails, a GPU with none on its switch still gains by one on its NUMA node. */
static void note_ports_beside_gpus(const struct step_node *node, bool isolated)
{
	enum distance farthest = beside_within(node);
	uint64_t gpus = farthest == DISTANCE_BEYOND ? 0 : node->offer->step_gpus;

	for (enum distance distance = DISTANCE_SWITCH;
	     gpus && distance <= (isolated ? farthest : DISTANCE_NUMA); distance++) {
		uint64_t served = 0;

		/* To NCCL, a host bridge is no nearer than the rest of its NUMA node. */
		if (distance == DISTANCE_HOST_BRIDGE)
			continue;
		EACH(port, node->ports) {
			uint64_t near = gpus_within(port->offered, distance) & gpus;

			port->beside |= near != 0;
			served |= near;
		}
		gpus &= ~served;
	}
}

static void share_those_on_every_node(struct rail_table *table)
{
	size_t *working = NEW_N(size_t, table->rails);

	EACH(node, table->nodes)
		EACH(port, node->ports)
			working[port->rail] += !port->fault;
	for (int rail = 0; rail < table->rails && table->shared < FILTER_MAX_HCAS; rail++) {
		if (working[rail] < table->nodes.n)
			continue;
		table->shared++;
		EACH(node, table->nodes)
			port_on_rail(node, rail)->shared = true;
	}
}

/*
 * What it is worth to have a port at an index of its node's list. The votes count, by index and
 * rail, the weakest nodes, which have no choice. Being beside a GPU is worth more than all of them.
 */
static int64_t worth(const struct rail_table *table, const int64_t *votes,
		     const struct step_port *port, size_t index)
{
	return votes[index * table->rails + port->rail] +
	       (int64_t)(port->beside ? table->shared * table->nodes.n + 1 : 0);
}

static void share_best_lined_up(const struct rail_table *table, const int64_t *votes,
				const struct step_node *node)
{
	/* best[i][k] is the most that k of the first i ports are worth, or -1 if they are too few.
	 */
	int64_t best[OFFER_MAX_PORTS + 1][FILTER_MAX_HCAS + 1];
	struct step_port *ports = node->ports.at;

	for (size_t i = 0; i <= node->ports.n; i++)
		for (size_t k = 0; k <= table->shared; k++) {
			best[i][k] = i ? best[i - 1][k] : k ? -1 : 0;
			if (i && k && !ports[i - 1].fault && best[i - 1][k - 1] >= 0)
				best[i][k] = MAX(best[i][k],
						 best[i - 1][k - 1] +
							 worth(table, votes, &ports[i - 1], k - 1));
		}
	for (size_t i = node->ports.n, k = table->shared; i && k; i--) {
		ports[i - 1].shared = best[i][k] != best[i - 1][k];
		k -= ports[i - 1].shared;
	}
}

/* Any port reaches any other, so eight faults on eight nodes cost one rail and not eight. */
static void share_as_many_as_the_weakest(struct rail_table *table)
{
	table->shared = FILTER_MAX_HCAS;
	EACH(node, table->nodes)
		table->shared = MIN(table->shared, node->working);

	int64_t *votes = NEW_N(int64_t, table->shared * table->rails);
	EACH(node, table->nodes) {
		size_t index = 0;

		if (node->working == table->shared)
			EACH(port, node->ports)
				if (!port->fault)
					votes[index++ * table->rails + port->rail]++;
	}
	EACH(node, table->nodes)
		share_best_lined_up(table, votes, node);
}

/* NCCL picks some rail for a GPU with none beside it, and the same one only for the same GPU. */
static bool has_gpu_off_rail(const struct step_node *node)
{
	enum distance within = beside_within(node);
	uint64_t gpus = node->offer->step_gpus;

	EACH(port, node->ports)
		if (port->shared)
			gpus &= ~gpus_within(port->offered, within);
	return gpus;
}

/* Each GPU sends by its nearest port, which must lead to that of the GPU at the other end. */
static void narrow_to_gpus(struct rail_table *table)
{
	const struct step_node *first = table->nodes.at;
	size_t *nodes_beside = NEW_N(size_t, table->rails);
	size_t beside_all = 0;
	bool gpus_differ = false;
	bool off_rail = false;
	int best = -1;

	EACH(node, table->nodes) {
		if (beside_within(node) == DISTANCE_BEYOND)
			return;
		gpus_differ |= node->offer->step_gpus != first->offer->step_gpus;
		EACH(port, node->ports)
			nodes_beside[port->rail] += port->shared && port->beside;
	}
	EACH(port, first->ports) {
		size_t nodes = nodes_beside[port->rail];

		beside_all += nodes == table->nodes.n;
		off_rail |= nodes && nodes < table->nodes.n;
		if (port->shared && (best < 0 || nodes > nodes_beside[best]))
			best = port->rail;
	}
	EACH(node, table->nodes)
		off_rail |= gpus_differ && has_gpu_off_rail(node);
	if (!off_rail)
		return;
	table->kept = MAX(beside_all, 1);
	EACH(node, table->nodes)
		EACH(port, node->ports)
			port->kept =
				port->rail == best || nodes_beside[port->rail] == table->nodes.n;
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
	table->outcome = outcome_of(table);
	table->shared = 0;
	table->crossed = false;
	EACH(node, table->nodes) {
		EACH(port, node->ports)
			port->shared = port->beside = false;
		note_ports_beside_gpus(node, table->isolated);
	}
	if (table->outcome == RAILS_CHOSEN && table->isolated)
		share_those_on_every_node(table);
	else if (table->outcome == RAILS_CHOSEN)
		share_as_many_as_the_weakest(table);
	table->kept = table->shared;
	EACH(node, table->nodes)
		EACH(port, node->ports)
			port->kept = port->shared;
	if (table->outcome == RAILS_CHOSEN && !table->shared)
		table->outcome = RAILS_NONE_COMMON;
	if (!table->shared || !table->isolated)
		return;
	narrow_to_gpus(table);
	EACH(node, table->nodes)
		table->crossed |= !same_order(node, table->nodes.at);
}
