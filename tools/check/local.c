// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/check/local.h"

#include <string.h>
#include <unistd.h>

#include "agent/user_settings.h"
#include "decide/rails/ports.h"
#include "decide/roles.h"
#include "env/plan.h"
#include "handoff/record.h"
#include "model/pci.h"
#include "probe/probe.h"

bool local_policy(const struct site *site, struct policy_query query, struct policy *policy,
		  const char **error)
{
	if (site_resolve(site, &query, policy, error) != POLICY_OK)
		return false;
	if (policy->opted_out && !query.named_profiles) {
		query.named_profiles = "auto";
		return site_resolve(site, &query, policy, error) == POLICY_OK;
	}
	return !policy->opted_out || failure(error, "profile \"none\" chooses no rails to check");
}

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
	       (gpus_within(port, DISTANCE_SWITCHES) && !card_works(offer, port));
}

/* The agreement keeps quiet about one node, which needs no network. A larger job would not. */
static void judge_demands(struct local *local, const struct node *node, const struct offer *offer,
			  const struct choice *choice)
{
	const struct policy *policy = node->policy;
	size_t rails = choice->ports.n;

	EACH(port, offer->ports) {
		const char *name = port_name(port->device, port->number);

		if (offer->ports_given ? !port->listed : port->exclusion)
			continue;
		if (port->fault == FAULT_BELOW_MIN_RATE || port->fault == FAULT_NO_PKEY)
			FIND(&local->findings, FINDING_RAIL_DROPPED, node->name,
			     fmt("%s %s", name,
				 port->fault == FAULT_NO_PKEY ? "lacks the policy's pkey" :
								"is below min-rate"),
			     .severity = SEVERITY_ERROR, .devices = one_string(name));
		/* Whether these work for a job is unknown, or the host checks' to say. */
		rails += local->query.for_all_jobs &&
			 (port->fault == FAULT_HUNG || port->fault == FAULT_DENIED ||
			  port->fault == FAULT_NO_PROVIDER);
	}
	if (rails < (size_t)policy->min_rails)
		FIND(&local->findings, FINDING_TOO_FEW_RAILS, node->name,
		     fmt("%zu rails work, and min-rails is %d", rails, policy->min_rails),
		     .severity = SEVERITY_ERROR);
	else if (!rails && offer->fabric != FABRIC_AUTO)
		FIND(&local->findings, FINDING_FABRIC_MISSING, node->name,
		     "no rail of the profile's fabric works", .severity = SEVERITY_ERROR);
}

static void add_rail(struct host_query *query, const struct port *port)
{
	EACH(each, query->ports)
		if (*each == port)
			return;
	PUSH(query->ports, port);
}

static void find_rails(struct local *local, const struct node *node, const struct choice *choice)
{
	struct offer offer = offer_make(&(struct offer_input){
		node->inventory, node->policy, node_given(node), .gpu_indexes = UINT64_MAX });

	if (offer.fabric == FABRIC_TCP || offer.fabric == FABRIC_EXTERNAL)
		return;
	judge_demands(local, node, &offer, choice);
	struct node_roles roles = roles_alone(&offer);
	EACH(fate, roles.ports) {
		const struct offered_port *port = fate->port;
		const char *name = port_name(port->device, port->number);

		if (fate->role == ROLE_EXCLUDED || fate->role == ROLE_MANAGEMENT)
			continue;
		if (port->fault == FAULT_DOWN && !needs_link(node, &offer, port) &&
		    !strings_have(local->cabled, name))
			strings_add_once(&local->spare, name);
		else if (fate->role == ROLE_COMPUTE || chosen(choice, port))
			add_rail(&local->query,
				 inventory_port(node->inventory, port->device, port->number));
	}
}

struct findings local_add_rails(struct local *local, const struct policy *policy,
				const char *const *environment)
{
	struct host_query *query = &local->query;
	struct node node = {
		.name = query->inventory->node,
		.policy = policy,
		.outside = outside_settings(policy, environment),
		.inventory = query->inventory,
		.memlock = MEMLOCK_UNLIMITED, /* the host checks judge that */
	};

	KEEP(setting, node.outside, !query->for_all_jobs || !layer_is_user(setting->layer));

	struct plan plan = plan_make(&node, 1);
	const char *class = variable_value(plan.variables[0], "NCCL_IB_TC");
	const struct variable *path = variable_named(plan.variables[0], "LD_LIBRARY_PATH");

	if (!query->ports.n) {
		query->traffic_class = class ? (int)strtol(class, NULL, 0) : NO_CLASS;
		query->library_path = path ? variable_whole(path) :
					     environment_get(environment, "LD_LIBRARY_PATH");
	}
	find_rails(local, &node, &plan.decision.choices[0]);
	return plan.findings;
}

void local_judge(const struct local *local, struct check_result *result)
{
	struct check_peer self = { local->query.inventory->node,
				   .hello.checks = host_check_all(&local->query) };
	struct strings spare = local->spare;

	if (local->query.traffic_class != NO_CLASS)
		self.hello.usage.traffic_class = local->query.traffic_class;
	PUSH(result->peers, self);
	check_judge_hosts(result);
	findings_append(&result->findings, local->findings);
	if (spare.n)
		FIND(&result->findings, FINDING_PORT_STATE, self.name,
		     fmt("%s: down, and perhaps never cabled", strings_join(spare, ", ")), NULL,
		     "the policy's hcas or exclude-hcas can say", SEVERITY_UNKNOWN, spare);
}

/*
 * Inside a job, snccl's own exports have left out the very ports that are down. Only the job's
 * class stays, as it says what the card's priorities should be.
 */
static void undo_exports(void)
{
	const char *record = getenv(RECORD_VARIABLE);
	struct record_entry entry;

	while (record && record_next(&record, &entry))
		if (!record_undo(&entry, getenv(entry.name)) &&
		    !text_equal(entry.name, "NCCL_IB_TC"))
			unsetenv(entry.name);
}

void local_check(const char *name, const struct policy *policy, struct check_result *result)
{
	struct inventory inventory = probe_node(name);
	struct local local = { .query.inventory = &inventory };

	undo_exports();
	check_judge_launch(result, local_add_rails(&local, policy, (const char *const *)environ));
	local_judge(&local, result);
}
