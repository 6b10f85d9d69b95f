// SPDX-License-Identifier: GPL-2.0-or-later
/* Says which nodes cost the step its rails, and why. */
#include <sys/param.h>

#include "decide/rails/rails.h"

static const char *const fault_words[][2] = {
	[FAULT_DOWN] = { "is down", "are down" },
	[FAULT_INIT] = { "waits for the subnet manager", "wait for the subnet manager" },
	[FAULT_DENIED] = { "does not open for this user", "do not open for this user" },
	[FAULT_NO_PROVIDER] = { "has no verbs provider", "have no verbs provider" },
	[FAULT_HUNG] = { "does not answer", "do not answer" },
	[FAULT_BELOW_MIN_RATE] = { "is below min-rate, at", "are below min-rate, at" },
	[FAULT_NO_PKEY] = { "lacks the policy's pkey", "lack the policy's pkey" },
	[FAULT_SLOW] = { "runs at only", "run at only" },
	[FAULT_NO_ADDRESS] = { "has no usable IP address", "have no usable IP address" },
	[FAULT_NO_ROUTE] = { "has no route to the other nodes' ports",
			     "have no route to the other nodes' ports" },
};

/* Leaving out every node is no remedy. */
static const char *const remedies_for_all[COUNT(fault_words)] = {
	[FAULT_DOWN] = "have the ports repaired",
	[FAULT_INIT] = "have the subnet manager started",
	[FAULT_DENIED] = "have /dev/infiniband/uverbs* opened to all users",
	[FAULT_NO_PROVIDER] = "have ibverbs-providers, or the maker's provider, installed",
	[FAULT_BELOW_MIN_RATE] = "have the links checked, or min-rate lowered",
	[FAULT_NO_PKEY] = "check the policy's pkey and the subnet manager's partitions",
	[FAULT_NO_ADDRESS] = "check the ports' addresses with \"snccl show\"",
	[FAULT_NO_ROUTE] = "check the ports' addresses and routes, or name the rails with \"hcas\"",
};

static const char *const duplicate_words[] = { "has the same IP address as another node",
					       "have the same IP addresses as another node" };

static const char *name_of(const struct offered_port *port)
{
	return port_short_name(port->device, port->number);
}

struct rail_health {
	size_t working;
	size_t unlinked;
	size_t unrouted;
	const struct offered_port *example;
};

static struct rail_health *survey_health(const struct rail_table *rails)
{
	struct rail_health *health = NEW_N(struct rail_health, rails->rail_count);

	EACH(node, rails->nodes)
		EACH(port, node->ports) {
			struct rail_health *rail = &health[port->rail];

			rail->working += port_works(port);
			rail->unlinked += port->fault == FAULT_DOWN || port->fault == FAULT_INIT ||
					  port->fault == FAULT_BELOW_MIN_RATE;
			rail->unrouted += port->fault == FAULT_NO_ROUTE;
			if ((port_works(port) || port->fault == FAULT_NO_ROUTE) && !rail->example)
				rail->example = port->offered;
		}
	return health;
}

/* A port that is down on every node is not news, nor is one whose only match has a fault. */
static bool is_news(const struct rail_table *rails, const struct rail_health *health,
		    const struct rail_port *port)
{
	const struct rail_health *rail = &health[port->rail];

	if (rail->working)
		return true;
	if (port->fault == FAULT_NO_ROUTE)
		return rail->unrouted == rails->nodes.n;
	return rail->unlinked < rails->nodes.n;
}

/* With no health given, every fault counts. */
static struct strings faults_of(const struct rail_table *rails, const struct rail_health *health,
				const struct rail_node *node)
{
	struct strings facts = { 0 };

	for (size_t fault = FAULT_DOWN; fault < COUNT(fault_words); fault++) {
		struct strings names = { 0 };
		bool duplicates = true;
		int rate = 0;

		EACH(port, node->ports)
			if (port->fault == fault && (!health || is_news(rails, health, port))) {
				PUSH(names, name_of(port->offered));
				rate = MAX(rate, port->offered->rate);
				duplicates &= port->duplicate;
			}
		if (!names.n)
			continue;

		bool slow = fault == FAULT_SLOW || fault == FAULT_BELOW_MIN_RATE;
		const char *const *words = duplicates ? duplicate_words : fault_words[fault];
		PUSH(facts, fmt("%s %s%s", strings_join(names, ","), words[names.n > 1],
				slow ? fmt(" %d Gb/s", rate) : ""));
	}
	return facts;
}

static const char *only_ports(const struct rail_node *node)
{
	return fmt("the hardware has only %s", text_counted(node->ports.n, "rail port"));
}

