// SPDX-License-Identifier: GPL-2.0-or-later
/* Choosing the rails: the rules in their order, and what the step does when they leave none. */
#include "decide/rails/rails.h"

#include <string.h>
#include <sys/param.h>

size_t working_ports(const struct rail_node *node)
{
	size_t count = 0;

	EACH(port, node->ports)
		count += port_works(port);
	return count;
}

size_t kept_ports(const struct rail_node *node)
{
	size_t count = 0;

	EACH(port, node->ports)
		count += port->kept;
	return count;
}

struct rail_port *port_on_rail(const struct rail_node *node, int rail)
{
	EACH(port, node->ports)
		if (port->rail == rail)
			return port;
	return NULL;
}

static struct rail_node node_from(const struct offer *offer)
{
	struct rail_node node = { .offer = offer };

	EACH(port, offer->ports)
		node.gid_count += port->gids.n;
	node.routes = NEW_N(uint64_t, node.gid_count);

	const uint64_t *routes = node.routes;
	EACH(port, offer->ports) {
		PUSH(node.ports,
		     (struct rail_port){ .offered = port, .routes = routes, .fault = port->fault });
		routes += port->gids.n;
	}
	return node;
}

static int by_name(const void *a, const void *b)
{
	return strverscmp(((const struct rail_node *)a)->offer->node,
			  ((const struct rail_node *)b)->offer->node);
}

/* If the step has GPUs, only nodes with GPUs vote. */
void rails_open(struct rail_table *rails, struct offers offers)
{
	bool gpus = false;

	EACH(offer, offers)
		gpus |= offer->gpus > 0;
	EACH(offer, offers)
		if (offer->gpus || !gpus)
			PUSH(rails->nodes, node_from(offer));
	SORT(rails->nodes, by_name);
	plan_route_lookups(rails);
}

/* What the voters have and ask for, counted over nodes. */
struct tally {
	size_t with_rails;
	size_t with_open_ports; /* rails or not, NCCL would use them if left alone */
	size_t with_faults;	/* other than a port without a link */
	size_t filtered;
	size_t tcp;
	size_t external;
	size_t given;
	const char *adapter; /* EFA or Slingshot, if a net plugin drives it on some node */
	bool adapter_needed;
	const char *needed; /* the fabric that a profile names */
	int min_rails;
	enum rail_wiring wiring;
};

static struct tally count_voters(const struct rail_table *rails)
{
	struct tally tally = { 0 };

	EACH(node, rails->nodes) {
		const struct offer *offer = node->offer;
		bool open = offer->other_ports;
		bool faults = false;

		EACH(port, offer->ports) {
			open |= port->fault == FAULT_NONE;
			faults |= port->fault > FAULT_DOWN;
		}
		tally.with_rails += working_ports(node) > 0;
		tally.with_open_ports += open;
		tally.with_faults += faults;
		tally.filtered +=
			(offer->ports_filtered || offer->ports_off_network) && !offer->ports_given;
		tally.tcp += offer->fabric == FABRIC_TCP;
		tally.external += offer->fabric == FABRIC_EXTERNAL;
		tally.given += offer->ports_given;
		tally.adapter_needed |= offer->adapter_needed && !offer->adapter;
		tally.min_rails = MAX(tally.min_rails, offer->min_rails);
		if (offer->fabric == FABRIC_EXTERNAL && offer->adapter)
			tally.adapter = offer->adapter;
		if (offer->fabric == FABRIC_IB || offer->fabric == FABRIC_ROCE)
			tally.needed = link_layer_name(
				offer->fabric == FABRIC_IB ? LINK_INFINIBAND : LINK_ROCE);
		if (tally.wiring != RAILS_ISOLATED && offer->wiring != RAILS_AUTO)
			tally.wiring = offer->wiring;
	}
	return tally;
}

bool rails_expected(const struct rail_table *rails)
{
	return count_voters(rails).with_rails == rails->nodes.n;
}

static void settle(struct rail_table *rails, enum transport transport, const char *reason)
{
	rails->transport = transport;
	rails->reason = reason;
}

static struct finding fabric_missing(const struct tally *tally)
{
	return (struct finding){ .code = FINDING_FABRIC_MISSING,
				 .severity = SEVERITY_ERROR,
				 .effect = fmt("the profile needs %s", tally->needed) };
}

