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

static const struct meeting *worst_failure(const struct standpoint *node)
{
	const struct meeting *worst = NULL;

	EACH(meeting, node->meetings)
		if (!meeting_passed(*meeting) &&
		    (!worst || (*meeting)->result.outcome > worst->result.outcome))
			worst = *meeting;
	return worst;
}

/* Of two groups of one size, such as two single nodes, neither is the proven one. */
static void judge_group(const struct study *layer, size_t group, struct cell *cells)
{
	size_t size = layer->groups.at[group].n;
	size_t largest = layer->groups.at[0].n;
	bool proven = !group && size > 1 && (layer->groups.n == 1 || layer->groups.at[1].n < size);
	const struct meeting *failure = NULL;
	size_t failures = 0;

	if (!proven && layer->groups.n > 1)
		failures = layer_failures(layer, group, group ? 0 : 1, &failure);
	EACH(node, layer->groups.at[group]) {
		struct cell *cell = &cells[*node];

		cell->group = size;
		cell->gbps = layer->nodes[*node].gbps;
		if (proven) {
			judge_speed(layer, *node, cell);
			continue;
		}
		cell->failure = failure ? failure : worst_failure(&layer->nodes[*node]);
		if (size < largest && failures >= FAILURES_TO_BLAME)
			cell->standing = STANDING_FAULTY;
		else if (cell->failure)
			cell->standing = STANDING_UNDECIDED;
	}
}

static void judge_path(const struct study *layer, const struct meeting *failure,
		       struct layer_verdict *verdict)
{
	bool passed = false;

	EACH(meeting, layer->nodes[failure->node[0]].meetings) {
		if (meeting_partner(*meeting, failure->node[0]) != failure->node[1])
			continue;
		if (*meeting < failure && !meeting_passed(*meeting))
			return;
		passed |= meeting_passed(*meeting);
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

struct layer_verdict survey_judge(const struct survey *survey, size_t number)
{
	struct study layer = layer_study(survey, number);
	struct layer_verdict verdict = { .cells = NEW_N(struct cell, survey->nodes),
					 .usual_gbps = layer.usual_gbps };

	for (size_t group = 0; group < layer.groups.n; group++)
		judge_group(&layer, group, verdict.cells);
	EACH(node, layer.members)
		EACH(item, layer.nodes[*node].meetings) {
			const struct meeting *meeting = *item;
			double *micros = &verdict.cells[*node].micros;

			if (meeting_passed(meeting)) {
				if (*micros <= 0 || meeting->result.micros < *micros)
					*micros = meeting->result.micros;
			} else if (meeting->node[0] == *node &&
				   layer.nodes[meeting->node[1]].group ==
					   layer.nodes[*node].group) {
				judge_path(&layer, meeting, &verdict);
			}
		}
	if (number < survey->rails.n && survey->rails.at[number].steady)
		mark_late(&layer, verdict.cells);
	return verdict;
}
