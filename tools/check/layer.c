// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/check/check.h"

/* A card at half its PCIe width reaches a little over half of its peers' speed. */
#define SLOW_BESIDE_PEERS 0.7
/* Rails differ by their distance from the memory that the test sends from. */
#define SLOW_BESIDE_RAILS 0.45
/* Where CPUs move the data, a busy node is no faulty node. */
#define SLOW_IF_UNSTEADY 0.2

static void take_test(struct cell *cell, const struct node_pair *pair)
{
	PUSH(cell->node_pairs, pair);
	if (!pair_passed(pair))
		return;
	cell->gbps = MAX(cell->gbps, pair->result.gbps);
	if (cell->micros <= 0 || pair->result.micros < cell->micros)
		cell->micros = pair->result.micros;
}

/* Only nodes that are proven on every rail cross, so a failure there is the crossing's own. */
static bool takes_part(const struct check_result *check, const struct study *layers, size_t number,
		       size_t node)
{
	if (number < check->rails.n)
		return check->usable[node * check->rails.n + number];
	EACH(rail, layers[number].rails)
		if (layers[*rail].blame.group_of[node] != 0)
			return false;
	return layers[number].rails.n > 1;
}

static void gather(const struct check_result *check, struct study *layers, size_t number)
{
	struct study *layer = &layers[number];
	struct cell *cells = layer->cells = NEW_N(struct cell, check->peers.n);
	struct pair_tests tests = { 0 };

	layer->number = number;
	for (size_t node = 0; node < check->peers.n; node++)
		if ((cells[node].member = takes_part(check, layers, number, node)))
			PUSH(layer->members, node);
	EACH(each, check->node_pairs) {
		const struct node_pair *pair = *each;

		if (pair->layer != number || pair->result.outcome == OUTCOME_PENDING ||
		    !cells[pair->node[0]].member || !cells[pair->node[1]].member)
			continue;
		PUSH(layer->node_pairs, pair);
		PUSH(tests, (struct pair_test){ { pair->node[0], pair->node[1] },
						.passed = pair_passed(pair) ? EVIDENCE_YES :
									      EVIDENCE_NO });
		take_test(&cells[pair->node[0]], pair);
		take_test(&cells[pair->node[1]], pair);
	}
	layer->blame = blame_study(check->peers.n, tests);
}

struct figures layer_figures(const struct study *layer, struct indexes nodes)
{
	struct figures figures = { 0 };

	EACH(node, nodes) {
		PUSH(figures.gbps, layer->cells[*node].gbps);
		PUSH(figures.micros, layer->cells[*node].micros);
	}
	SORT(figures.gbps, lower_first);
	SORT(figures.micros, lower_first);
	return figures;
}

/* The upper quartile of the nodes' best figures, which holds even if most nodes are slow. */
static double usual_speed(const struct study *layer, const struct endpoint *rail)
{
	struct figures best = layer_figures(layer, layer->members);

	KEEP(gbps, best.gbps, *gbps > 0);

	double usual = best.gbps.n ? best.gbps.at[best.gbps.n - 1 - best.gbps.n / 4] : 0;
	/* A figure above the line rate did not cross that line, and is no measure for others. */
	return rail->steady && rail->mbps ? MIN(usual, rail->mbps / 1000.0) : usual;
}

static void set_limits(struct study *layer, bool steady, double fastest)
{
	double floor = fastest * (steady ? SLOW_BESIDE_RAILS : SLOW_IF_UNSTEADY);

	layer->slow = layer->usual_gbps < floor;
	layer->slow_gbps =
		layer->slow ? floor :
			      layer->usual_gbps * (steady ? SLOW_BESIDE_PEERS : SLOW_IF_UNSTEADY);
	if (layer->slow)
		layer->usual_gbps = fastest;
}

struct study *layers_study(const struct check_result *check)
{
	size_t rails = check->rails.n;
	struct study *layers = NEW_N(struct study, rails + 1);
	bool connected = !check->usual.isolated && !check->usual.subnet_prefix;
	double fastest = 0;

	for (size_t rail = 0; rail < rails; rail++) {
		PUSH(layers[rail].rails, rail);
		gather(check, layers, rail);
		if (check->rails.at[rail].data)
			layers[rail].usual_gbps =
				usual_speed(&layers[rail], &check->rails.at[rail]);
		fastest = MAX(fastest, layers[rail].usual_gbps);
		if (connected && check->rails.at[rail].rdma && layer_works(&layers[rail]))
			PUSH(layers[rails].rails, rail);
	}
	for (size_t rail = 0; rail < rails; rail++)
		if (check->rails.at[rail].data && layer_works(&layers[rail]))
			set_limits(&layers[rail], check->rails.at[rail].steady, fastest);
	gather(check, layers, rails);
	return layers;
}

bool layer_works(const struct study *layer)
{
	return layer->members.n && layer->blame.groups.at[0].ends.n > 1;
}

size_t layer_fair_runs(const struct study *layer, size_t node)
{
	size_t count = 0;

	EACH(pair, layer->cells[node].node_pairs)
		count += (*pair)->retest && pair_passed(*pair) &&
			 layer->cells[pair_partner(*pair, node)].gbps >= layer->slow_gbps;
	return count;
}
