// SPDX-License-Identifier: GPL-2.0-or-later
/* Decides which tests are still needed, and packs their pairs of ports into rounds. */
#include <stdint.h>
#include <sys/param.h>

#include "tools/check/layer.h"

/* The proven group at least doubles with each pass, until only the faulty are outside. */
#define MOST_PASSES 16
#define NOBODY SIZE_MAX

struct planner {
	struct schedule *schedule;
	size_t number;
	struct study layer;
	bool *busy; /* by node: it has a test in this pass */
	VEC(struct node_pair) wanted;
};

static void want(struct planner *planner, size_t a, size_t b)
{
	planner->busy[a] = planner->busy[b] = true;
	PUSH(planner->wanted, (struct node_pair){ .layer = planner->number,
						  .node = { a, b },
						  .retest = planner->schedule->passes > 0 });
}

/* Pairs alone would miss two halves that cannot reach each other. */
static void want_ring(struct planner *planner, size_t stride)
{
	struct indexes members = planner->layer.members;

	if (members.n == 2)
		want(planner, members.at[0], members.at[1]);
	for (size_t i = 0; i < members.n && members.n > 2; i++)
		want(planner, members.at[i], members.at[(i + stride) % members.n]);
}

/* A free node of the group that is fast enough: a stranger if possible, then the least used. */
static size_t pick(const struct planner *planner, size_t group, size_t partner, double gbps)
{
	const struct study *layer = &planner->layer;
	size_t best = NOBODY;
	size_t best_cost = SIZE_MAX;

	EACH(node, layer->blame.groups.at[group].ends) {
		if (planner->busy[*node] || layer->nodes[*node].gbps < gbps)
			continue;

		size_t cost = layer->nodes[*node].node_pairs.n;
		if (partner != NOBODY)
			cost += layer_times_met(layer, partner, *node) << 16;
		if (cost < best_cost) {
			best = *node;
			best_cost = cost;
		}
	}
	return best;
}

/* While the largest group is no majority, the rest may yet join up into a larger one. */
static size_t group_to_try(const struct study *layer, size_t group)
{
	const struct blame *blame = &layer->blame;

	if (!layer->nodes[blame->groups.at[group].ends.at[0]].member)
		return NOBODY;
	if (!blame_apart(blame, group, 0))
		return 0;
	if (group > 1 && blame->groups.at[0].ends.n * 2 <= layer->members.n &&
	    blame->groups.at[1].ends.n > 1 && !blame_apart(blame, group, 1))
		return 1;
	return NOBODY;
}

static void retest_outsiders(struct planner *planner)
{
	for (size_t group = 1; group < planner->layer.blame.groups.n; group++) {
		size_t other = group_to_try(&planner->layer, group);
		size_t node = other == NOBODY ? NOBODY : pick(planner, group, NOBODY, 0);
		size_t partner = node == NOBODY ? NOBODY : pick(planner, other, node, 0);

		if (partner != NOBODY)
			want(planner, node, partner);
	}
}

static void retest_slow_nodes(struct planner *planner)
{
	const struct study *layer = &planner->layer;

	EACH(node, layer->blame.groups.at[0].ends) {
		if (layer->nodes[*node].gbps >= layer->slow_gbps || planner->busy[*node] ||
		    layer_fair_runs(layer, *node) >= FAILURES_TO_BLAME)
			continue;

		size_t partner = pick(planner, 0, *node, layer->slow_gbps);
		if (partner != NOBODY)
			want(planner, *node, partner);
	}
}

/* Two proven nodes that failed each other: one bad path through the switches hangs a job too. */
static void retest_paths(struct planner *planner)
{
	const struct study *layer = &planner->layer;

	EACH(node, layer->blame.groups.at[0].ends)
		EACH(pair, layer->nodes[*node].node_pairs) {
			size_t partner = (*pair)->node[1];

			if (partner != *node && !pair_passed(*pair) &&
			    layer->blame.group_of[partner] == 0 &&
			    layer_times_met(layer, *node, partner) == 1)
				want(planner, *node, partner);
		}
}

