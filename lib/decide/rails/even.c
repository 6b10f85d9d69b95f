// SPDX-License-Identifier: GPL-2.0-or-later
/* NCCL pairs ports by their index in each node's list, so all lists must be equally long. */
#include "decide/rails/stages.h"

#include <sys/param.h>

#include "nccl/filter.h"

size_t count_of(const struct step_node *node, const bool *flags)
{
	size_t count = 0;

	EACH(port, node->ports)
		count += flags[port->id];
	return count;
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

static uint64_t gpus_with_a_rail_within(const struct step_node *node, enum distance distance)
{
	uint64_t gpus = 0;

	EACH(port, node->ports)
		gpus |= gpus_within(port->offered, distance);
	return gpus;
}

/* On connected rails, a GPU with none on its switch still gains by one on its NUMA node. */
bool *ports_beside_step_gpus(const struct rail_map *map, bool isolated)
{
	bool *beside = NEW_N(bool, map->ports.ids);

	EACH(node, map->ports.nodes) {
		enum distance farthest = beside_within(node);
		uint64_t gpus = farthest == DISTANCE_BEYOND ? 0 : node->offer->step_gpus;

		for (enum distance distance = DISTANCE_SWITCH;
		     gpus && distance <= (isolated ? farthest : DISTANCE_NUMA); distance++) {
			/* To NCCL, a host bridge is no nearer than the rest of its NUMA node. */
			if (distance == DISTANCE_HOST_BRIDGE)
				continue;
			EACH(port, node->ports)
				beside[port->id] |=
					(gpus_within(port->offered, distance) & gpus) != 0;
			gpus &= ~gpus_with_a_rail_within(node, distance);
		}
	}
	return beside;
}

static bool *working_on_every_node(const struct rail_map *map, const struct health *health)
{
	size_t *working = NEW_N(size_t, map->rails);
	bool *common = NEW_N(bool, map->rails);
	bool *kept = NEW_N(bool, map->ports.ids);
	size_t count = 0;

	EACH(node, map->ports.nodes)
		EACH(port, node->ports)
			working[map->rail[port->id]] += !health->fault[port->id];
	for (int rail = 0; rail < map->rails; rail++)
		common[rail] = working[rail] == map->ports.nodes.n && count++ < FILTER_MAX_HCAS;
	EACH(node, map->ports.nodes)
		EACH(port, node->ports)
			kept[port->id] = common[map->rail[port->id]];
	return kept;
}

/* What it is worth to have a port at an index of its node's list. */
struct lineup {
	const struct rail_map *map;
	const bool *beside;
	size_t length;
	int64_t *votes; /* by index and rail: how many of the weakest nodes, which have no choice */
};

/* Being beside a GPU is worth more than any lining up can gain. */
static int64_t worth(const struct lineup *lineup, const struct step_port *port, size_t index)
{
	return lineup->votes[index * lineup->map->rails + lineup->map->rail[port->id]] +
	       (int64_t)(lineup->beside[port->id] ?
				 lineup->length * lineup->map->ports.nodes.n + 1 :
				 0);
}

static void keep_best_lined_up(const struct step_node *node, const struct health *health,
			       const struct lineup *lineup, bool *kept)
{
	/* best[i][k] is the most that k of the first i ports are worth, or -1 if they are too few.
	 */
	int64_t best[OFFER_MAX_PORTS + 1][FILTER_MAX_HCAS + 1];

	for (size_t i = 0; i <= node->ports.n; i++)
		for (size_t k = 0; k <= lineup->length; k++) {
			best[i][k] = i ? best[i - 1][k] : k ? -1 : 0;
			if (i && k && !health->fault[node->ports.at[i - 1].id] &&
			    best[i - 1][k - 1] >= 0)
				best[i][k] =
					MAX(best[i][k],
					    best[i - 1][k - 1] +
						    worth(lineup, &node->ports.at[i - 1], k - 1));
		}
	for (size_t i = node->ports.n, k = lineup->length; i && k; i--) {
		kept[node->ports.at[i - 1].id] = best[i][k] != best[i - 1][k];
		k -= kept[node->ports.at[i - 1].id];
	}
}

/* Any port reaches any other, so eight faults on eight nodes cost one rail and not eight. */
static bool *as_many_as_the_weakest(const struct rail_map *map, const struct health *health,
				    const bool *beside)
{
	struct lineup lineup = { map, beside, FILTER_MAX_HCAS, NULL };
	bool *kept = NEW_N(bool, map->ports.ids);

	EACH(node, map->ports.nodes)
		lineup.length = MIN(lineup.length, health->working[node->number]);
	lineup.votes = NEW_N(int64_t, lineup.length * map->rails);
	EACH(node, map->ports.nodes) {
		size_t index = 0;

		if (health->working[node->number] == lineup.length)
			EACH(port, node->ports)
				if (!health->fault[port->id])
					lineup.votes[index++ * map->rails + map->rail[port->id]]++;
	}
	EACH(node, map->ports.nodes)
		keep_best_lined_up(node, health, &lineup, kept);
	return kept;
}

bool *even_out(const struct rail_map *map, const struct health *health, const bool *beside)
{
	return health->isolated ? working_on_every_node(map, health) :
				  as_many_as_the_weakest(map, health, beside);
}

/* NCCL picks some rail for a GPU with none beside it, and the same one only for the same GPU. */
static bool has_gpu_off_rail(const struct step_node *node, const bool *shared)
{
	enum distance within = beside_within(node);
	uint64_t gpus = node->offer->step_gpus;

	EACH(port, node->ports)
		if (shared[port->id])
			gpus &= ~gpus_within(port->offered, within);
	return gpus;
}

/* Each GPU sends by its nearest port, which must lead to that of the GPU at the other end. */
bool *narrow_to_gpus(const struct rail_map *map, const bool *shared, const bool *beside)
{
	const struct step_node *first = map->ports.nodes.at;
	size_t *nodes_beside = NEW_N(size_t, map->rails);
	bool gpus_differ = false;
	bool off_rail = false;
	int best = -1;

	EACH(node, map->ports.nodes) {
		if (beside_within(node) == DISTANCE_BEYOND)
			return NULL;
		gpus_differ |= node->offer->step_gpus != first->offer->step_gpus;
		EACH(port, node->ports)
			nodes_beside[map->rail[port->id]] += shared[port->id] && beside[port->id];
	}
	EACH(port, first->ports) {
		int rail = map->rail[port->id];

		off_rail |= nodes_beside[rail] && nodes_beside[rail] < map->ports.nodes.n;
		if (shared[port->id] && (best < 0 || nodes_beside[rail] > nodes_beside[best]))
			best = rail;
	}

	bool *kept = NEW_N(bool, map->ports.ids);
	EACH(node, map->ports.nodes) {
		off_rail |= gpus_differ && has_gpu_off_rail(node, shared);
		EACH(port, node->ports)
			kept[port->id] = map->rail[port->id] == best ||
					 nodes_beside[map->rail[port->id]] == map->ports.nodes.n;
	}
	return off_rail && count_of(first, kept) < count_of(first, shared) ? kept : NULL;
}
