// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/plan/plan.h"

#include "decide/compare.h"

struct plan plan_from(const struct node *nodes, size_t count, const struct decision *decision)
{
	struct plan plan = { .decision = { NEW_N(struct choice, count), NEW_N(bool, count),
					   .findings.n = 0 },
			     .variables = NEW_N(struct variables, count) };
	bool detect = decision && !findings_fatal(decision->findings);
	struct finding_set fail = { 0 };
	struct finding_set quiet = nodes->policy->quiet;

	if (decision)
		plan.decision = *decision;
	findings_append(&plan.findings, plan.decision.findings);
	for (size_t i = 0; i < count; i++) {
		const struct choice *choice = detect ? &plan.decision.choices[i] : NULL;

		finding_set_add(&fail, &nodes[i].policy->fail);
		finding_set_keep(&quiet, &nodes[i].policy->quiet);
		plan.variables[i] = node_variables(&nodes[i], choice);
		PUSH(plan.reviews, node_review(&nodes[i], choice, plan.variables[i]));
		variables_add_prefixed(&plan.variables[i], nodes[i].policy->export_prefixes);
		LAST(plan.reviews)->votes = plan.decision.votes[i];
	}
	reviews_compare(plan.reviews, &plan.findings);
	plan.findings = findings_judged(plan.findings, &fail, &quiet);
	return plan;
}

struct plan plan_make(const struct node *nodes, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!nodes[i].inventory || nodes[i].policy->opted_out)
			return plan_from(nodes, count, NULL);

	struct decision decision = replay_agreement(nodes, count, NULL);
	return plan_from(nodes, count, &decision);
}