static struct finding too_few_rails(const struct tally *tally)
{
	return (struct finding){ .code = FINDING_TOO_FEW_RAILS,
				 .severity = SEVERITY_ERROR,
				 .effect = fmt("min-rails is %d", tally->min_rails) };
}

/* The plugin's name does not tell what it drives, but the other nodes' hardware does. */
static void leave_to_the_net_plugin(struct rail_table *rails, const struct tally *tally,
				    struct findings *findings)
{
	struct finding as = { .code = FINDING_FABRIC_MISSING,
			      .severity = error_if(tally->adapter_needed) };

	settle(rails, TRANSPORT_EXTERNAL, "a net plugin owns the data path");
	as.effect = tally->adapter_needed ? "the profile needs one" :
					    "the net plugin of NCCL_NET may fail there";
	if (tally->adapter)
		report_missing_adapters(rails, tally->adapter, as, findings);
}

static bool lacks_only_a_provider(const struct rail_node *node)
{
	EACH(port, node->ports)
		if (port->fault == FAULT_NO_PROVIDER)
			return !working_ports(node);
	return false;
}

/* The tasks may bring a provider in their image, and then have rails that no host can see. */
static bool leave_to_the_jobs_provider(struct rail_table *rails, struct findings *findings)
{
	EACH(node, rails->nodes)
		if (!lacks_only_a_provider(node))
			return false;
	settle(rails, TRANSPORT_UNKNOWN, "no host has a verbs provider for its rails");
	report_bare_nodes(
		rails,
		(struct finding){
			.code = FINDING_PROVIDER_MISSING,
			.effect =
				"NCCL is left to choose, and uses TCP unless the job brings one" },
		findings);
	return true;
}

/* A given list may narrow a healthy node, but it excuses none that lacks what the policy needs. */
static bool refuse_behind_lists(struct rail_table *rails, const struct tally *tally,
				struct findings *findings)
{
	size_t before = findings->n;

	if (tally->needed)
		report_short_nodes(rails, 1, fabric_missing(tally), findings);
	if (findings->n == before)
		report_short_nodes(rails, tally->min_rails, too_few_rails(tally), findings);
	if (findings->n == before)
		return false;
	settle(rails, TRANSPORT_UNKNOWN, "a node lacks the rails that the policy needs");
	return true;
}

/* Some node has no working rail. NCCL hangs if nodes differ in that, so it is TCP for all. */
static void do_without_rails(struct rail_table *rails, struct findings *findings)
{
	struct tally tally = count_voters(rails);
	struct finding as = { .code = FINDING_TCP_FALLBACK,
			      .effect = "the whole step sends its data over TCP" };
	bool unmatched = !tally.with_rails && tally.with_open_ports == rails->nodes.n;

	settle(rails, TRANSPORT_FORCED_TCP, "a node has no working rail");
	if (tally.needed && !tally.given && !unmatched) {
		as = fabric_missing(&tally);
	} else if (tally.min_rails && !tally.given) {
		as = too_few_rails(&tally);
	} else if (unmatched) {
		settle(rails, TRANSPORT_UNKNOWN, "no rule matches the ports up");
		as = (struct finding){ .code = FINDING_RAILS_UNMATCHED,
				       .effect = "NCCL is left to choose its own ports" };
	} else if (tally.adapter && !tally.with_rails &&
		   report_missing_adapters(rails, tally.adapter, as, findings)) {
		return;
	} else if (!tally.with_open_ports && !tally.with_faults) {
		if (tally.filtered)
			settle(rails, TRANSPORT_FORCED_TCP, "the policy admits no working port");
		else
			settle(rails, TRANSPORT_TCP, "no node has a working RDMA port");
		return;
	}
	report_bare_nodes(rails, as, findings);
}

static const char *describe(const struct rail_table *rails)
{
	static const char *const matches[] = {
		[MATCHED_BY_SUBNET] = "subnet",
		[MATCHED_BY_PCI_ADDRESS] = "PCI address",
		[MATCHED_BY_PCI_ORDER] = "PCI order",
	};
	const char *fabric = link_layer_name(rails->link_layer);
	size_t count = kept_ports(rails->nodes.at);

	if (rails->nodes.n == 1)
		return fmt("this node's working %s rails", fabric);
	if (rails->mesh)
		return fmt("%s ports cabled from node to node", fabric);
	return fmt(
		"%s on every node, matched by %s",
		text_counted(count, fmt("%s%s rail", rails->isolated ? "isolated " : "", fabric)),
		matches[rails->matched_by]);
}