static void plan_layer(struct planner *planner)
{
	const struct study *layer = &planner->layer;
	int passes = planner->schedule->passes;

	/* If every second node is bad, no neighbours pass, but next neighbours do. */
	if (passes == 0 || (passes == 1 && (!layer_works(layer) || layer->slow))) {
		want_ring(planner, (size_t)passes + 1);
	} else if (layer_works(layer)) {
		retest_outsiders(planner);
		retest_paths(planner);
		if (!layer->slow)
			retest_slow_nodes(planner);
	}
}

static void add_port_pairs(struct schedule *schedule, struct node_pair pair,
			   struct indexes crossing)
{
	struct port_pair ports = { .pair = schedule->node_pairs.n,
				   .node = { pair.node[0], pair.node[1] },
				   .rail = { pair.layer, pair.layer } };

	PUSH(schedule->node_pairs, pair);
	if (pair.layer < schedule->rails.n) {
		PUSH(schedule->waiting, ports);
		return;
	}
	for (size_t shift = 1; shift < crossing.n; shift++)
		for (size_t i = 0; i < crossing.n; i++) {
			ports.rail[0] = crossing.at[i];
			ports.rail[1] = crossing.at[(i + shift) % crossing.n];
			PUSH(schedule->waiting, ports);
		}
}

static void plan_pass(struct schedule *schedule)
{
	struct indexes crossing = layer_crossing_rails(schedule);
	size_t first = schedule->crossing ? schedule->rails.n : 0;
	size_t end = schedule->rails.n + schedule->crossing;

	for (size_t number = first; number < end && schedule->passes < MOST_PASSES; number++) {
		struct planner planner = { .schedule = schedule,
					   .number = number,
					   .layer = layer_study(schedule, number),
					   .busy = NEW_N(bool, schedule->nodes) };

		plan_layer(&planner);
		EACH(pair, planner.wanted)
			add_port_pairs(schedule, *pair, crossing);
	}
	schedule->passes++;
}

static size_t port_of(const struct schedule *schedule, const struct port_pair *ports, size_t end)
{
	return ports->node[end] * schedule->rails.n + ports->rail[end];
}

/* A test that has failed is over: each further dead pair of ports would cost a timeout. */
static bool worth_trying(const struct schedule *schedule, const struct port_pair *ports)
{
	return schedule->node_pairs.at[ports->pair].result.outcome <= OUTCOME_PASSED &&
	       schedule->usable[port_of(schedule, ports, 0)] &&
	       schedule->usable[port_of(schedule, ports, 1)];
}

static bool claim(const struct schedule *schedule, const struct port_pair *ports, bool *taken,
		  struct port_pairs *round)
{
	size_t a = port_of(schedule, ports, 0);
	size_t b = port_of(schedule, ports, 1);

	if (taken[a] || taken[b])
		return false;
	taken[a] = taken[b] = true;
	PUSH(*round, *ports);
	return true;
}

struct port_pairs schedule_next_round(struct schedule *schedule)
{
	bool *taken = NEW_N(bool, schedule->nodes * schedule->rails.n);
	struct port_pairs round = { 0 };

	KEEP(ports, schedule->waiting, worth_trying(schedule, ports));
	if (!schedule->waiting.n)
		plan_pass(schedule);
	if (!schedule->waiting.n && !schedule->crossing) {
		schedule->crossing = true;
		schedule->passes = 0;
		plan_pass(schedule);
	}
	KEEP(ports, schedule->waiting, !claim(schedule, ports, taken, &round));
	return round;
}

void result_merge(struct result *both, struct result end)
{
	if (end.outcome > both->outcome) {
		both->outcome = end.outcome;
		both->why = end.why;
	}
	both->micros = MAX(both->micros, end.micros);
	if (end.gbps > 0 && (both->gbps <= 0 || end.gbps < both->gbps))
		both->gbps = end.gbps;
}

void schedule_record(struct schedule *schedule, struct port_pairs round)
{
	EACH(ports, round) {
		struct node_pair *pair = &schedule->node_pairs.at[ports->pair];

		if (ports->result.outcome > pair->result.outcome) {
			pair->rail[0] = ports->rail[0];
			pair->rail[1] = ports->rail[1];
		}
		result_merge(&pair->result, ports->result);
	}
}
