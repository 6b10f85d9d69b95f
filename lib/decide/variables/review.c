// SPDX-License-Identifier: GPL-2.0-or-later
/* Tells the user about values of theirs that lost or do harm, and describes each variable. */
#include "decide/variables/variables.h"
#include "nccl/variable.h"

#define NAMED_PREPENDS 8

static void review_value(const struct node *node, const struct variable *variable,
			 struct findings *findings)
{
	struct advice advice;

	if (is_users(variable) && !node->policy->opted_out &&
	    variable_harmful(variable->name, variable->value, &advice))
		FIND(findings, FINDING_VALUE_HARMFUL, node->name,
		     fmt("%s=%s %s", variable->name, variable->value, advice.problem),
		     fmt("it comes from %s, and stays", variable->winner->source), advice.remedy);
	/* As from "export NCCL_SOCKET_IFNAME=$TYPO". NCCL reads it as unset, and then guesses. */
	EACH(lost, variable->beaten)
		if (lost->layer == LAYER_DETECTED && is_users(variable) && !*variable->value &&
		    !node->alone)
			FIND(findings, FINDING_VALUE_HARMFUL, node->name,
			     fmt("%s is set, but empty", variable->name),
			     "it hides the value that the nodes agreed on");
	EACH(lost, variable->beaten)
		if (layer_is_user(lost->layer) && layer_is_pin(variable->winner->layer) &&
		    !text_equal(lost->value, variable->value))
			FIND(findings, FINDING_VALUE_PINNED, node->name,
			     fmt("%s is pinned to %s by %s", variable->name, variable->value,
				 variable->winner->source),
			     fmt("the value %s from %s is not used", lost->value, lost->source));
	EACH(lost, variable->ignored)
		if (!text_equal(lost->value, variable->value))
			FIND(findings, FINDING_VALUE_IGNORED, node->name,
			     fmt("%s=%s from %s is dropped", lost->name, lost->value, lost->source),
			     "the site's policy lists it under ignore-user");
}

static const char *source_of(const struct variable *variable)
{
	const struct setting *winner = variable->winner;
	struct strings sources = { 0 };

	EACH(prepend, variable->prepends)
		if (*prepend->value && sources.n < NAMED_PREPENDS)
			strings_add_once(&sources, fmt("prepended by %s", prepend->source));
	if (winner)
		PUSH(sources,
		     fmt("%s%s", layer_is_pin(winner->layer) ? "pinned by " : "", winner->source));
	return sources.n ? strings_join(sources, ", ") : "dropped by ignore-user";
}

/* Detection gives way to a list or a transport of the user's, and so leaves no rival to compare. */
static bool user_overrides(const struct variable *variable)
{
	static const char *steering[] = { "NCCL_IB_HCA",
					  "NCCL_SOCKET_IFNAME",
					  "NCCL_NET",
					  "NCCL_IB_GID_INDEX",
					  "NCCL_IB_ADDR_RANGE",
					  "NCCL_IB_ADDR_FAMILY",
					  "NCCL_IB_ROCE_VERSION_NUM" };

	if (!is_users(variable))
		return false;

	bool follows_policy = false;
	EACH(lost, variable->beaten) {
		if (layer_is_user(lost->layer) || lost->layer == LAYER_SYSTEM_FILE)
			continue;
		if (!text_equal(lost->value, variable->value))
			return true;
		follows_policy |= lost->layer != LAYER_DETECTED;
	}
	if (follows_policy || !*variable->value)
		return false;
	return strings_have((struct strings){ { steering, COUNT(steering) } }, variable->name) ||
	       (text_equal(variable->name, "NCCL_IB_DISABLE") && strtol(variable->value, NULL, 0));
}

static struct reviewed_variable describe(const struct variable *variable)
{
	struct strings rivals = { 0 };

	EACH(lost, variable->beaten)
		if (!text_equal(lost->value, variable->value))
			PUSH(rivals,
			     fmt("%s (%s)", lost->value,
				 lost->layer == LAYER_DETECTED ? "detected" : lost->source));
	EACH(lost, variable->ignored)
		PUSH(rivals, fmt("%s (%s, by ignore-user)", lost->value, lost->source));
	return (struct reviewed_variable){
		.name = variable->name,
		.value = variable_whole(variable),
		.source = source_of(variable),
		.overrode = strings_join(rivals, ", "),
		.overrides = user_overrides(variable),
	};
}

struct review node_review(const struct node *node, const struct choice *choice,
			  struct variables variables)
{
	struct review review = { .node = node->name, .votes = true };
	struct subject subject = { node, choice, variables, .findings = &review.findings };

	EACH(variable, variables) {
		review_value(node, variable, &review.findings);
		PUSH(review.variables, describe(variable));
	}
	EACH(overruled, node->policy->overruled) {
		PUSH(review.findings, *overruled);
		LAST(review.findings)->node = node->name;
	}
	if (!node->policy->opted_out)
		review_graph(&subject);
	if (!node->inventory)
		return review;
	subject.usage = nccl_usage(node->inventory, variables);
	review.rails = (int)subject.usage.ports.n;
	review_filters(&subject);
	review_step(&subject);
	if (choice && choice->ports.n && !node->alone)
		review.pkeys = review_rails(&subject);
	return review;
}