static void find_working_rails(struct rail_table *rails)
{
	choose_gids(rails);
	match_ports(rails);
	if (keep_best_kind(rails))
		match_ports(rails);
	mark_slow_ports(rails);
	rails->mesh = cabled_as_mesh(rails);
	if (!rails->mesh)
		check_routes_along_rails(rails);
	excuse_last_addressed_node(rails);
}

static void choose_among_working(struct rail_table *rails, enum rail_wiring wiring,
				 struct findings *findings)
{
	rails->isolated = !rails->mesh && (wiring == RAILS_AUTO ? !routes_between_rails(rails) :
								  wiring == RAILS_ISOLATED);
	even_out(rails, findings);
	report_dropped(rails, findings);
	if (kept_ports(rails->nodes.at)) {
		settle(rails, TRANSPORT_RDMA, describe(rails));
		report_differences(rails, findings);
		return;
	}
	settle(rails, TRANSPORT_UNKNOWN, "no rail works on every node");
	EACH(finding, *findings)
		if (finding->code == FINDING_RAIL_DROPPED) {
			finding->code = FINDING_RAILS_UNMATCHED;
			finding->effect = "no rail works on every node, so NCCL is left to choose";
		}
}

void rails_choose(struct rail_table *rails, struct findings *findings)
{
	struct tally tally = count_voters(rails);

	if (tally.external == rails->nodes.n) {
		leave_to_the_net_plugin(rails, &tally, findings);
		return;
	}
	if (tally.tcp == rails->nodes.n) {
		settle(rails, TRANSPORT_TCP, "the settings ask for TCP");
		return;
	}
	find_working_rails(rails);
	if (leave_to_the_jobs_provider(rails, findings))
		return;
	if (tally.given && rails->nodes.n > 1 && refuse_behind_lists(rails, &tally, findings))
		return;
	if (rails_expected(rails))
		choose_among_working(rails, tally.wiring, findings);
	else
		do_without_rails(rails, findings);
}

/* What is the same for all voters. */
static struct choice common_choice(const struct rail_table *rails)
{
	struct choice choice = { .isolated = rails->isolated, .forced_class = NO_CLASS };
	bool first = true;

	EACH(node, rails->nodes) {
		choice.needs_pxn |= rails->isolated && node->offer->amd;
		EACH(port, node->ports) {
			if (!port->kept)
				continue;
			if (first || choice.forced_class != port->offered->forced_class)
				choice.forced_class =
					first ? port->offered->forced_class : NO_CLASS;
			first = false;
			if (!port->gid)
				continue;

			struct address address = port->gid->address;
			choice.gid_range = address_cover(
				choice.gid_range.family ? choice.gid_range : address, address);
			if (rails->mesh || rails->crossed)
				choice.subnet_routing = address.prefix;
		}
	}
	choice.class_forced = choice.forced_class != NO_CLASS;
	return choice;
}

static void give_ports(const struct rail_node *node, struct choice *choice)
{
	EACH(offered, node->offer->ports) {
		const struct rail_port *rail = NULL;

		EACH(port, node->ports)
			if (port->offered == offered)
				rail = port;
		if (node->offer->ports_given ? offered->fault == FAULT_NONE : rail && rail->kept)
			PUSH(choice->ports,
			     (struct chosen_port){ offered->device, offered->number,
						   rail && rail->gid ? rail->gid->index : NO_GID });
	}
}

void rails_give(const struct rail_table *rails, struct offers offers, struct choice *choices)
{
	bool rdma = rails->transport == TRANSPORT_RDMA;
	struct choice common = rdma ? common_choice(rails) : (struct choice){ 0 };

	common.transport = rails->transport;
	common.rails_reason = rails->reason;
	EACH(node, rails->nodes) {
		struct choice *choice = &choices[node->offer - offers.at];

		*choice = common;
		if (rdma)
			give_ports(node, choice);
	}
}