/* The ports that other nodes have and this one does not, even broken. */
static const char *missing_ports(const struct rail_table *rails, const struct rail_health *health,
				 const struct rail_node *node, size_t most)
{
	struct strings names = { 0 };

	if (!rails->isolated && node->ports.n >= most)
		return NULL;
	if (rails->matched_by == MATCHED_BY_PCI_ORDER)
		return node->ports.n < most ? only_ports(node) : NULL;
	for (int rail = 0; rail < rails->rail_count; rail++)
		if (health[rail].example && !port_on_rail(node, rail))
			PUSH(names, name_of(health[rail].example));
	if (!names.n)
		return NULL;
	return fmt("no port %smatches other nodes' %s",
		   node->offer->ports_off_network ? "within rdma-network " : "",
		   strings_join(names, ","));
}

static bool all_filtered(const struct rail_table *rails)
{
	EACH(node, rails->nodes)
		if (!node->offer->ports_filtered)
			return false;
	return true;
}

static size_t most_rails(const struct rail_table *rails, const struct rail_health *health)
{
	size_t most = 0;

	EACH(node, rails->nodes) {
		size_t own = 0;

		EACH(port, node->ports)
			own += health[port->rail].unlinked < rails->nodes.n;
		most = MAX(most, own);
	}
	return most;
}

/*
 * A node without faults shows how many rails are all there is. A dead port on a node that has as
 * many is a spare, which the match with another model took for a rail. Returns 0 if none shows it.
 */
static size_t full_count(const struct rail_table *rails)
{
	size_t full = 0;
	size_t most = 0;

	EACH(node, rails->nodes) {
		most = MAX(most, working_ports(node));
		if (working_ports(node) == node->ports.n)
			full = MAX(full, node->ports.n);
	}
	return full == most && !rails->isolated ? full : 0;
}

static void blame(const struct rail_node *node, struct strings facts, struct finding as,
		  struct findings *findings)
{
	as.node = node->offer->node;
	as.fact = strings_join(facts, " and ");
	if (facts.n)
		PUSH(*findings, as);
}

/* If the findings from that one on name every node, they get the commonest fault's remedy. */
static void remedy_for_all(const struct rail_table *rails, size_t from, struct findings *findings)
{
	size_t counts[COUNT(fault_words)] = { 0 };
	enum port_fault commonest = FAULT_NONE;

	if (findings->n - from < rails->nodes.n || findings->at[from].code == FINDING_RAILS_UNEQUAL)
		return;
	EACH(node, rails->nodes)
		EACH(port, node->ports)
			if (!port_works(port) && ++counts[port->fault] > counts[commonest])
				commonest = port->fault;
	for (struct finding *finding = findings->at + from; finding <= LAST(*findings); finding++)
		finding->remedy = remedies_for_all[commonest] ? remedies_for_all[commonest] :
								finding_kinds[finding->code].remedy;
}

/* A given list stays as it is, so NCCL also uses the ports that the rules left out. */
static void report_unwanted_ports(const struct rail_node *node, struct findings *findings)
{
	struct strings names = { 0 };

	EACH(offered, node->offer->ports) {
		bool kept = false;

		EACH(port, node->ports)
			kept |= port->offered == offered && port->kept;
		if (offered->fault == FAULT_NONE && !kept)
			PUSH(names, name_of(offered));
	}
	if (names.n)
		FIND(findings, FINDING_RAILS_UNEQUAL, node->offer->node,
		     fmt("NCCL_IB_HCA admits %s beside the rails", strings_join(names, ",")),
		     "a port of another kind, speed or network slows NCCL or hangs it");
}

static struct finding consequence(const struct rail_table *rails, size_t most)
{
	size_t kept = kept_ports(rails->nodes.at);
	size_t given = 0;
	int needed = 0;

	EACH(node, rails->nodes) {
		given += node->offer->ports_given;
		needed = MAX(needed, node->offer->min_rails);
	}
	if (given == rails->nodes.n)
		return (struct finding){
			.code = FINDING_RAILS_UNEQUAL,
			.effect = "NCCL_IB_HCA keeps that rail on other nodes, which can hang NCCL"
		};
	if (rails->shared < (size_t)needed && !given)
		return (struct finding){ .code = FINDING_TOO_FEW_RAILS,
					 .severity = SEVERITY_ERROR,
					 .effect = fmt("that leaves %zu rails, and min-rails is %d",
						       rails->shared, needed) };
	return (struct finding){ .code = FINDING_RAIL_DROPPED,
				 .effect =
					 fmt("using %zu of %zu rails on every node", kept, most) };
}

