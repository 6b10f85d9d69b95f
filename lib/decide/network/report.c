// SPDX-License-Identifier: GPL-2.0-or-later
/* Says what is wrong with the chosen IP network, and which nodes spoil a better one. */
#include "decide/compare.h"
#include "decide/network/networks.h"

/* What the attempts show of one node. */
struct record {
	bool sent, received; /* some attempt succeeded */
	bool blamed;
};

struct link {
	struct record *from, *to;
};

/* A failed attempt has two ends. The one that nothing else vouches for is the likelier cause. */
static int suspicion(const struct record *record, bool as_sender)
{
	if (!record->sent && !record->received)
		return 3;
	if (!as_sender && !record->received)
		return 2;
	return as_sender;
}

/* Blames the likeliest nodes first, and goes on until leaving them out avoids every failure. */
static struct findings failed_nodes(const struct networks *networks, const struct network *network)
{
	struct record *records = NEW_N(struct record, networks->offers.n);
	VEC(struct link) failures = { 0 };
	struct findings blamed = { 0 };

	for (size_t i = 0; i < networks->offers.n; i++)
		for (enum trial_peer peer = 0; peer < TRIAL_PEERS; peer++) {
			struct link link = { &records[i],
					     &records[networks_peer(networks, i, peer)] };

			if (link.from == link.to)
				continue;
			/* The decision does not wait for all to fail, so an open one counts too. */
			if (network->members[i].result.attempt[peer] == ATTEMPT_OK)
				link.from->sent = link.to->received = true;
			else
				PUSH(failures, link);
		}
	for (int level = 3; level > 0; level--) {
		EACH(link, failures) {
			link->from->blamed |= suspicion(link->from, true) == level;
			link->to->blamed |= suspicion(link->to, false) == level;
		}
		KEEP(link, failures, !link->from->blamed && !link->to->blamed);
	}
	for (size_t i = 0; i < networks->offers.n; i++)
		if (records[i].blamed)
			FIND(&blamed, FINDING_NETWORK_DEGRADED, networks->offers.at[i].node,
			     fmt("TCP connections over %s fail",
				 network->members[i].interface->name),
			     .devices = text_split(network->members[i].interface->name, ""));
	return blamed;
}

static const char *repeated_address(const struct offered_interface *interface)
{
	return fmt("%s has the address %s, as another node does", interface->name,
		   address_host(interface->address));
}

static const char *why_absent(const struct networks *networks, const struct network *network,
			      size_t node, const char *elsewhere)
{
	if (network->members[node].interface)
		return fmt("%s has no carrier", network->members[node].interface->name);
	EACH(interface, networks->offers.at[node].interfaces)
		if (address_within(interface->address, network->subnet) &&
		    nodes_in_subnet(&networks->hosts, address_alone(interface->address)) > 1)
			return repeated_address(interface);
	return fmt("no interface is on %s, as %s is on other nodes", network->label, elsewhere);
}

static struct findings absent_nodes(const struct networks *networks, const struct network *network)
{
	struct findings blamed = { 0 };
	const char *elsewhere = NULL;

	for (size_t i = 0; i < networks->offers.n && !elsewhere; i++)
		if (network->members[i].interface)
			elsewhere = network->members[i].interface->name;
	for (size_t i = 0; i < networks->offers.n; i++)
		if (!network->members[i].interface || !network->members[i].interface->carrier)
			FIND(&blamed, FINDING_NETWORK_DEGRADED, networks->offers.at[i].node,
			     why_absent(networks, network, i, elsewhere));
	return blamed;
}

/* Empty unless the fault is a minority's: a network that fails widely was never meant to work. */
static struct findings spoilers(const struct networks *networks, const struct network *network)
{
	struct findings blamed = { 0 };

	if (network->absent)
		blamed = absent_nodes(networks, network);
	else if (network->failed)
		blamed = failed_nodes(networks, network);
	if (blamed.n * 2 > networks->offers.n)
		blamed.n = 0;
	return blamed;
}

static bool is_missed(const struct networks *networks, const struct network *network)
{
	const struct network *best = networks->chosen.at[0];

	if (!network->hardware || network->bit & networks->taken)
		return false;
	/* A subnet that holds most of a routed network is not another network. */
	EACH(other, networks->all)
		if (network->absent && !other->absent && !other->guessed &&
		    network->overlaps & other->bit)
			return false;
	/* Data would have been spread over a second network as fast as the chosen one. */
	int order = networks_compare(networks, network, best);
	return order > 0 ||
	       (!order && !networks->over_rdma && !best->slurm && network->family == best->family);
}

