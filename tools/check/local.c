// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/check/local.h"

#include <string.h>
#include <unistd.h>

#include "agent/user_settings.h"
#include "env/plan.h"
#include "probe/probe.h"

static bool chosen(const struct choice *choice, const struct offered_port *port)
{
	EACH(each, choice->ports)
		if (each->number == port->number && text_equal(each->device, port->device))
			return true;
	return false;
}

/* The functions of one card differ only after the dot. */
static bool card_works(const struct offer *offer, const struct offered_port *port)
{
	EACH(other, offer->ports)
		if (other->fault == FAULT_NONE &&
		    strncmp(other->pci, port->pci, strcspn(port->pci, ".") + 1) == 0)
			return true;
	return false;
}

/* Without peers to compare with, a spare port must not get a healthy node drained. */
static bool needs_link(const struct node *node, const struct offer *offer,
		       const struct offered_port *port)
{
	return node->policy->hcas.n || offer->ports_given ||
	       (port->beside_step_gpu && !card_works(offer, port));
}

/* The agreement keeps quiet about one node, which needs no network. A larger job would not. */
static void judge_demands(const struct node *node, const struct offer *offer,
			  const struct choice *choice, struct checkup *checkup)
{
	const struct policy *policy = node->policy;

	EACH(port, offer->ports)
		if (port->fault == FAULT_BELOW_MIN_RATE || port->fault == FAULT_NO_PKEY)
			REMARK(checkup, finding_kinds[FINDING_RAIL_DROPPED].name, GRAVITY_PROBLEM,
			       one_string(node->name),
			       fmt("%s %s", port_name(port->device, port->number),
				   port->fault == FAULT_NO_PKEY ? "lacks the policy's pkey" :
								  "is below min-rate"));
	if (choice->ports.n < (size_t)policy->min_rails)
		REMARK(checkup, finding_kinds[FINDING_TOO_FEW_RAILS].name, GRAVITY_PROBLEM,
		       one_string(node->name),
		       fmt("%zu rails work, and min-rails is %d", choice->ports.n,
			   policy->min_rails));
	else if (!choice->ports.n && offer->fabric != FABRIC_AUTO)
		REMARK(checkup, finding_kinds[FINDING_FABRIC_MISSING].name, GRAVITY_PROBLEM,
		       one_string(node->name), "no rail of the profile's fabric works");
}

static void find_rails(const struct node *node, const struct choice *choice,
		       struct host_query *query, struct checkup *checkup)
{
	struct offer offer = offer_make(&(struct offer_input){
		node->inventory, node->policy, node_given(node), .gpu_indexes = UINT64_MAX });
	struct strings spare = { 0 };

	if (offer.fabric == FABRIC_TCP || offer.fabric == FABRIC_EXTERNAL)
		return;
	judge_demands(node, &offer, choice, checkup);
	EACH(port, offer.ports) {
		if (port->fault == FAULT_DOWN && !needs_link(node, &offer, port))
			PUSH(spare, port_name(port->device, port->number));
		else if (port->fault != FAULT_NONE || port->beside_step_gpu || chosen(choice, port))
			PUSH(query->ports,
			     inventory_port(node->inventory, port->device, port->number));
	}
	if (spare.n)
		REMARK(checkup, "port-state", GRAVITY_UNKNOWN, one_string(node->name),
		       fmt("%s: down, and perhaps never cabled", strings_join(spare, ", ")),
		       "the policy's hcas or exclude-hcas can say");
}

static struct host_query decide(const struct node *node, struct checkup *checkup)
{
	struct plan plan = plan_make(node, 1);
	struct messages messages = findings_fold(plan.findings);
	const char *class = variable_value(plan.variables[0], "NCCL_IB_TC");
	const struct variable *path = variable_named(plan.variables[0], "LD_LIBRARY_PATH");
	struct host_query query = {
		.inventory = node->inventory,
		.traffic_class = class ? (int)strtol(class, NULL, 0) : NO_CLASS,
		.library_path = path ? variable_whole(path) : getenv("LD_LIBRARY_PATH"),
	};

	EACH(message, messages)
		checkup_take_finding(checkup, message->text);
	find_rails(node, &plan.decision.choices[0], &query, checkup);
	return query;
}

void local_check(const char *name, const struct policy *policy, struct checkup *checkup)
{
	struct inventory inventory = probe_node(name);
	struct node node = {
		.name = name,
		.policy = policy,
		.outside = outside_settings(policy, (const char *const *)environ),
		.inventory = &inventory,
		.memlock = MEMLOCK_UNLIMITED, /* the host checks judge that */
	};
	struct host_query query = decide(&node, checkup);
	struct participant self = { .name = name, .hello.checks = host_check_all(&query) };

	self.hello.usage.traffic_class = query.traffic_class == NO_CLASS ? 0 : query.traffic_class;
	PUSH(checkup->members, self);
	checkup_judge_hosts(checkup);
}