static void report_without_faults(const struct rail_table *rails, struct finding as,
				  struct findings *findings)
{
	size_t before = findings->n;

	EACH(node, rails->nodes) {
		if ((as.severity == SEVERITY_ERROR) && node->ports.n == rails->shared)
			blame(node, text_split(only_ports(node), ""), as, findings);
		if (node->offer->ports_given)
			report_unwanted_ports(node, findings);
	}
	if ((as.severity == SEVERITY_ERROR) && findings->n == before) {
		as.fact = "the nodes' ports are on different rails";
		PUSH(*findings, as);
	}
}

void report_dropped(const struct rail_table *rails, struct findings *findings)
{
	const struct rail_health *health = survey_health(rails);
	size_t full = full_count(rails);
	size_t most = full ? full : most_rails(rails, health);
	struct finding as = consequence(rails, most);
	bool site_filter = all_filtered(rails);
	size_t before = findings->n;

	EACH(node, rails->nodes) {
		if (full && working_ports(node) == full && !(as.severity == SEVERITY_ERROR))
			continue;

		struct strings facts =
			faults_of(rails, (as.severity == SEVERITY_ERROR) ? NULL : health, node);
		/* A filter on some nodes explains their fewer ports. One on all does not. */
		bool meant =
			node->offer->ports_filtered && !node->offer->ports_given && !site_filter;
		const char *missing =
			rails->mesh || meant ? NULL : missing_ports(rails, health, node, most);

		if (missing)
			PUSH(facts, missing);
		blame(node, facts, as, findings);
	}
	if (findings->n == before)
		report_without_faults(rails, as, findings);
	remedy_for_all(rails, before, findings);
}

static const char *why_no_ports(const struct rail_table *rails, const struct offer *offer)
{
	const char *wanted =
		link_layer_name(offer->fabric == FABRIC_IB ? LINK_INFINIBAND : LINK_ROCE);

	if (offer->fabric == FABRIC_TCP)
		return "the settings ask for TCP";
	if (offer->fabric == FABRIC_EXTERNAL)
		return "a net plugin carries the data, unlike on the others";
	if (offer->other_fabric)
		return fmt("there are %s ports, but no %s port",
			   link_layer_name(offer->other_fabric), wanted);
	if (offer->ports.n && offer->ports.at->link_layer != rails->link_layer)
		return fmt("the ports are %s, where the others have %s",
			   link_layer_name(offer->ports.at->link_layer),
			   link_layer_name(rails->link_layer));
	if (offer->ports.n)
		return "no port is up and leads to the other nodes";
	if (offer->ports_filtered || offer->ports_off_network)
		return offer->ports_given ? "NCCL_IB_HCA admits none of the ports" :
					    "the policy admits none of the ports";
	return "there is no RDMA port";
}

void report_bare_nodes(const struct rail_table *rails, struct finding as, struct findings *findings)
{
	size_t before = findings->n;

	EACH(node, rails->nodes) {
		if (working_ports(node))
			continue;

		struct strings facts = faults_of(rails, NULL, node);
		if (!facts.n)
			PUSH(facts, why_no_ports(rails, node->offer));
		blame(node, facts, as, findings);
	}
	remedy_for_all(rails, before, findings);
}

/* The nodes whose hardware has too few rails, whatever their lists admit. */
void report_short_nodes(const struct rail_table *rails, size_t needed, struct finding as,
			struct findings *findings)
{
	int slowest = slowest_rail(rails);
	size_t before = findings->n;

	EACH(node, rails->nodes) {
		size_t count = hardware_rails(node, slowest);

		if (count >= needed)
			continue;

		struct strings facts = faults_of(rails, NULL, node);
		if (!facts.n && node->offer->other_fabric && !count)
			PUSH(facts, why_no_ports(rails, node->offer));
		if (!facts.n)
			PUSH(facts, count ? fmt("the hardware has only %s",
						text_counted(count, "working rail port")) :
					    "the hardware has no working rail port");
		blame(node, facts, as, findings);
	}
	remedy_for_all(rails, before, findings);
}

bool report_missing_adapters(const struct rail_table *rails, const char *adapter, struct finding as,
			     struct findings *findings)
{
	size_t before = findings->n;

	as.fact = fmt("there is no %s adapter, unlike on other nodes", adapter);
	EACH(node, rails->nodes) {
		as.node = node->offer->node;
		if (!text_equal(node->offer->adapter, adapter))
			PUSH(*findings, as);
	}
	return findings->n > before;
}