/* A network counts as slow as its slowest link, so one badly trained link costs all nodes. */
static struct findings slow_nodes(const struct networks *networks, const struct network *network)
{
	const struct network *best = networks->chosen.at[0];
	struct findings blamed = { 0 };

	if (networks->over_rdma || network->absent || network->failed || !network->hardware ||
	    !network->speed || network->speed >= best->speed ||
	    network->preference > best->preference || network->bit & networks->taken)
		return blamed;
	for (size_t i = 0; i < networks->offers.n; i++) {
		const struct offered_interface *interface = network->members[i].interface;

		if (interface->speed <= best->speed)
			FIND(&blamed, FINDING_NETWORK_DEGRADED, networks->offers.at[i].node,
			     fmt("%s runs at only %g Gb/s", interface->name,
				 interface->speed / 1000.0));
	}
	if (blamed.n * 2 > networks->offers.n)
		blamed.n = 0;
	return blamed;
}

/* One fact is enough for each node, and one that has lost its rails has been named already. */
static void report_degraded(const struct networks *networks, struct findings *findings)
{
	const char *effect = fmt("using %s instead", networks->chosen.at[0]->label);
	struct index named = { 0 };

	EACH(finding, *findings)
		if (finding->code == FINDING_TCP_FALLBACK && finding->node)
			index_of_text(&named, finding->node);
	EACH(network, networks->all) {
		if (network->further || network->guessed)
			continue;

		struct findings blamed = is_missed(networks, network) ?
						 spoilers(networks, network) :
						 slow_nodes(networks, network);

		/* Of two nodes that share a subnet, either may be at fault. */
		if (!blamed.n && networks->offers.n == 2 && network->failed &&
		    network->subnet.family && is_missed(networks, network))
			FIND(findings, FINDING_NETWORK_DEGRADED, NULL,
			     fmt("TCP connections over %s fail between the two nodes",
				 network->label),
			     effect,
			     "check its links and firewalls, or list it under \"exclude-interfaces\"");
		EACH(finding, blamed) {
			size_t before = named.keys.n;

			if (index_of_text(&named, finding->node) == before)
				FIND(findings, finding->code, finding->node, finding->fact, effect,
				     .devices = finding->devices);
		}
	}
}

static void report_broken_twins(const struct networks *networks, struct findings *findings)
{
	static const char effect[] =
		"NCCL uses IPv6 there, and Gloo is left to choose its own interface";

	EACH(chosen, networks->chosen) {
		struct findings blamed = { 0 };

		if ((*chosen)->twin)
			blamed = spoilers(networks, (*chosen)->twin);
		EACH(finding, blamed)
			FIND(findings, finding->code, finding->node, finding->fact, effect);
		if (!blamed.n && network_needs_family(*chosen))
			FIND(findings, FINDING_NETWORK_DEGRADED, NULL,
			     fmt("IPv4 was not shown to work on the interfaces of %s",
				 (*chosen)->label),
			     effect, "repair or remove their IPv4 addresses");
	}
}

/* Over TCP, one match of a given list that leads nowhere ends the job. */
static void report_further_matches(const struct networks *networks, struct findings *findings)
{
	struct findings blamed = { 0 };
	uint64_t proven = 0;

	EACH(network, networks->all)
		proven |= network->unproven ? 0 : network->bit;
	EACH(offer, networks->offers)
		EACH(interface, offer->interfaces)
			if (interface->further &&
			    nodes_in_subnet(&networks->hosts, address_alone(interface->address)) >
				    1)
				FIND(&blamed, FINDING_VALUE_HARMFUL, offer->node,
				     repeated_address(interface));
	EACH(network, networks->all)
		if (network->further && network->failed && !(network->overlaps & proven))
			findings_append(&blamed, failed_nodes(networks, network));
	EACH(finding, blamed)
		FIND(findings, FINDING_VALUE_HARMFUL, finding->node, finding->fact,
		     "NCCL_SOCKET_IFNAME admits it, so NCCL will hang or fail",
		     "unset it, and snccl chooses");
}

