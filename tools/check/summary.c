// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/check/check.h"

const char *figure(double value)
{
	int decimals = (value < 99.95) + (value < 0.995) + (value < 0.0995);

	return fmt("%.*f", decimals, value);
}

static int compare_groups(const void *left, const void *right)
{
	const struct finding_group *a = left;
	const struct finding_group *b = right;
	int order = ORDER(b->first.severity, a->first.severity) ?:
			    strcmp(finding_kinds[a->first.code].name,
				   finding_kinds[b->first.code].name);

	return order ?: ORDER(a->blames, b->blames) ?: strverscmp(a->first.fact, b->first.fact);
}

struct check_summary check_summarize(const struct check_result *result)
{
	struct finding_set codes = findings_codes(result->findings);
	struct check_summary summary = { .complete = result->peers.n &&
						     !codes.has[FINDING_NOT_TESTED] &&
						     !codes.has[FINDING_ONE_NODE] };
	VEC(struct finding_group) singles = { 0 };

	EACH(finding, result->blamed)
		PUSH(singles, (struct finding_group){ *finding, .blames = true });
	EACH(finding, result->findings)
		PUSH(singles, (struct finding_group){ *finding, .blames = false });
	SORT(singles, compare_groups);
	EACH(single, singles) {
		if (!summary.groups.n || compare_groups(LAST(summary.groups), single))
			PUSH(summary.groups, *single);
		if (single->first.node)
			PUSH(LAST(summary.groups)->nodes, single->first.node);
	}
	EACH(group, summary.groups) {
		if (group->first.effect)
			group->first.fact = fmt("%s; %s", group->first.fact, group->first.effect);
		if (!group->first.remedy)
			group->first.remedy = finding_kinds[group->first.code].remedy;
		strings_sort(&group->nodes);
		KEEP(node, group->nodes, node == LAST(group->nodes) || !text_equal(*node, node[1]));
		/* No list of nodes avoids what all of them have. A refused step has no peers. */
		if (result->peers.n && group->nodes.n >= result->peers.n)
			group->blames = false;
		if (group->blames)
			strings_append(&summary.excluded, group->nodes);
		summary.problems += group->first.severity == SEVERITY_ERROR;
		summary.warnings += group->first.severity == SEVERITY_WARNING;
	}
	return summary;
}
