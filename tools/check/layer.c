// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/check/layer.h"

#include <sys/param.h>

/* A card at half its PCIe width reaches a little over half of its peers' speed. */
#define SLOW_BESIDE_PEERS 0.7
/* Rails differ by their distance from the memory that the test sends from. */
#define SLOW_BESIDE_RAILS 0.45
/* Where CPUs move the data, a busy node is no faulty node. */
#define SLOW_IF_UNSTEADY 0.2

static void take_test(struct layer_node *node, const struct node_pair *pair)
{
	PUSH(node->node_pairs, pair);
	if (!pair_passed(pair))
		return;
	node->gbps = MAX(node->gbps, pair->result.gbps);
	if (node->micros <= 0 || pair->result.micros < node->micros)
		node->micros = pair->result.micros;
}

static struct study gather(const struct schedule *schedule, size_t number, const bool *takes_part)
{
	struct study layer = { .nodes = NEW_N(struct layer_node, schedule->nodes) };
	struct pair_tests tests = { 0 };

	for (size_t node = 0; node < schedule->nodes; node++)
		if ((layer.nodes[node].member = takes_part[node]))
			PUSH(layer.members, node);
	EACH(pair, schedule->node_pairs) {
		if (pair->layer != number || pair->result.outcome == OUTCOME_PENDING ||
		    !takes_part[pair->node[0]] || !takes_part[pair->node[1]])
			continue;
		PUSH(layer.node_pairs, pair);
		PUSH(tests, (struct pair_test){ { pair->node[0], pair->node[1] },
						.passed = pair_passed(pair) ? EVIDENCE_YES :
									      EVIDENCE_NO });
		take_test(&layer.nodes[pair->node[0]], pair);
		take_test(&layer.nodes[pair->node[1]], pair);
	}
	layer.blame = blame_study(schedule->nodes, tests);
	return layer;
}

static struct study gather_rail(const struct schedule *schedule, size_t rail)
{
	bool *takes_part = NEW_N(bool, schedule->nodes);

	for (size_t node = 0; node < schedule->nodes; node++)
		takes_part[node] = schedule->usable[node * schedule->rails.n + rail];
	return gather(schedule, rail, takes_part);
}

struct indexes layer_crossing_rails(const struct schedule *schedule)
{
	bool *works = NEW_N(bool, schedule->rails.n + 1);
	struct indexes rails = { 0 };

	EACH(pair, schedule->node_pairs)
		works[pair->layer] |= pair_passed(pair);
	for (size_t rail = 0; rail < schedule->rails.n; rail++)
		if (schedule->rails.at[rail].crosses && works[rail])
			PUSH(rails, rail);
	return rails;
}

/* Only nodes that are proven on every rail cross, so a failure there is the crossing's own. */
static struct study gather_crossings(const struct schedule *schedule)
{
	struct indexes rails = layer_crossing_rails(schedule);
	size_t *proofs = NEW_N(size_t, schedule->nodes);
	bool *takes_part = NEW_N(bool, schedule->nodes);

	EACH(rail, rails) {
		struct study layer = gather_rail(schedule, *rail);

		if (layer_works(&layer))
			EACH(node, layer.blame.groups.at[0].ends)
				takes_part[*node] = ++proofs[*node] == rails.n && rails.n > 1;
	}
	return gather(schedule, schedule->rails.n, takes_part);
}

/* The upper quartile of the nodes' best figures, which holds even if most nodes are slow. */
static double usual_speed(const struct schedule *schedule, size_t rail)
{
	const bool *usable = schedule->usable + rail;
	VEC(double) best = { NEW_N(double, schedule->nodes), schedule->nodes };

	EACH(pair, schedule->node_pairs)
		if (pair->layer == rail && pair_passed(pair) &&
		    usable[pair->node[0] * schedule->rails.n] &&
		    usable[pair->node[1] * schedule->rails.n])
			for (size_t end = 0; end < 2; end++)
				best.at[pair->node[end]] =
					MAX(best.at[pair->node[end]], pair->result.gbps);
	KEEP(gbps, best, *gbps > 0);
	SORT(best, lower_first);

	double usual = best.n ? best.at[best.n - 1 - best.n / 4] : 0;
	/* A figure above the line rate did not cross that line, and is no measure for others. */
	double line = schedule->rails.at[rail].line_gbps;
	return schedule->rails.at[rail].steady && line > 0 ? MIN(usual, line) : usual;
}

static void set_speeds(struct study *layer, const struct schedule *schedule, size_t rail)
{
	bool steady = schedule->rails.at[rail].steady;
	double own = usual_speed(schedule, rail);
	double fastest = own;

	for (size_t other = 0; other < schedule->rails.n; other++)
		if (other != rail && schedule->rails.at[other].data) {
			double speed = usual_speed(schedule, other);

			fastest = MAX(fastest, speed);
		}

	double floor = fastest * (steady ? SLOW_BESIDE_RAILS : SLOW_IF_UNSTEADY);
	layer->slow = own < floor;
	layer->usual_gbps = layer->slow ? fastest : own;
	layer->slow_gbps =
		layer->slow ? floor : own * (steady ? SLOW_BESIDE_PEERS : SLOW_IF_UNSTEADY);
}

struct study layer_study(const struct schedule *schedule, size_t number)
{
	if (number == schedule->rails.n)
		return gather_crossings(schedule);

	struct study layer = gather_rail(schedule, number);
	if (schedule->rails.at[number].data && layer_works(&layer))
		set_speeds(&layer, schedule, number);
	return layer;
}

bool layer_works(const struct study *layer)
{
	return layer->members.n && layer->blame.groups.at[0].ends.n > 1;
}

size_t layer_times_met(const struct study *layer, size_t node, size_t other)
{
	size_t count = 0;

	EACH(pair, layer->nodes[node].node_pairs)
		count += pair_partner(*pair, node) == other;
	return count;
}

size_t layer_fair_runs(const struct study *layer, size_t node)
{
	size_t count = 0;

	EACH(pair, layer->nodes[node].node_pairs)
		count += (*pair)->retest && pair_passed(*pair) &&
			 layer->nodes[pair_partner(*pair, node)].gbps >= layer->slow_gbps;
	return count;
}
