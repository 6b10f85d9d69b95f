// SPDX-License-Identifier: GPL-2.0-or-later
/* Decides which meetings are still needed, and packs their lanes into rounds. */
#include <stdint.h>
#include <sys/param.h>

#include "tools/check/layer.h"

/* The proven group at least doubles with each pass, until only the faulty are outside. */
#define MOST_PASSES 16
#define NOBODY SIZE_MAX

struct planner {
	struct survey *survey;
	size_t number;
	struct study layer;
	bool *busy; /* by node: it has a meeting in this pass */
	VEC(struct meeting) wanted;
};

static void want(struct planner *planner, size_t a, size_t b)
{
	planner->busy[a] = planner->busy[b] = true;
	PUSH(planner->wanted, (struct meeting){ .layer = planner->number,
						.node = { a, b },
						.retest = planner->survey->passes > 0 });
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

	EACH(node, layer->groups.at[group]) {
		if (planner->busy[*node] || layer->nodes[*node].gbps < gbps)
			continue;

		size_t cost = layer->nodes[*node].meetings.n;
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
	if (layer_failures(layer, group, 0, NULL) < FAILURES_TO_BLAME)
		return 0;
	if (group > 1 && layer->groups.at[0].n * 2 <= layer->members.n &&
	    layer->groups.at[1].n > 1 && layer_failures(layer, group, 1, NULL) < FAILURES_TO_BLAME)
		return 1;
	return NOBODY;
}

static void retest_outsiders(struct planner *planner)
{
	for (size_t group = 1; group < planner->layer.groups.n; group++) {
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

	EACH(node, layer->groups.at[0]) {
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

	EACH(node, layer->groups.at[0])
		EACH(meeting, layer->nodes[*node].meetings) {
			size_t partner = (*meeting)->node[1];

			if (partner != *node && !meeting_passed(*meeting) &&
			    layer->nodes[partner].group == 0 &&
			    layer_times_met(layer, *node, partner) == 1)
				want(planner, *node, partner);
		}
}

static void plan_layer(struct planner *planner)
{
	const struct study *layer = &planner->layer;
	int passes = planner->survey->passes;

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

static void add_lanes(struct survey *survey, struct meeting meeting, struct indexes crossing)
{
	struct lane lane = { .meeting = survey->meetings.n,
			     .node = { meeting.node[0], meeting.node[1] },
			     .rail = { meeting.layer, meeting.layer } };

	PUSH(survey->meetings, meeting);
	if (meeting.layer < survey->rails.n) {
		PUSH(survey->waiting, lane);
		return;
	}
	for (size_t shift = 1; shift < crossing.n; shift++)
		for (size_t i = 0; i < crossing.n; i++) {
			lane.rail[0] = crossing.at[i];
			lane.rail[1] = crossing.at[(i + shift) % crossing.n];
			PUSH(survey->waiting, lane);
		}
}

static void plan_pass(struct survey *survey)
{
	struct indexes crossing = layer_crossing_rails(survey);
	size_t first = survey->crossing ? survey->rails.n : 0;
	size_t end = survey->rails.n + survey->crossing;

	for (size_t number = first; number < end && survey->passes < MOST_PASSES; number++) {
		struct planner planner = { .survey = survey,
					   .number = number,
					   .layer = layer_study(survey, number),
					   .busy = NEW_N(bool, survey->nodes) };

		plan_layer(&planner);
		EACH(meeting, planner.wanted)
			add_lanes(survey, *meeting, crossing);
	}
	survey->passes++;
}

static size_t port_of(const struct survey *survey, const struct lane *lane, size_t end)
{
	return lane->node[end] * survey->rails.n + lane->rail[end];
}

/* A meeting that has failed is over: each further dead lane would cost a timeout. */
static bool worth_trying(const struct survey *survey, const struct lane *lane)
{
	return survey->meetings.at[lane->meeting].result.outcome <= OUTCOME_PASSED &&
	       survey->usable[port_of(survey, lane, 0)] && survey->usable[port_of(survey, lane, 1)];
}

static bool claim(const struct survey *survey, const struct lane *lane, bool *taken,
		  struct lanes *round)
{
	size_t a = port_of(survey, lane, 0);
	size_t b = port_of(survey, lane, 1);

	if (taken[a] || taken[b])
		return false;
	taken[a] = taken[b] = true;
	PUSH(*round, *lane);
	return true;
}

struct lanes survey_next_round(struct survey *survey)
{
	bool *taken = NEW_N(bool, survey->nodes * survey->rails.n);
	struct lanes round = { 0 };

	KEEP(lane, survey->waiting, worth_trying(survey, lane));
	if (!survey->waiting.n)
		plan_pass(survey);
	if (!survey->waiting.n && !survey->crossing) {
		survey->crossing = true;
		survey->passes = 0;
		plan_pass(survey);
	}
	KEEP(lane, survey->waiting, !claim(survey, lane, taken, &round));
	return round;
}

void result_merge(struct result *lane, struct result end)
{
	if (end.outcome > lane->outcome) {
		lane->outcome = end.outcome;
		lane->why = end.why;
	}
	lane->micros = MAX(lane->micros, end.micros);
	if (end.gbps > 0 && (lane->gbps <= 0 || end.gbps < lane->gbps))
		lane->gbps = end.gbps;
}

void survey_record(struct survey *survey, struct lanes round)
{
	EACH(lane, round) {
		struct meeting *meeting = &survey->meetings.at[lane->meeting];

		if (lane->result.outcome > meeting->result.outcome) {
			meeting->rail[0] = lane->rail[0];
			meeting->rail[1] = lane->rail[1];
		}
		result_merge(&meeting->result, lane->result);
	}
}
