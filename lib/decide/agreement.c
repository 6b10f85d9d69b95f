// SPDX-License-Identifier: GPL-2.0-or-later
#include "decide/agreement.h"

#include <string.h>

#include "decide/net_plugin.h"
#include "decide/network/networks.h"
#include "decide/rails/rails.h"
#include "finding/minority.h"

struct agreement {
	struct offers offers;
	struct rail_table rails;
	struct rail_node **voters; /* by node; NULL for one without a vote */
	struct networks networks;
	struct findings findings;
	int round;
	bool rails_chosen;
	uint64_t asked_before; /* the networks of earlier rounds */
};

struct agreement *agreement_open(struct offers offers)
{
	struct agreement *agreement = NEW(struct agreement);

	agreement->offers = offers;
	rails_open(&agreement->rails, offers);
	agreement->voters = NEW_N(struct rail_node *, offers.n);
	EACH(node, agreement->rails.nodes)
		agreement->voters[node->offer - offers.at] = node;
	networks_open(&agreement->networks, offers);
	return agreement;
}

static bool needs_routes(const struct agreement *agreement)
{
	EACH(node, agreement->rails.nodes)
		if (node->route_targets.n)
			return true;
	return false;
}

/* The first question also tries the likely network, so a healthy step needs no second. */
enum agreement_state agreement_advance(struct agreement *agreement)
{
	struct networks *networks = &agreement->networks;
	bool first = !agreement->round;

	if (!agreement->rails_chosen && !(first && needs_routes(agreement))) {
		rails_choose(&agreement->rails, &agreement->findings);
		agreement->rails_chosen = true;
	}
	networks->over_rdma = agreement->rails_chosen ?
				      agreement->rails.transport == TRANSPORT_RDMA :
				      rails_expected(&agreement->rails);
	networks->over_tcp = agreement->rails.transport == TRANSPORT_TCP ||
			     agreement->rails.transport == TRANSPORT_FORCED_TCP;

	bool settled = networks_choose(networks);
	if (agreement->rails_chosen && (settled || findings_fatal(agreement->findings)))
		return AGREEMENT_DONE;

	uint64_t asked = 0;
	for (size_t i = 0; i < networks->all.n; i++)
		asked |= (uint64_t)networks->all.at[i].asked << i;
	if (!networks_ask(networks, !first) && !first)
		return AGREEMENT_WAITS;
	agreement->asked_before = asked;
	agreement->round++;
	return AGREEMENT_ASKS;
}

struct question agreement_question(const struct agreement *agreement, size_t node)
{
	struct question question = { 0 };

	if (!agreement->rails_chosen && agreement->voters[node])
		question.route_targets = agreement->voters[node]->route_targets;
	networks_question(&agreement->networks, node, agreement->asked_before, &question);
	return question;
}

void agreement_answer(struct agreement *agreement, size_t node, const struct answer *answer)
{
	struct rail_node *voter = agreement->voters[node];

	if (voter && !agreement->rails_chosen && answer->routes.n &&
	    answer->routes.n == voter->gid_count)
		memcpy(voter->routes, answer->routes.at, voter->gid_count * sizeof(*voter->routes));
	EACH(result, answer->trials)
		networks_take(&agreement->networks, node, result);
}

static void compare_gpus(const struct rail_table *rails, struct findings *findings)
{
	struct votes counts = { 0 };
	struct votes drivers = { 0 };

	EACH(node, rails->nodes) {
		const struct offer *offer = node->offer;

		PUSH(counts, (struct vote){ offer->node, fmt("%d", offer->gpus) });
		if (offer->gpus && *offer->gpu_driver)
			PUSH(drivers, (struct vote){ offer->node, offer->gpu_driver });
	}
	report_minority(counts, "the step's number of GPUs", FINDING_GPU_COUNT_MISMATCH,
			"NCCL's rings will be uneven", findings);
	report_minority(drivers, "the GPU driver", FINDING_DRIVER_MISMATCH,
			"the nodes may choose different features, and fail at the start", findings);
}

struct decision agreement_close(struct agreement *agreement)
{
	struct offers offers = agreement->offers;
	struct decision decision = { NEW_N(struct choice, offers.n), NEW_N(bool, offers.n),
				     agreement->findings };

	if (offers.n > 1 && findings_fatal(decision.findings))
		return decision;

	struct voters voters = { 0 };
	EACH(node, agreement->rails.nodes)
		PUSH(voters, node->offer);

	const char *net_plugin = choose_net_plugin(voters, &decision.findings);
	rails_give(&agreement->rails, offers, decision.choices);
	networks_give(&agreement->networks, decision.choices);
	networks_report(&agreement->networks, &decision.findings);
	compare_gpus(&agreement->rails, &decision.findings);
	for (size_t i = 0, master = master_node(offers); i < offers.n; i++) {
		decision.votes[i] = agreement->voters[i];
		decision.choices[i].net_plugin = decision.votes[i] ? net_plugin : NULL;
		decision.choices[i].master_port = offers.at[master].master_port;
		decision.choices[i].master_node = (int)master;
	}

	/* One node needs no network, so nothing about it is worth a failure or even a line. */
	if (offers.n == 1) {
		decision.findings.n = 0;
		if (decision.choices->transport == TRANSPORT_FORCED_TCP)
			decision.choices->transport = TRANSPORT_UNKNOWN;
	}
	return decision;
}

static uint64_t on_link(struct address address, struct addresses targets)
{
	uint64_t bits = 0;

	for (size_t i = 0; i < targets.n; i++)
		bits |= (uint64_t)address_within(targets.at[i], address) << i;
	return bits;
}

static struct answer assumed_answer(const struct offer *offer, struct question question)
{
	struct answer answer = { 0 };

	EACH(port, offer->ports)
		EACH(gid, port->gids)
			PUSH(answer.routes, on_link(gid->address, question.route_targets));
	EACH(trial, question.trials)
		PUSH(answer.trials, (struct trial_result){ trial->network,
							   { ATTEMPT_OK, ATTEMPT_OK },
							   .wrong_exit = NULL });
	return answer;
}

struct decision agreement_assume(struct offers offers)
{
	struct agreement *agreement = agreement_open(offers);

	while (agreement_advance(agreement) == AGREEMENT_ASKS)
		for (size_t node = 0; node < offers.n; node++) {
			struct answer answer = assumed_answer(&offers.at[node],
							      agreement_question(agreement, node));

			agreement_answer(agreement, node, &answer);
		}
	return agreement_close(agreement);
}
