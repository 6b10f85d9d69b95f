// SPDX-License-Identifier: GPL-2.0-or-later
/* Says where each node stands in a layer, once the rounds are over. */
#include "tools/check/layer.h"

/* A few more switches on the way stay below this many times the median round trip. */
#define LATE 3

static void judge_speed(const struct study *layer, size_t node, struct cell *cell)
{
	if (cell->gbps >= layer->slow_gbps)
		cell->standing = STANDING_GOOD;
	else if (!layer->slow && layer_fair_runs(layer, node) >= FAILURES_TO_BLAME)
		cell->standing = STANDING_SLOW;
	else
		cell->standing = STANDING_UNDECIDED;
}

/* Its failures against the largest other group say the most, and else a node's own do. */
static void judge_unproven(const struct study *layer, size_t group, struct cell *cells)
{
	const struct blame *blame = &layer->blame;
	struct indexes nodes = blame->groups.at[group].ends;
	struct indexes failures =
		blame->groups.n > 1 ? blame_failures(blame, group, !group) : (struct indexes){ 0 };
	bool faulty = nodes.n < blame->groups.at[0].ends.n && blame_apart(blame, group, 0);
	const struct node_pair *worst = NULL;

	EACH(failure, failures)
		worst = pair_worse(worst, layer->node_pairs.at[*failure]);
	EACH(node, nodes) {
		struct cell *cell = &cells[*node];

		cell->failure = worst;
		EACH(pair, layer->nodes[*node].node_pairs)
			cell->failure = worst ? worst : pair_worse(cell->failure, *pair);
		if (cell->failure)
			cell->standing = faulty ? STANDING_FAULTY : STANDING_UNDECIDED;
	}
}

static void judge_path(const struct study *layer, const struct node_pair *failure,
		       struct layer_verdict *verdict)
{
	bool passed = false;

	EACH(pair, layer->nodes[failure->node[0]].node_pairs) {
		if (pair_partner(*pair, failure->node[0]) != failure->node[1])
			continue;
		if (*pair < failure && !pair_passed(*pair))
			return;
		passed |= pair_passed(*pair);
	}
	if (passed)
		PUSH(verdict->flaky, failure);
	else
		PUSH(verdict->broken, failure);
}

static void mark_late(const struct study *layer, struct cell *cells)
{
	VEC(double) micros = { 0 };

	EACH(node, layer->members)
		if (cells[*node].micros > 0)
			PUSH(micros, cells[*node].micros);
	SORT(micros, lower_first);
	for (size_t i = 0; i < layer->members.n && micros.n; i++) {
		struct cell *cell = &cells[layer->members.at[i]];

		cell->late = cell->micros > LATE * micros.at[micros.n / 2];
	}
}

struct layer_verdict schedule_judge(const struct schedule *schedule, size_t number)
{
	struct study layer = layer_study(schedule, number);
	struct layer_verdict verdict = { .cells = NEW_N(struct cell, schedule->nodes),
					 .usual_gbps = layer.usual_gbps };
	const size_t *group_of = layer.blame.group_of;
	struct indexes groups = { 0 };

	while (groups.n < layer.blame.groups.n)
		PUSH(groups, groups.n);

	size_t proven = blame_proven(&layer.blame, groups);
	EACH(node, layer.members) {
		struct cell *cell = &verdict.cells[*node];

		cell->group = layer.blame.groups.at[group_of[*node]].ends.n;
		cell->gbps = layer.nodes[*node].gbps;
		cell->micros = layer.nodes[*node].micros;
		if (group_of[*node] == proven)
			judge_speed(&layer, *node, cell);
	}
	EACH(group, groups)
		if (*group != proven)
			judge_unproven(&layer, *group, verdict.cells);
	EACH(pair, layer.node_pairs)
		if (!pair_passed(*pair) && group_of[(*pair)->node[0]] == group_of[(*pair)->node[1]])
			judge_path(&layer, *pair, &verdict);
	if (number < schedule->rails.n && schedule->rails.at[number].steady)
		mark_late(&layer, verdict.cells);
	return verdict;
}
