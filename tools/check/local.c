// SPDX-License-Identifier: GPL-2.0-or-later
/* Checks this node alone. */
#include <unistd.h>

#include "decide/rails/rails.h"
#include "probe/software.h"
#include "tools/check/check.h"
#include "tools/plan/plan.h"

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

/* A node's ports under one policy. */
struct node_rails {
	struct local *local;
	const struct offer *offer;
	struct node_roles roles; /* without those that the policy or a list leaves out */
	size_t certain;		 /* the rails that have a link, or are known to have had one */
	uint64_t served;	 /* the GPUs that have a rail on their PCI switch */
};

static const char *name_of(const struct port_fate *fate)
{
	return port_name(fate->port->device, fate->port->number);
}

static bool fails_policy(const struct port_fate *fate)
{
	return fate->port->fault == FAULT_BELOW_MIN_RATE || fate->port->fault == FAULT_NO_PKEY;
}

/* The host checks pass such a port, as its link is up and it has link-local GIDs. */
static bool lost_its_address(const struct local *local, const struct port_fate *fate)
{
	return fate->port->link_layer == LINK_ROCE && !fate->port->fault && !fate->port->gids.n &&
	       !fate->used && strings_have(local->known_rails, name_of(fate));
}

/* A port that was never cabled has no address and has lost no link. */
static bool is_certain(const struct node_rails *rails, const struct port_fate *fate)
{
	const struct offered_port *port = fate->port;

	if (fate->role == ROLE_COMPUTE && (port->fault != FAULT_DOWN || port->was_cabled))
		return true;
	return fate->used ||
	       (port->fault && (rails->offer->ports_named ||
				strings_have(rails->local->known_rails, name_of(fate))));
}

/*
 * Without peers to compare with, a port that is out is a rail if the others are not a full set.
 * Some sites cable only every second GPU's card, so a place beside a GPU drains no node by itself.
 */
static bool is_rail(const struct node_rails *rails, const struct port_fate *fate)
{
	const struct host_query *query = &rails->local->query;
	uint64_t gpus = gpus_within(fate->port, DISTANCE_SWITCHES);
	size_t all_gpus = query->inventory->gpus.n;
	/* With no rail left, only a card for every GPU shows that the node was built for them. */
	bool too_few = rails->certain ? !divides_evenly(rails->certain, all_gpus) :
					gpus && all_gpus > 2 && rails->roles.ports.n >= all_gpus;

	if (is_certain(rails, fate))
		return true;
	if (fails_policy(fate))
		return gpus & ~rails->served || (too_few && !rails->served);
	if (fate->role == ROLE_COMPUTE && too_few)
		return true;
	return !query->for_all_jobs &&
	       (rails->offer->ports_overridden || (fate->role == ROLE_COMPUTE && gpus));
}

static void drop_rail(struct local *local, const struct port_fate *fate, const char *why)
{
	FIND(&local->findings, FINDING_RAIL_DROPPED, local->query.inventory->node,
	     fmt("%s %s", name_of(fate), why), .severity = SEVERITY_ERROR,
	     .devices = one_string(name_of(fate)));
}

static void add_rail(struct local *local, const struct port_fate *fate)
{
	const struct inventory *inventory = local->query.inventory;
	const struct port *port = inventory_port(inventory, fate->port->device, fate->port->number);

	if (fails_policy(fate))
		drop_rail(local, fate,
			  fate->port->fault == FAULT_NO_PKEY ? "lacks the policy's pkey" :
							       "is below min-rate");
	EACH(each, local->query.ports)
		if (*each == port)
			return;
	PUSH(local->query.ports, port);
}

/* The agreement keeps quiet about one node, which needs no network. A larger job would not. */
static void judge_count(struct local *local, const struct offer *offer, size_t working)
{
	if (working < (size_t)offer->min_rails)
		FIND(&local->findings, FINDING_TOO_FEW_RAILS, local->query.inventory->node,
		     fmt("%zu rails work, and min-rails is %d", working, offer->min_rails),
		     .severity = SEVERITY_ERROR);
	else if (!working && offer->fabric != FABRIC_AUTO)
		FIND(&local->findings, FINDING_FABRIC_MISSING, local->query.inventory->node,
		     "no rail of the profile's fabric works", .severity = SEVERITY_ERROR);
}

static void find_rails(struct local *local, const struct node *node)
{
	struct offer offer = offer_make(&(struct offer_input){
		node->inventory, node->policy, node_overrides(node), .gpu_indexes = UINT64_MAX });
	size_t working = 0;

	if (offer.fabric == FABRIC_TCP || offer.fabric == FABRIC_EXTERNAL)
		return;

	struct node_rails rails = { local, &offer, .roles = roles_alone(&offer) };
	KEEP(fate, rails.roles.ports,
	     offer.ports_overridden ? fate->port->listed :
				      fate->role != ROLE_EXCLUDED && fate->role != ROLE_MANAGEMENT);
	EACH(fate, rails.roles.ports)
		if (is_certain(&rails, fate)) {
			rails.certain++;
			rails.served |= gpus_within(fate->port, DISTANCE_SWITCHES);
		}
	EACH(fate, rails.roles.ports) {
		enum port_fault fault = fate->port->fault;
		/* That a device does not serve this process says little about a job. */
		bool unknown =
			fault == FAULT_HUNG || fault == FAULT_DENIED || fault == FAULT_NO_PROVIDER;

		if (lost_its_address(local, fate)) {
			drop_rail(local, fate, "has lost its IP address");
		} else if (is_rail(&rails, fate)) {
			add_rail(local, fate);
			working += !fault || (unknown && local->query.for_all_jobs);
		} else if (fault == FAULT_DOWN &&
			   (!rails.served || gpus_within(fate->port, DISTANCE_SWITCHES))) {
			strings_add_once(&local->spare, name_of(fate));
		}
	}
	judge_count(local, &offer, working);
	findings_append(&local->findings, roles_short_alone(&offer));
}

struct findings local_add_rails(struct local *local, const struct policy *policy,
				const char *const *environment)
{
	struct host_query *query = &local->query;
	struct node node = {
		.name = query->inventory->node,
		.policy = policy,
		.user_settings = user_settings_read(policy, environment),
		.inventory = query->inventory,
		.memlock = MEMLOCK_UNLIMITED, /* the host checks judge that */
	};

	KEEP(setting, node.user_settings, !query->for_all_jobs || !layer_is_user(setting->layer));

	struct plan plan = plan_make(&node, 1);
	const char *class = variable_value(plan.variables[0], "NCCL_IB_TC");
	const struct variable *path = variable_named(plan.variables[0], "LD_LIBRARY_PATH");

	if (!query->ports.n) {
		query->traffic_class = class ? (int)strtol(class, NULL, 0) : NO_CLASS;
		query->service_level = variable_number(plan.variables[0], "NCCL_IB_SL", 0) & 0xf;
		query->library_path = path ? variable_whole(path) :
					     environment_get(environment, "LD_LIBRARY_PATH");
	}
	find_rails(local, &node);
	return plan.findings;
}

void local_judge(struct local *local, struct check_result *result)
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
 * class and service level stay, as they say what the card's priorities should be.
 */
static void undo_exports(void)
{
	const char *record = getenv(RECORD_VARIABLE);
	struct record_entry entry;

	while (record && record_next(&record, &entry))
		if (!record_undo(&entry, getenv(entry.name)) &&
		    !text_equal(entry.name, "NCCL_IB_TC") && !text_equal(entry.name, "NCCL_IB_SL"))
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
