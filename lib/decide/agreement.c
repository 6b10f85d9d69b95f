// SPDX-License-Identifier: GPL-2.0-or-later
#include "decide/agreement.h"

#include "decide/compare.h"
#include "decide/network/networks.h"
#include "decide/rails/rails.h"

#define NO_VOTE SIZE_MAX

struct agreement {
	struct offers offers;
	struct voters voters;
	size_t *voter_of; /* by node: its place among the voters, or NO_VOTE */
	struct rails *rails;
	struct networks networks;
	struct decision on_rails; /* its choices are NULL until the rails are decided */
	int rounds;
};

static int by_name(const void *a, const void *b)
{
	return strverscmp((*(const struct offer *const *)a)->node,
			  (*(const struct offer *const *)b)->node);
}

/* If the step has GPUs, only nodes with GPUs vote. */
static struct voters voters_among(struct offers offers)
{
	struct voters voters = { 0 };
	bool gpus = false;

	EACH(offer, offers)
		gpus |= offer->gpus > 0;
	EACH(offer, offers)
		if (offer->gpus || !gpus)
			PUSH(voters, offer);
	SORT(voters, by_name);
	return voters;
}

struct agreement *agreement_open(struct offers offers)
{
	struct agreement *agreement = NEW(struct agreement);

	agreement->offers = offers;
	agreement->voters = voters_among(offers);
	agreement->voter_of = NEW_N(size_t, offers.n);
	for (size_t node = 0; node < offers.n; node++)
		agreement->voter_of[node] = NO_VOTE;
	for (size_t voter = 0; voter < agreement->voters.n; voter++)
		agreement->voter_of[agreement->voters.at[voter] - offers.at] = voter;
	agreement->rails = rails_open(agreement->voters);
	/* On one node NCCL cannot choose wrongly, and the job may have a network of its own. */
	if (offers.n > 1)
		networks_open(&agreement->networks, offers);
	return agreement;
}

/* Networks are tried alongside the rails' questions, so they cost a healthy step no round. */
enum agreement_state agreement_advance(struct agreement *agreement)
{
	struct networks *networks = &agreement->networks;
	bool rails_ask = !agreement->on_rails.choices && rails_advance(agreement->rails);
	bool first = !agreement->rounds++;

	if (!rails_ask && !agreement->on_rails.choices)
		agreement->on_rails = rails_close(agreement->rails);
	networks_serve(networks, rails_transport(agreement->rails));

	bool settled = networks_choose(networks);
	if (!rails_ask && (settled || findings_fatal(agreement->on_rails.findings)))
		return AGREEMENT_DONE;

	/* If the favourite has not answered by now, all others are tried at once. */
	bool networks_asking = networks_ask(networks, !first && !settled);
	return rails_ask || networks_asking ? AGREEMENT_ASKS : AGREEMENT_WAITS;
}

struct question agreement_question(const struct agreement *agreement, size_t node)
{
	struct question question = { 0 };

	if (agreement->voter_of[node] != NO_VOTE)
		rails_question(agreement->rails, agreement->voter_of[node], &question);
	networks_question(&agreement->networks, node, &question);
	return question;
}

void agreement_answer(struct agreement *agreement, size_t node, const struct answer *answer)
{
	if (agreement->voter_of[node] != NO_VOTE)
		rails_answer(agreement->rails, agreement->voter_of[node], answer);
	EACH(result, answer->trials)
		networks_take(&agreement->networks, node, result);
}

/* It only warns, since tasks in a container have their image's plugins and not the node's. */
static void compare_loaded(struct voters voters, struct findings *findings)
{
	const char *loaded = NULL;

	EACH(node, voters)
		loaded = loaded ? loaded : (*node)->loaded_net_plugin;
	EACH(node, voters)
		if (loaded && !text_equal((*node)->loaded_net_plugin, loaded))
			FIND(findings, FINDING_NET_PLUGIN_MISSING, (*node)->node,
			     fmt("the net plugin %s, which other nodes will load, is missing",
				 loaded),
			     "NCCL will hang or fail at the start",
			     "install it on all nodes, or set NCCL_NET_PLUGIN=none");
}

/* A plugin that only some nodes load hangs the job without a word. */
const char *choose_net_plugin(struct voters voters, struct findings *findings)
{
	struct strings wanted = voters.at[0]->wanted_net_plugins;
	const char *most_common = NULL;
	size_t most = 0;

	compare_loaded(voters, findings);
	EACH(plugin, wanted) {
		size_t having = 0;

		EACH(node, voters)
			having += strings_have((*node)->net_plugins, *plugin);
		if (having == voters.n)
			return *plugin;
		if (having > most) {
			most = having;
			most_common = *plugin;
		}
	}
	if (wanted.n && !most_common)
		FIND(findings, FINDING_NET_PLUGIN_MISSING, NULL,
		     fmt("no node has the net plugin %s", strings_join(wanted, " or ")),
		     "NCCL looks for its default one");
	EACH(node, voters)
		if (most_common && !strings_have((*node)->net_plugins, most_common))
			FIND(findings, FINDING_NET_PLUGIN_MISSING, (*node)->node,
			     fmt("the net plugin %s is missing", most_common), "no node loads one");
	return most_common ? "none" : NULL;
}

static void compare_gpus(struct voters voters, struct findings *findings)
{
	struct votes counts = { 0 };
	struct votes drivers = { 0 };

	EACH(voter, voters) {
		const struct offer *offer = *voter;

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
				     agreement->on_rails.findings, agreement->on_rails.roles };

	if (offers.n > 1 && findings_fatal(decision.findings))
		return decision;

	const char *net_plugin = choose_net_plugin(agreement->voters, &decision.findings);
	struct addresses unreachable = networks_unreachable(&agreement->networks);
	size_t master = master_node(offers);
	for (size_t node = 0; node < offers.n; node++) {
		struct choice *choice = &decision.choices[node];

		decision.votes[node] = agreement->voter_of[node] != NO_VOTE;
		if (decision.votes[node]) {
			*choice = agreement->on_rails.choices[agreement->voter_of[node]];
			choice->net_plugin = net_plugin;
		}
		choice->unreachable = unreachable;
		choice->master_port = offers.at[master].master_port;
		choice->master_node = (int)master;
	}
	networks_give(&agreement->networks, decision.choices);
	networks_report(&agreement->networks, &decision.findings);
	compare_gpus(agreement->voters, &decision.findings);

	/* One node needs no network, so nothing about it is worth a failure or even a line. */
	if (offers.n == 1) {
		decision.findings.n = 0;
		if (decision.choices->transport == TRANSPORT_FORCED_TCP)
			decision.choices->transport = TRANSPORT_UNKNOWN;
	}
	return decision;
}

struct decision agreement_alone(const struct offer *offer)
{
	struct agreement *agreement =
		agreement_open((struct offers){ { (struct offer *)offer, 1 } });

	agreement_advance(agreement);
	return agreement_close(agreement);
}
