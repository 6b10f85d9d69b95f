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

static void review_graph(const struct subject *subject)
{
	const struct node *node = subject->node;
	const char *gpus = node->facts.value[FACT_GPUS];

	if (gpus && node->graph_gpus > strtol(gpus, NULL, 10) &&
	    variable_value(subject->variables, "NCCL_GRAPH_FILE"))
		FIND(subject->findings, FINDING_GRAPH_MISMATCH, node->name,
		     fmt("%s is for %d GPUs a node, and the step has %s",
			 cited(subject, "NCCL_GRAPH_FILE"), node->graph_gpus, gpus),
		     "NCCL will fail to start");
}

/* NULL if it has none. A host's name is not looked up, as that could hold up the launch. */
static const char *comm_id_fault(const struct subject *subject)
{
	const struct interface *bootstrap = subject->usage.bootstrap.interface;
	struct address root;

	if (!nccl_comm_id_address(variable_value(subject->variables, "NCCL_COMM_ID"), &root))
		return NULL;
	if (!bootstrap && !subject->node->inventory->interfaces_left_out)
		return "is in the subnet of no interface";
	if (bootstrap && !subject->node->alone && text_equal(bootstrap->name, "lo"))
		return "leads each node to itself";
	return NULL;
}

/* As when "hostname -I" gives a container bridge's address first, which every node has. */
static bool leads_to_itself(const struct node *node, const struct choice *choice)
{
	bool held = false;

	EACH(interface, node->inventory->interfaces)
		EACH(address, interface->addresses) {
			if (address_same_host(*address, choice->master))
				return false;
			held |= address_same_host(*address, node->master_address) &&
				!interface->hardware &&
				!strings_have(choice->interfaces, interface->name);
		}
	return held && choice->master.family;
}

/* A loopback address is right for tasks that meet only within each node. */
static void review_master(const struct node *node, const struct choice *choice, const char *settled,
			  struct findings *findings)
{
	const char *fault = NULL;

	if (!address_routable(node->master_address) ||
	    (settled && !text_equal(settled, node->master_host)))
		return;
	EACH(address, choice->unreachable)
		if (address_same_host(*address, node->master_address))
			fault = "to which TCP connections have just failed";
	if (leads_to_itself(node, choice))
		fault = "a virtual interface that other nodes have too";

	const char *host = address_host(node->master_address);
	if (fault)
		FIND(findings, FINDING_MASTER_UNREACHABLE, NULL,
		     fmt("MASTER_ADDR%s is %s, %s",
			 text_equal(host, node->master_host) ? "" : fmt("=%s", node->master_host),
			 host, fault),
		     "PyTorch's ranks will wait for each other in vain",
		     choice->master.family ?
			     fmt("set it to %s, or unset it and say --nccl-profile=torch",
				 address_host(choice->master)) :
			     NULL);
}

/* Settings that are well formed, and may suit another step, but cannot work with this one. */
static void review_step(const struct subject *subject)
{
	const struct node *node = subject->node;
	const char *fault = comm_id_fault(subject);

	if (fault)
		FIND(subject->findings, FINDING_COMM_ID_UNREACHABLE, node->name,
		     fmt("%s %s", cited(subject, "NCCL_COMM_ID"), fault),
		     "NCCL will fail to start, whatever NCCL_SOCKET_IFNAME says");
	if (!subject->choice || node->alone)
		return;
	review_master(node, subject->choice, variable_value(subject->variables, "MASTER_ADDR"),
		      subject->findings);
	/* libfabric then finds no provider, and NCCL goes on without its plugin, and silently. */
	if (node->policy->fabric == FABRIC_EXTERNAL && !*node->inventory->external_fabric &&
	    text_equal(variable_value(subject->variables, "FI_PROVIDER"), "efa"))
		FIND(subject->findings, FINDING_VALUE_HARMFUL, node->name,
		     fmt("%s finds no EFA adapter", cited(subject, "FI_PROVIDER")),
		     "NCCL is left to choose, and may use TCP",
		     "choose the profile of this cluster's fabric, or \"auto\"");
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
