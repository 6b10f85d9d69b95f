// SPDX-License-Identifier: GPL-2.0-or-later
/* Which networks to try, and which wins. A launch never waits on one that has lost on rank. */
#include "decide/network/networks.h"
#include "nccl/filter.h"

/* In Mb/s. */
#define SLOW_ETHERNET 10000

/*
 * A task can still give up RDMA, or lack libibverbs, and its data then takes the bootstrap's
 * interfaces. Those must not be far slower than the IPoIB that NCCL would have taken by itself.
 */
static bool keeps_ipoib(const struct networks *networks, const struct network *network)
{
	return network->ipoib && !network->wrong_exit && networks->slurm_speed <= SLOW_ETHERNET &&
	       network->speed > networks->slurm_speed;
}

/* Positive if a comes first on what is known before any trial. */
int networks_compare(const struct networks *networks, const struct network *a,
		     const struct network *b)
{
	int order = ORDER(b->preference, a->preference);

	if (!order)
		order = ORDER(a->hardware, b->hardware);
	if (!order && networks->over_rdma)
		order = ORDER(keeps_ipoib(networks, a), keeps_ipoib(networks, b));
	if (!order && networks->over_rdma)
		order = ORDER(a->slurm, b->slurm);
	return order ? order : ORDER(a->speed, b->speed);
}

/* A network that has not been tried counts as clean, so it is tried before it can lose. */
static bool comes_first(const struct networks *networks, const struct network *a,
			const struct network *b)
{
	int order = ORDER(b->small_only, a->small_only);

	if (!order)
		order = networks_compare(networks, a, b);
	if (!order)
		order = ORDER(b->wrong_exit, a->wrong_exit);
	if (!order)
		order = ORDER(a->slurm, b->slurm);
	if (!order)
		order = ORDER(b->family, a->family);
	if (!order)
		order = ORDER(a->subnet.family != 0, b->subnet.family != 0);
	return order ? order > 0 : strverscmp(a->label, b->label) < 0;
}

static bool in_the_running(const struct network *network)
{
	return !network->absent && !network->failed && !network->further;
}

static bool used_by_override(const struct networks *networks, const struct network *network)
{
	return networks->over_tcp && network->further && !network->absent && !network->failed;
}

/* NCCL's TCP transport and net plugins spread data over all the interfaces they are given. */
static bool can_share_the_load(const struct networks *networks, const struct network *network)
{
	const struct network *best = networks->chosen.at[0];

	return in_the_running(network) && !network->wrong_exit && !best->wrong_exit &&
	       !network->small_only && network->hardware == best->hardware &&
	       network->speed == best->speed && network->family == best->family &&
	       !(network->bit & networks->taken) &&
	       (!networks->over_rdma || (keeps_ipoib(networks, best) && network->ipoib));
}

/* If the data turns out to go over TCP, what passed without data is tried again with it. */
void networks_serve(struct networks *networks, enum transport transport)
{
	bool over_tcp = transport == TRANSPORT_TCP || transport == TRANSPORT_FORCED_TCP;

	EACH(network, networks->all) {
		if (over_tcp == networks->over_tcp || !network->asked || network->failed)
			continue;
		network->asked = false;
		network->unproven = networks->offers.n;
		for (size_t node = 0; node < networks->offers.n; node++)
			network->members[node].result = (struct trial_result){ 0 };
	}
	networks->over_rdma = transport == TRANSPORT_RDMA;
	networks->over_tcp = over_tcp;
}

/* Picks as if every attempt still open would succeed. True if none of them is still open. */
bool networks_choose(struct networks *networks)
{
	struct network *best = NULL;

	networks->chosen.n = 0;
	EACH(network, networks->all)
		if (in_the_running(network) && (!best || comes_first(networks, network, best)))
			best = network;
	if (!best)
		return true;
	PUSH(networks->chosen, best);
	networks->taken = best->overlaps;
	EACH(network, networks->all)
		if (networks->chosen.n < FILTER_MAX_INTERFACES &&
		    can_share_the_load(networks, network)) {
			PUSH(networks->chosen, network);
			networks->taken |= network->overlaps;
		}
	EACH(network, networks->chosen)
		if ((*network)->unproven)
			return false;
	EACH(network, networks->all)
		if (used_by_override(networks, network) && network->unproven)
			return false;
	return true;
}

