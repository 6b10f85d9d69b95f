// SPDX-License-Identifier: GPL-2.0-or-later
/* A step on a made-up cluster: its nodes answer the agreement as agents would. */
#include <string.h>

#include "tests/unit/cluster.h"
#include "tests/unit/policy_help.h"

/* The longest prefix wins, then the first in kernel order. With "only", through that interface. */
static const char *exit_to(const struct host *host, struct address to, const char *only)
{
	const char *exit = NULL;
	int longest = -1;

	EACH(interface, host->inventory.interfaces)
		EACH(address, interface->addresses)
			if (address_within(to, *address) && address->prefix > longest &&
			    (!only || text_equal(only, interface->name))) {
				longest = address->prefix;
				exit = interface->name;
			}
	EACH(route, host->routes)
		if (address_within(to, route->to) && route->to.prefix > longest &&
		    (!only || text_equal(only, route->interface))) {
			longest = route->to.prefix;
			exit = route->interface;
		}
	return exit;
}

static const struct interface *holder_of(const struct host *host, struct address address)
{
	EACH(interface, host->inventory.interfaces)
		EACH(own, interface->addresses)
			if (address_same_host(*own, address))
				return interface;
	return NULL;
}

/* A trial's port is its host's number. Only hardware has a wire, and a drop takes a timeout. */
static enum attempt attempt(const struct host *from, const struct trial *trial,
			    enum trial_peer peer)
{
	const struct host *to = N(trial->port[peer]);
	const struct interface *entry = holder_of(to, trial->address[peer]);
	const char *exit = exit_to(from, trial->address[peer], NULL);

	if (!exit || !entry->hardware || strings_have(from->walled, exit) ||
	    strings_have(to->walled, entry->name) || strings_have(to->deaf, entry->name))
		return ATTEMPT_PENDING;
	return trial->full_size && (strings_have(from->narrow, exit) ||
				    strings_have(to->narrow, entry->name)) ?
		       ATTEMPT_SMALL_ONLY :
		       ATTEMPT_OK;
}

static struct trial_result try_network(const struct host *host, const struct trial *trial)
{
	struct trial_result result = { trial->network,
				       { ATTEMPT_OK, ATTEMPT_OK },
				       .full_size = trial->full_size };

	for (enum trial_peer peer = 0; peer < TRIAL_PEERS; peer++) {
		if (!trial->address[peer].family)
			continue;

		const char *exit = exit_to(host, trial->address[peer], NULL);
		result.attempt[peer] = attempt(host, trial, peer);
		if (exit && !text_equal(exit, trial->interface))
			result.wrong_exit = exit;
	}
	return result;
}

static uint64_t reachable(const struct host *host, const struct gid *gid, struct addresses targets)
{
	uint64_t bits = 0;

	for (size_t i = 0; i < targets.n; i++)
		if (exit_to(host, targets.at[i], gid->interface) &&
		    targets.at[i].family == gid->address.family)
			bits |= (uint64_t)1 << i;
	return bits;
}

static void ask(const struct offer *offer, struct question question, struct answer *answer)
{
	struct host *host = N(offer->trial_port);

	answer->handshake = shake_hands(host, offer, &question.handshake);
	answer->routes.n = 0;
	EACH(offered, offer->ports) {
		const struct port *port =
			inventory_port(&host->inventory, offered->device, offered->number);

		EACH(gid, offered->gids)
			PUSH(answer->routes,
			     reachable(host, port_gid(port, gid->index), question.route_targets));
	}
	EACH(trial, question.trials)
		PUSH(answer->trials, try_network(host, trial));
}

static bool time_out(struct answer *answer)
{
	bool some = false;

	EACH(result, answer->trials)
		for (enum trial_peer peer = 0; peer < TRIAL_PEERS; peer++)
			if (result->attempt[peer] == ATTEMPT_PENDING) {
				result->attempt[peer] = ATTEMPT_FAILED;
				some = true;
			}
	return some;
}

