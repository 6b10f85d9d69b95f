// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/check/layer.h"

#include <sys/param.h>

/* A card at half its PCIe width reaches a little over half of its peers' speed. */
#define SLOW_BESIDE_PEERS 0.7
/* Rails differ by their distance from the memory that the test sends from. */
#define SLOW_BESIDE_RAILS 0.45
/* Where CPUs move the data, a busy node is no faulty node. */
#define SLOW_IF_UNSTEADY 0.2

static size_t root_of(size_t *parents, size_t node)
{
	while (parents[node] != node)
		node = parents[node] = parents[parents[node]];
	return node;
}

static int larger_first(const void *left, const void *right)
{
	const struct indexes *a = left;
	const struct indexes *b = right;

	return a->n != b->n ? ORDER(b->n, a->n) : ORDER(a->at[0], b->at[0]);
}

static void form_groups(struct study *layer, size_t nodes)
{
	size_t *parents = NEW_N(size_t, nodes);
	struct indexes *by_root = NEW_N(struct indexes, nodes);

	for (size_t node = 0; node < nodes; node++)
		parents[node] = node;
	EACH(node, layer->members)
		EACH(meeting, layer->nodes[*node].meetings)
			if (meeting_passed(*meeting))
				parents[root_of(parents, *node)] =
					root_of(parents, meeting_partner(*meeting, *node));
	EACH(node, layer->members) {
		struct indexes *group = &by_root[root_of(parents, *node)];

		PUSH(*group, *node);
	}
	for (size_t root = 0; root < nodes; root++)
		if (by_root[root].n)
			PUSH(layer->groups, by_root[root]);
	SORT(layer->groups, larger_first);
	for (size_t group = 0; group < layer->groups.n; group++)
		EACH(node, layer->groups.at[group])
			layer->nodes[*node].group = group;
}

static struct study gather(const struct survey *survey, size_t number, const bool *takes_part)
{
	struct study layer = { .nodes = NEW_N(struct standpoint, survey->nodes) };

	for (size_t node = 0; node < survey->nodes; node++)
		if (takes_part[node])
			PUSH(layer.members, node);
	EACH(meeting, survey->meetings) {
		if (meeting->layer != number || meeting->result.outcome == OUTCOME_PENDING ||
		    !takes_part[meeting->node[0]] || !takes_part[meeting->node[1]])
			continue;
		for (size_t end = 0; end < 2; end++) {
			struct standpoint *node = &layer.nodes[meeting->node[end]];

			PUSH(node->meetings, meeting);
			if (meeting_passed(meeting))
				node->gbps = MAX(node->gbps, meeting->result.gbps);
		}
	}
	form_groups(&layer, survey->nodes);
	return layer;
}

static struct study gather_rail(const struct survey *survey, size_t rail)
{
	bool *takes_part = NEW_N(bool, survey->nodes);

	for (size_t node = 0; node < survey->nodes; node++)
		takes_part[node] = survey->usable[node * survey->rails.n + rail];
	return gather(survey, rail, takes_part);
}

struct indexes layer_crossing_rails(const struct survey *survey)
{
	bool *works = NEW_N(bool, survey->rails.n + 1);
	struct indexes rails = { 0 };

	EACH(meeting, survey->meetings)
		works[meeting->layer] |= meeting_passed(meeting);
	for (size_t rail = 0; rail < survey->rails.n; rail++)
		if (survey->rails.at[rail].crosses && works[rail])
			PUSH(rails, rail);
	return rails;
}

/* Only nodes that are proven on every rail cross, so a failure there is the crossing's own. */
static struct study gather_crossings(const struct survey *survey)
{
	struct indexes rails = layer_crossing_rails(survey);
	size_t *proofs = NEW_N(size_t, survey->nodes);
	bool *takes_part = NEW_N(bool, survey->nodes);

	EACH(rail, rails) {
		struct study layer = gather_rail(survey, *rail);

		if (layer_works(&layer))
			EACH(node, layer.groups.at[0])
				takes_part[*node] = ++proofs[*node] == rails.n && rails.n > 1;
	}
	return gather(survey, survey->rails.n, takes_part);
}

static int faster_first(const void *a, const void *b)
{
	return ORDER(*(const double *)b, *(const double *)a);
}

/* The upper quartile of the nodes' best figures, which holds even if most nodes are slow. */
static double usual_speed(const struct survey *survey, size_t rail)
{
	double *best = NEW_N(double, survey->nodes);
	size_t measured = 0;

	EACH(meeting, survey->meetings)
		for (size_t end = 0; end < 2 && meeting->layer == rail; end++)
			if (meeting_passed(meeting))
				best[meeting->node[end]] =
					MAX(best[meeting->node[end]], meeting->result.gbps);
	qsort(best, survey->nodes, sizeof(*best), faster_first);
	while (measured < survey->nodes && best[measured] > 0)
		measured++;
	return best[measured / 4];
}

static void set_speeds(struct study *layer, const struct survey *survey, size_t rail)
{
	bool steady = survey->rails.at[rail].steady;
	double own = usual_speed(survey, rail);
	double fastest = own;

	for (size_t other = 0; other < survey->rails.n; other++)
		if (other != rail && survey->rails.at[other].data) {
			double speed = usual_speed(survey, other);

			fastest = MAX(fastest, speed);
		}

	double floor = fastest * (steady ? SLOW_BESIDE_RAILS : SLOW_IF_UNSTEADY);
	layer->slow = own < floor;
	layer->usual_gbps = layer->slow ? fastest : own;
	layer->slow_gbps =
		layer->slow ? floor : own * (steady ? SLOW_BESIDE_PEERS : SLOW_IF_UNSTEADY);
}

struct study layer_study(const struct survey *survey, size_t number)
{
	if (number == survey->rails.n)
		return gather_crossings(survey);

	struct study layer = gather_rail(survey, number);
	if (survey->rails.at[number].data && layer_works(&layer))
		set_speeds(&layer, survey, number);
	return layer;
}

bool layer_works(const struct study *layer)
{
	return layer->groups.n && layer->groups.at[0].n > 1;
}

size_t layer_failures(const struct study *layer, size_t group, size_t other,
		      const struct meeting **worst)
{
	size_t count = 0;

	EACH(node, layer->groups.at[group])
		EACH(meeting, layer->nodes[*node].meetings) {
			if (layer->nodes[meeting_partner(*meeting, *node)].group != other)
				continue;
			count++;
			if (worst &&
			    (!*worst || (*meeting)->result.outcome > (*worst)->result.outcome))
				*worst = *meeting;
		}
	return count;
}

size_t layer_times_met(const struct study *layer, size_t node, size_t other)
{
	size_t count = 0;

	EACH(meeting, layer->nodes[node].meetings)
		count += meeting_partner(*meeting, node) == other;
	return count;
}

size_t layer_fair_runs(const struct study *layer, size_t node)
{
	size_t count = 0;

	EACH(meeting, layer->nodes[node].meetings)
		count += (*meeting)->retest && meeting_passed(*meeting) &&
			 layer->nodes[meeting_partner(*meeting, node)].gbps >= layer->slow_gbps;
	return count;
}