/*
 * Marks the favourites, or all that are left, as to be tried. False if that adds none.
 * A favourite's twin is tried for Gloo's sake, but never waited for.
 */
bool networks_ask(struct networks *networks, bool all)
{
	bool added = false;

	EACH(network, networks->all) {
		bool wanted =
			(all && in_the_running(network)) || used_by_override(networks, network);

		EACH(chosen, networks->chosen)
			wanted |= *chosen == network ||
				  ((*chosen)->twin == network && in_the_running(network));
		network->asking = wanted && !network->asked;
		network->asked |= wanted;
		added |= network->asking;
	}
	return added;
}

/*
 * Whom a node dials, or itself for nobody. The ring shows that each node sends and receives; the
 * first node hosts NCCL's bootstrap root.
 */
size_t networks_peer(const struct networks *networks, size_t node, enum trial_peer peer)
{
	size_t next = (node + 1) % networks->offers.n;

	return peer == PEER_NEXT ? next : next ? 0 : node;
}

void networks_question(const struct networks *networks, size_t node, struct question *question)
{
	EACH(network, networks->all) {
		if (!network->asking)
			continue;

		struct trial trial = { .network = (int)(network - networks->all.at),
				       .interface = network->members[node].interface->name,
				       .full_size = networks->over_tcp };
		for (enum trial_peer peer = 0; peer < TRIAL_PEERS; peer++) {
			size_t other = networks_peer(networks, node, peer);

			if (other == node)
				continue;
			trial.address[peer] = network->members[other].interface->address;
			trial.port[peer] = networks->offers.at[other].trial_port;
		}
		PUSH(question->trials, trial);
	}
}

static bool some_attempt(const struct trial_result *result, enum attempt attempt)
{
	return result->attempt[PEER_NEXT] == attempt || result->attempt[PEER_FIRST] == attempt;
}

static bool proves(const struct trial_result *result)
{
	return !some_attempt(result, ATTEMPT_PENDING) && !some_attempt(result, ATTEMPT_FAILED);
}

void networks_take(struct networks *networks, size_t node, const struct trial_result *result)
{
	if ((size_t)result->network >= networks->all.n ||
	    !networks->all.at[result->network].asked || result->full_size != networks->over_tcp)
		return;

	struct network *network = &networks->all.at[result->network];
	struct member *member = &network->members[node];
	if (proves(&member->result))
		return;
	member->result = *result;
	network->unproven -= proves(result);
	network->wrong_exit |= result->wrong_exit != NULL;
	network->failed |=
		some_attempt(result, ATTEMPT_FAILED) || (network->guessed && network->wrong_exit);
	network->small_only |= some_attempt(result, ATTEMPT_SMALL_ONLY);
}

static const char *describe(const struct networks *networks)
{
	const struct network *best = networks->chosen.at[0];
	const char *merit = "the fastest network";

	if (networks->over_rdma && best->slurm)
		merit = "Slurm's network";
	else if (networks->over_rdma && keeps_ipoib(networks, best))
		merit = "IPoIB, as Slurm's network is slow";
	EACH(network, networks->all)
		if (network->preference > best->preference)
			merit = "the policy's first network";
	return fmt("%s (%s), which joins all nodes%s", merit, best->label,
		   networks->chosen.n > 1 ? fmt(", and %zu as fast", networks->chosen.n - 1) : "");
}

/* Gloo takes only a name, and then the interface's first address: IPv4, where there is one. */
bool network_needs_family(const struct network *network)
{
	return network->family == 6 && network->has_ipv4 &&
	       (!network->twin || network->twin->unproven);
}

void networks_give(const struct networks *networks, struct choice *choices)
{
	if (!networks->chosen.n)
		return;

	const struct network *best = networks->chosen.at[0];
	const char *reason = describe(networks);
	size_t master = master_node(networks->offers);
	for (size_t i = 0; i < networks->offers.n; i++) {
		EACH(network, networks->chosen) {
			PUSH(choices[i].interfaces, (*network)->members[i].interface->name);
			choices[i].needs_family |= network_needs_family(*network);
		}
		choices[i].network_reason = reason;
		choices[i].family = best->family;
		choices[i].subnet = best->subnet;
		choices[i].master = best->members[master].interface->address;
	}
}