static void report_no_network(const struct networks *networks, struct findings *findings)
{
	static const char effect[] = "NCCL and Gloo are left to choose their own interface";
	struct findings blamed = { 0 };
	bool given = false;

	EACH(offer, networks->offers) {
		given |= offer->interface_overridden;
		if (!offer->interfaces.n)
			FIND(&blamed, FINDING_NO_NETWORK, offer->node,
			     "no interface is admitted and has an address");
	}
	EACH(network, networks->all)
		if (!blamed.n && !network->further && !network->guessed)
			blamed = spoilers(networks, network);
	for (size_t i = 0, explained = blamed.n; i < networks->offers.n && !explained; i++) {
		const struct offer *offer = &networks->offers.at[i];

		if (offer->interface_overridden)
			FIND(&blamed, FINDING_NO_NETWORK, offer->node,
			     fmt("%s does not reach the other nodes", offer->interfaces.at->name));
	}
	if (!blamed.n)
		FIND(&blamed, FINDING_NO_NETWORK, NULL, "no IP network joins all nodes");
	EACH(finding, blamed)
		FIND(findings, FINDING_NO_NETWORK, finding->node, finding->fact,
		     given ? "NCCL_SOCKET_IFNAME allows no other, so NCCL may hang" : effect,
		     given ? "unset it, and snccl chooses" : NULL);
}

/* NCCL binds only its listeners, so what it sends follows the routing table. */
static void report_wrong_exits(const struct networks *networks, struct findings *findings)
{
	const struct network *best = networks->chosen.at[0];
	struct address peers = { 0 };

	for (size_t i = 0; i < networks->offers.n; i++)
		peers = address_cover(peers, address_alone(best->members[i].interface->address));
	for (size_t i = 0; i < networks->offers.n; i++) {
		const struct member *member = &best->members[i];

		if (member->result.wrong_exit)
			FIND(findings, FINDING_ROUTE_MISMATCH, networks->offers.at[i].node,
			     fmt("traffic for %s leaves by %s", member->interface->name,
				 member->result.wrong_exit),
			     "no variable can change that",
			     fmt("as root there: ip route replace %s%s dev %s", address_cidr(peers),
				 best->subnet.family ? "" : " via GATEWAY",
				 member->interface->name));
	}
}

static void report_mtus(const struct networks *networks, struct findings *findings)
{
	const struct network *best = networks->chosen.at[0];
	struct votes mtus = { 0 };

	for (size_t i = 0; i < networks->offers.n; i++)
		PUSH(mtus, (struct vote){ networks->offers.at[i].node,
					  fmt("%d", best->members[i].interface->mtu) });
	report_minority(mtus, fmt("the MTU on %s", best->label), FINDING_MTU_MISMATCH,
			"large messages may be slow or lost", findings);
}

/* A switch with a smaller MTU than the hosts' passes a connection, and drops its data. */
static void report_lost_segments(const struct networks *networks, struct findings *findings)
{
	EACH(network, networks->all) {
		bool chosen = network == networks->chosen.at[0];

		if (!network->small_only || network->failed ||
		    (!chosen && network->bit & networks->taken))
			continue;

		struct findings blamed = failed_nodes(networks, network);
		const char *effect = chosen || network->further ?
					     "NCCL will hang on its first large message" :
					     fmt("using %s instead", networks->chosen.at[0]->label);
		const char *fact =
			fmt("full-size TCP segments are lost on %s, though small ones pass",
			    network->label);
		const char *remedy = "raise the MTU on the switches, or lower it on the nodes";

		if (blamed.n * 2 > networks->offers.n)
			FIND(findings, FINDING_MTU_MISMATCH, NULL, fact, effect, remedy);
		else
			EACH(node, blamed)
				FIND(findings, FINDING_MTU_MISMATCH, node->node, fact, effect,
				     remedy, .devices = node->devices);
	}
}

/* The first node's addresses that some node has tried in vain. */
struct addresses networks_unreachable(const struct networks *networks)
{
	struct addresses addresses = { 0 };
	size_t nodes = networks->offers.n;

	EACH(network, networks->all) {
		bool reached = true;

		for (size_t i = 1; network->failed && !network->guessed && i < nodes; i++) {
			enum trial_peer first = i + 1 < nodes ? PEER_FIRST : PEER_NEXT;

			reached &= network->members[i].result.attempt[first] == ATTEMPT_OK;
		}
		if (!reached)
			PUSH(addresses, network->members[0].interface->address);
	}
	return addresses;
}

void networks_report(const struct networks *networks, struct findings *findings)
{
	if (!networks->chosen.n) {
		report_no_network(networks, findings);
		return;
	}
	report_degraded(networks, findings);
	report_broken_twins(networks, findings);
	report_lost_segments(networks, findings);
	if (networks->over_tcp)
		report_further_matches(networks, findings);
	if (networks->chosen.at[0]->wrong_exit)
		report_wrong_exits(networks, findings);
	if (!networks->over_rdma)
		report_mtus(networks, findings);
}
