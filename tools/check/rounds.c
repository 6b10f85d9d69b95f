// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Decides which tests are still needed, and packs their pairs of ports into rounds. In each layer,
 * the nodes are first paired in a ring. Whoever is then outside the proven group (see
 * decide/prove/blame.h), or slow, is paired with proven nodes.
 */
#include "tools/check/check.h"

/* The proven group at least doubles with each pass, until only the faulty are outside. */
#define MOST_PASSES 16
#define NOBODY SIZE_MAX

static void want(struct check_result *check, const struct study *layer, size_t a, size_t b)
{
	struct node_pair *pair = NEW(struct node_pair);
	struct indexes rails = layer->rails;
	size_t all = check->rails.n;

	*pair = (struct node_pair){ layer->number, { a, b }, .retest = check->passes > 0 };
	layer->cells[a].busy = layer->cells[b].busy = true;
	PUSH(check->node_pairs, pair);
	/* A single rail meets itself, and of several, each meets every other. */
	for (size_t shift = rails.n > 1; shift < rails.n; shift++)
		EACH(from, rails) {
			size_t to = rails.at[(from - rails.at + shift) % rails.n];

			PUSH(check->waiting, (struct port_pair){ pair,
								 { a * all + *from, b * all + to },
								 .rail = { *from, to } });
		}
}

static size_t times_met(const struct study *layer, size_t node, size_t other)
{
	size_t count = 0;

	EACH(pair, layer->cells[node].node_pairs)
		count += pair_partner(*pair, node) == other;
	return count;
}

/* Pairs alone would miss two halves that cannot reach each other. */
static void want_ring(struct check_result *check, const struct study *layer, size_t stride)
{
	struct indexes members = layer->members;

	if (members.n == 2)
		want(check, layer, members.at[0], members.at[1]);
	for (size_t i = 0; i < members.n && members.n > 2; i++)
		want(check, layer, members.at[i], members.at[(i + stride) % members.n]);
}

/* A free node of the group that is fast enough: a stranger if possible, then the least used. */
static size_t pick(const struct study *layer, size_t group, size_t partner, double gbps)
{
	size_t best = NOBODY;
	size_t best_cost = SIZE_MAX;

	EACH(node, layer->blame.groups.at[group].ends) {
		if (layer->cells[*node].busy || layer->cells[*node].gbps < gbps)
			continue;

		size_t cost = layer->cells[*node].node_pairs.n;
		if (partner != NOBODY)
			cost += times_met(layer, partner, *node) << 16;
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

	if (!layer->cells[blame->groups.at[group].ends.at[0]].member)
		return NOBODY;
	if (!blame_apart(blame, group, 0))
		return 0;
	if (group > 1 && blame->groups.at[0].ends.n * 2 <= layer->members.n &&
	    blame->groups.at[1].ends.n > 1 && !blame_apart(blame, group, 1))
		return 1;
	return NOBODY;
}

static void retest_outsiders(struct check_result *check, const struct study *layer)
{
	for (size_t group = 1; group < layer->blame.groups.n; group++) {
		size_t other = group_to_try(layer, group);
		size_t node = other == NOBODY ? NOBODY : pick(layer, group, NOBODY, 0);
		size_t partner = node == NOBODY ? NOBODY : pick(layer, other, node, 0);

		if (partner != NOBODY)
			want(check, layer, node, partner);
	}
}

static void retest_slow_nodes(struct check_result *check, const struct study *layer)
{
	EACH(node, layer->blame.groups.at[0].ends) {
		if (layer->cells[*node].gbps >= layer->slow_gbps || layer->cells[*node].busy ||
		    layer_fair_runs(layer, *node) >= FAILURES_TO_BLAME)
			continue;

		size_t partner = pick(layer, 0, *node, layer->slow_gbps);
		if (partner != NOBODY)
			want(check, layer, *node, partner);
	}
}

/* Two proven nodes that failed each other: one bad path through the switches hangs a job too. */
static void retest_paths(struct check_result *check, const struct study *layer)
{
	EACH(node, layer->blame.groups.at[0].ends)
		EACH(pair, layer->cells[*node].node_pairs) {
			size_t partner = (*pair)->node[1];

			if (partner != *node && !pair_passed(*pair) &&
			    layer->blame.group_of[partner] == 0 &&
			    times_met(layer, *node, partner) == 1)
				want(check, layer, *node, partner);
		}
}

static void plan_layer(struct check_result *check, const struct study *layer)
{
	int passes = check->passes;

	/* If every second node is bad, no neighbours pass, but next neighbours do. */
	if (passes == 0 || (passes == 1 && (!layer_works(layer) || layer->slow))) {
		want_ring(check, layer, (size_t)passes + 1);
	} else if (layer_works(layer)) {
		retest_outsiders(check, layer);
		retest_paths(check, layer);
		if (!layer->slow)
			retest_slow_nodes(check, layer);
	}
}

static void plan_pass(struct check_result *check)
{
	const struct study *layers = layers_study(check);

	for (size_t number = 0; number <= check->rails.n && check->passes < MOST_PASSES; number++)
		if (check->crossing == (number == check->rails.n))
			plan_layer(check, &layers[number]);
	check->passes++;
}

static bool claim(const struct port_pair *ports, bool *taken, struct port_pairs *round)
{
	if (taken[ports->port[0]] || taken[ports->port[1]])
		return false;
	taken[ports->port[0]] = taken[ports->port[1]] = true;
	PUSH(*round, *ports);
	return true;
}

struct port_pairs check_next_round(struct check_result *check)
{
	bool *taken = NEW_N(bool, check->peers.n * check->rails.n);
	struct port_pairs round = { 0 };

	/* A test that has failed is over: each further dead pair of ports would cost a timeout. */
	KEEP(ports, check->waiting,
	     ports->pair->result.outcome <= OUTCOME_PASSED && check->usable[ports->port[0]] &&
		     check->usable[ports->port[1]]);
	if (!check->waiting.n)
		plan_pass(check);
	if (!check->waiting.n && !check->crossing) {
		check->crossing = true;
		check->passes = 0;
		plan_pass(check);
	}
	KEEP(ports, check->waiting, !claim(ports, taken, &round));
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

void check_record(struct port_pairs round)
{
	EACH(ports, round) {
		struct node_pair *pair = ports->pair;

		if (ports->result.outcome > pair->result.outcome)
			memcpy(pair->rail, ports->rail, sizeof(pair->rail));
		result_merge(&pair->result, ports->result);
	}
}
