// SPDX-License-Identifier: GPL-2.0-or-later
/* What a site demands of the hardware. A user's list neither meets nor breaks that. */
#include <sys/param.h>

#include "decide/rails/stages.h"

struct demands {
	const char *fabric; /* the one that a profile names, or NULL */
	bool adapter;	    /* a node needs EFA or Slingshot, and has neither */
	size_t rails;
};

static struct demands demands_of(const struct rail_table *table)
{
	struct demands demands = { 0 };

	EACH(node, table->nodes) {
		const struct offer *offer = node->offer;

		if (offer->fabric == FABRIC_IB || offer->fabric == FABRIC_ROCE)
			demands.fabric = link_layer_name(
				offer->fabric == FABRIC_IB ? LINK_INFINIBAND : LINK_ROCE);
		demands.adapter |= offer->adapter_needed && !offer->adapter;
		demands.rails = MAX(demands.rails, (size_t)offer->min_rails);
	}
	return demands;
}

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
	struct demands demands = demands_of(table);
	enum rails_outcome outcome = table->outcome;
	const struct findings none = { 0 };

	if (outcome == RAILS_OF_A_PLUGIN && demands.adapter)
		return blame_missing_adapters(
			table, refusal(FINDING_FABRIC_MISSING, "the profile needs one"));
	if (outcome == RAILS_OF_A_PLUGIN || outcome == RAILS_NOT_WANTED ||
	    outcome == RAILS_NO_PROVIDER || outcome == RAILS_UNANSWERED)
		return none;
	if (outcome == RAILS_CHOSEN || outcome == RAILS_NONE_COMMON)
		return table->shared < demands.rails ? enforce_min_rails(table, demands.rails) :
						       none;
	/* Where the ports are unmatched, NCCL may still find its way over that fabric. */
	if (demands.fabric && outcome != RAILS_UNMATCHED)
		return blame_nodes_without_rails(
			table, refusal(FINDING_FABRIC_MISSING,
				       fmt("the profile needs %s", demands.fabric)));
	if (demands.rails)
		return blame_nodes_without_rails(
			table,
			refusal(FINDING_TOO_FEW_RAILS, fmt("min-rails is %zu", demands.rails)));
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
