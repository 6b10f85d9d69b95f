// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/plan/plan.h"

#include "decide/compare.h"
#include "tools/inventory/inventory.h"

struct node replay_node(const struct inventory *inventory, const struct policy *policy)
{
	struct node node = { inventory->node, policy, .inventory = inventory,
			     .memlock = inventory->memlock };

	node.facts.value[FACT_NODE] = inventory->node;
	if (inventory->gpus.n)
		node.facts.value[FACT_GPUS] = fmt("%zu", inventory_step_gpu_count(inventory));
	return node;
}

struct offer replay_offer(const struct node *node)
{
	const struct inventory *inventory = node->inventory;
	struct offer_input input = {
		.inventory = inventory,
		.policy = node->policy,
		.overrides = node_overrides(node),
		.gpus = (int)inventory_step_gpu_count(inventory),
		.gpu_indexes = inventory->step_gpus.n ? 0 : UINT64_MAX,
		.slurm_address = inventory->slurm_address,
	};

	EACH(index, inventory->step_gpus)
		input.gpu_indexes |= (uint64_t)1 << *index;

	struct offer offer = offer_make(&input);
	offer.net_plugins = offer.wanted_net_plugins;
	return offer;
}

static bool ask_saved(void *routing, const struct gid *from, struct address to)
{
	return routing_through(routing, from->interface, from->address, to);
}

static struct trial_result result_of(const struct routing *routing, const struct trial *trial)
{
	struct trial_result result = { .network = trial->network, .full_size = trial->full_size };

	for (enum trial_peer peer = 0; peer < TRIAL_PEERS; peer++) {
		result.attempt[peer] = ATTEMPT_OK;
		if (!routing->rules.n || !trial->address[peer].family)
			continue;

		/* An address that this node has too leads to itself, where no peer listens. */
		struct strings exits = routing_exits(routing, trial->address[peer]);
		if (!exits.n || strings_have(exits, "lo"))
			result.attempt[peer] = ATTEMPT_FAILED;
		if (exits.n && !strings_have(exits, trial->interface))
			result.wrong_exit = exits.at[0];
	}
	return result;
}

struct decision replay_agreement(const struct node *nodes, size_t count, struct wire *wire)
{
	struct offers offers = { 0 };

	for (size_t i = 0; i < count; i++) {
		PUSH(offers, replay_offer(&nodes[i]));
		LAST(offers)->handshake = wire && !nodes[i].policy->no_handshake;
	}

	struct agreement *agreement = agreement_open(offers);
	while (agreement_advance(agreement) == AGREEMENT_ASKS) {
		struct handshake_answer *shaken = NEW_N(struct handshake_answer, count);

		if (wire)
			wire->shake(wire, agreement, nodes, count, shaken);
		for (size_t i = 0; i < count; i++) {
			const struct inventory *inventory = nodes[i].inventory;
			struct question question = agreement_question(agreement, i);
			struct answer answer = { .handshake = shaken[i] };

			EACH(trial, question.trials)
				PUSH(answer.trials, result_of(&inventory->routing, trial));
			answer_routes(&answer, inventory, &offers.at[i], question.route_targets,
				      ask_saved, (void *)&inventory->routing);
			agreement_answer(agreement, i, &answer);
		}
	}
	return agreement_close(agreement);
}

struct plan plan_from(const struct node *nodes, size_t count, const struct decision *decision)
{
	struct plan plan = { nodes, count,
			     .decision = { NEW_N(struct choice, count), NEW_N(bool, count),
					   .findings.n = 0 },
			     .variables = NEW_N(struct variables, count) };
	bool detect = decision && !findings_fatal(decision->findings);
	struct finding_set fail = { 0 };
	struct finding_set quiet = nodes->policy->quiet;

	if (decision)
		plan.decision = *decision;
	KEEP(roles, plan.decision.roles, roles->ports.n);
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

bool plan_narrow(struct plan *plan, const char *node)
{
	for (size_t i = 0; i < plan->count; i++)
		if (text_equal(plan->nodes[i].name, node)) {
			plan->variables += i;
			plan->decision.choices += i;
			plan->reviews = (struct reviews){ { &plan->reviews.at[i], 1 } };
			KEEP(roles, plan->decision.roles, text_equal(roles->node, node));
			return true;
		}
	return false;
}