/* Timeouts come one node at a time, and the agreement need not wait for them all. */
static struct decision agree(struct offers offers, struct step *step)
{
	struct agreement *agreement = agreement_open(offers);
	struct answer *answers = NEW_N(struct answer, offers.n);
	size_t late = 0;

	for (enum agreement_state state;
	     (state = agreement_advance(agreement)) != AGREEMENT_DONE;) {
		if (state == AGREEMENT_ASKS) {
			step->rounds++;
			late = 0;
			for (size_t i = 0; i < offers.n; i++) {
				ask(&offers.at[i], agreement_question(agreement, i), &answers[i]);
				agreement_answer(agreement, i, &answers[i]);
			}
			continue;
		}
		step->waited = true;
		while (late < offers.n && !time_out(&answers[late]))
			late++;
		ck_assert_msg(late < offers.n, "the agreement waits for nothing");
		agreement_answer(agreement, late, &answers[late]);
	}
	return agreement_close(agreement);
}

static struct node node_of(const struct site *site, const struct host *host)
{
	struct policy *policy = NEW(struct policy);
	struct node node = { host->inventory.node,	    policy,
			     host->user_settings,	    .inventory = &host->inventory,
			     .alone = cluster.hosts.n == 1, .memlock = host->inventory.memlock };

	*policy = resolve_site(
		site, (struct policy_query){ node.name, cluster.partition, cluster.default_profile,
					     cluster.profile, .one_node_job = node.alone });
	node.facts.value[FACT_NODE] = node.name;
	node.master_host = host->master_host;
	if (node.master_host)
		node.master_address = test_address(node.master_host);
	return node;
}

static struct offer offer_of(const struct node *node, const struct host *host)
{
	uint64_t gpus = host->step_gpus & (((uint64_t)1 << host->inventory.gpus.n) - 1);
	struct offer offer = offer_make(&(struct offer_input){
		node->inventory, node->policy, node_overrides(node), __builtin_popcountll(gpus),
		gpus, host->slurm_address, .handshake = cluster.handshake });

	offer.trial_port = host->number;
	offer.net_plugins = host->net_plugins;
	return offer;
}

const char *said_by(struct plan plan)
{
	struct messages messages = findings_fold(plan.findings);
	struct strings lines = { 0 };

	EACH(message, messages)
		PUSH(lines, message->text);
	return strings_join(lines, "\n");
}

struct step launch(void)
{
	const struct site *site = site_of(cluster.config ? cluster.config : "");
	struct step step = { .nodes = NEW_N(struct node, cluster.hosts.n) };
	struct offers offers = { 0 };

	for (size_t i = 0; i < cluster.hosts.n; i++) {
		step.nodes[i] = node_of(site, &cluster.hosts.at[i]);
		PUSH(offers, offer_of(&step.nodes[i], &cluster.hosts.at[i]));
	}

	struct decision decision = agree(offers, &step);
	step.plan =
		plan_from(step.nodes, offers.n, step.nodes->policy->opted_out ? NULL : &decision);
	step.said = said_by(step.plan);
	return step;
}

const char *value_on(struct step step, int number, const char *name)
{
	struct strings values = { 0 };

	for (size_t i = 0; i < step.plan.reviews.n; i++) {
		const struct variable *variable = variable_named(step.plan.variables[i], name);
		const char *value = variable ? variable_whole(variable) : "";

		if (!number || (size_t)number == i + 1)
			strings_add_once(&values, *value ? value : "unset");
	}
	return strings_join(values, " | ");
}

const char *ports_on(struct step step, int number)
{
	static const char *const noise[] = { "=", "mlx5_", ":1" };
	char *list = text_copy(value_on(step, number, "NCCL_IB_HCA"));

	for (size_t i = 0; i < COUNT(noise); i++)
		for (char *at; (at = strstr(list, noise[i]));)
			memmove(at, at + strlen(noise[i]), strlen(at + strlen(noise[i])) + 1);
	return list;
}
