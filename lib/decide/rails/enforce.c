// SPDX-License-Identifier: GPL-2.0-or-later
/* What a site demands of the hardware. A user's list neither meets nor breaks that. */
#include "decide/rails/stages.h"

static struct finding refusal(enum finding_code code, const char *effect)
{
	return (struct finding){ .code = code, .effect = effect, .severity = SEVERITY_ERROR };
}

static struct findings enforce_min_rails(const struct rail_table *table, size_t needed)
{
	struct finding like =
		refusal(FINDING_TOO_FEW_RAILS,
			fmt("that leaves %zu rails, and min-rails is %zu", table->shared, needed));
	struct findings findings = blame_lost_rails(table, like);

	like.fact = "the nodes' ports are on different rails";
	if (!findings.n)
		PUSH(findings, like);
	return findings;
}

struct findings enforce_rails(const struct rail_table *table)
{
	enum rails_outcome outcome = table->outcome;
	const struct findings none = { 0 };
	const char *fabric = NULL; /* the one that a profile names */
	bool lacks_adapter = false;
	size_t min_rails = 0;

	EACH(node, table->nodes) {
		const struct offer *offer = node->offer;

		if (offer->fabric == FABRIC_IB || offer->fabric == FABRIC_ROCE)
			fabric = link_layer_name(offer->fabric == FABRIC_IB ? LINK_INFINIBAND :
									      LINK_ROCE);
		lacks_adapter |= offer->adapter_needed && !offer->adapter;
		min_rails = MAX(min_rails, (size_t)offer->min_rails);
	}
	if (outcome == RAILS_OF_A_PLUGIN && lacks_adapter)
		return blame_missing_adapters(
			table, refusal(FINDING_FABRIC_MISSING, "the profile needs one"));
	if (outcome == RAILS_OF_A_PLUGIN || outcome == RAILS_NOT_WANTED ||
	    outcome == RAILS_NO_PROVIDER || outcome == RAILS_UNANSWERED)
		return none;
	if (outcome == RAILS_CHOSEN || outcome == RAILS_NONE_COMMON)
		return table->shared < min_rails ? enforce_min_rails(table, min_rails) : none;
	/* Where the ports are unmatched, NCCL may still find its way over that fabric. */
	if (fabric && outcome != RAILS_UNMATCHED)
		return blame_nodes_without_rails(
			table,
			refusal(FINDING_FABRIC_MISSING, fmt("the profile needs %s", fabric)));
	if (min_rails)
		return blame_nodes_without_rails(
			table, refusal(FINDING_TOO_FEW_RAILS, fmt("min-rails is %zu", min_rails)));
	return none;
}

struct findings short_of_rails(const struct offer *offer, size_t working, enum severity severity)
{
	struct findings findings = { 0 };
	const char *lacks =
		offer->lacking.n ? fmt(" and lacks %s", strings_join(offer->lacking, ",")) : "";

	if (working < (size_t)offer->expect_rails && offer->fabric != FABRIC_TCP &&
	    offer->fabric != FABRIC_EXTERNAL)
		FIND(&findings, FINDING_RAILS_MISSING, offer->node,
		     fmt("it has %s%s", text_counted(working, "working rail"), lacks),
		     fmt("expect-rails is %d", offer->expect_rails), .severity = severity);
	return findings;
}

void expect_rails(const struct rail_table *table, struct findings *findings)
{
	struct findings more = { 0 };

	EACH(node, table->nodes) {
		size_t known = node->working;

		if (known >= (size_t)node->offer->expect_rails ||
		    table->outcome == RAILS_NO_PROVIDER)
			continue;
		EACH(finding, *findings)
			if (finding->node == node->offer->node &&
			    finding->code != FINDING_RAIL_SLOW)
				known += finding->devices.n;
		if (known < (size_t)node->offer->expect_rails)
			findings_append(&more, short_of_rails(node->offer, node->working,
							      SEVERITY_WARNING));
	}
	/* Leaving out every node is no remedy. */
	EACH(finding, more)
		if (more.n == table->nodes.n)
			finding->remedy = finding_kinds[finding->code].remedy;
	findings_append(findings, more);
}
