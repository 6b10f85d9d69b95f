// SPDX-License-Identifier: GPL-2.0-or-later
/* Which nodes cost the step its rails, in words. */
#include "decide/rails/stages.h"

#include "util/hostlist.h"

static void add_fact(struct finding *finding, const char *fact)
{
	finding->fact = finding->fact ? fmt("%s and %s", finding->fact, fact) : fact;
}

/* One fact for each kind of fault among the node's ports. */
static struct finding blame_ports(const struct step_node *node, struct finding blame)
{
	bool broken = false; /* so it is the node's fault, whatever list chose its ports */
	bool unsuited = node->by_list; /* its ports are well, but not as the step wants them */

	for (size_t fault = FAULT_DOWN; fault < PORT_FAULTS; fault++) {
		struct strings names = { 0 };
		const char *cause = NULL;
		int rate = 0;

		EACH(port, node->ports)
			if (port->fault == fault) {
				PUSH(names, offered_name(port->offered));
				rate = MAX(rate, port->offered->rate);
				cause = port->proof.cause;
				broken |= fault <= FAULT_HUNG && !port->verdict.spare;
				unsuited |= port->offered->gid_overridden &&
					    fault >= FAULT_NO_ADDRESS && fault < FAULT_DEAD;
			}
		if (!names.n)
			continue;

		const char *detail = fault == FAULT_SLOW	   ? fmt(" %d Gb/s", rate) :
				     fault == FAULT_BELOW_MIN_RATE ? fmt(", at %d Gb/s", rate) :
				     fault == FAULT_DEAD && cause  ? fmt(" (%s)", cause) :
								     "";
		strings_append(&blame.devices, names);
		add_fact(&blame,
			 fmt("%s %s%s", strings_join(names, ","),
			     names.n > 1 ? fault_texts[fault].several : fault_texts[fault].one,
			     detail));
	}
	blame.node = node->offer->node;
	blame.by_settings = unsuited && !broken;
	return blame;
}

static struct finding blame_node(const struct step_node *node, struct finding blame,
				 const char *fact)
{
	blame.node = node->offer->node;
	blame.fact = fact;
	blame.by_settings = node->by_list;
	return blame;
}

/* Leaving out every node is no remedy, so where all are blamed, the commonest fault gives one. */
static struct findings with_remedy(const struct rail_table *table, struct findings blames)
{
	size_t counts[PORT_FAULTS] = { 0 };
	enum port_fault commonest = FAULT_NONE;

	if (blames.n < table->nodes.n || blames.at->code == FINDING_RAILS_UNEQUAL)
		return blames;
	EACH(node, table->nodes)
		EACH(port, node->ports)
			if (port->fault && ++counts[port->fault] > counts[commonest])
				commonest = port->fault;
	EACH(blame, blames)
		blame->remedy = fault_texts[commonest].remedy ? fault_texts[commonest].remedy :
								finding_kinds[blame->code].remedy;
	return blames;
}

static const char *why_no_ports(const struct rail_table *table, const struct step_node *node)
{
	enum fabric fabric = node->offer->fabric;

	if (fabric == FABRIC_TCP)
		return "the settings ask for TCP";
	if (fabric == FABRIC_EXTERNAL)
		return "a net plugin carries the data, unlike on the others";
	if (node->hides[EXCLUDED_BY_FABRIC])
		return fabric == FABRIC_IB ? "there are RoCE ports, but no InfiniBand port" :
					     "there are InfiniBand ports, but no RoCE port";
	EACH(port, node->others) {
		if (port->admitted && port->offered->link_layer != table->link_layer)
			return fmt("the ports are %s, where the others have %s",
				   link_layer_name(port->offered->link_layer),
				   link_layer_name(table->link_layer));
		if (port->admitted)
			return "none of the RDMA ports is a rail like the other nodes'";
	}
	if (node->by_list && node->offer->ports.n)
		return "NCCL_IB_HCA admits none of the ports";
	if (node->hides[EXCLUDED_BY_NAME] || node->hides[EXCLUDED_BY_NETWORK])
		return "the policy admits none of the ports";
	return "there is no RDMA port";
}

static struct findings blame_islands(const struct rail_table *table, struct finding like)
{
	const struct tested_node *tested = table->traffic.tested.at;
	struct strings mainland = { 0 };
	struct findings blames = { 0 };

	EACH(node, table->nodes)
		if (!tested[node->number].island)
			PUSH(mainland, node->offer->node);

	const char *fact = fmt("the rails pass no RDMA traffic to %s", hostlist_brief(mainland));
	EACH(node, table->nodes) {
		size_t island = tested[node->number].island;

		if (island && (island != NO_ISLAND || !node->working))
			PUSH(blames, blame_node(node, like, fact));
	}
	return with_remedy(table, blames);
}

struct findings blame_nodes_without_rails(const struct rail_table *table, struct finding like)
{
	struct findings blames = { 0 };
	size_t victims = 0;
	size_t working = 0;

	if (table->outcome == RAILS_MESH_BROKEN)
		return blame_lost_rails(table, like);
	if (table->traffic.proof.islands > 1)
		return blame_islands(table, like);
	EACH(node, table->nodes) {
		working += node->working;
		victims += node->peerless;
	}
	EACH(node, table->nodes) {
		/* If no node has a rail, one that merely has no peer left is not the cause. */
		if (node->working || (node->peerless && !working && victims < table->nodes.n))
			continue;
		PUSH(blames, blame_ports(node, like));
		if (!node->ports.n) {
			LAST(blames)->fact = why_no_ports(table, node);
			LAST(blames)->by_settings = node->offer->ports.n;
		}
	}
	return with_remedy(table, blames);
}

/* A rail over all nodes. */
struct rail {
	const struct offered_port *example; /* one that works, or would with a peer */
	bool works;
};

static struct rail *rails_of(const struct rail_table *table)
{
	struct rail *rails = NEW_N(struct rail, table->rails);

	EACH(node, table->nodes)
		EACH(port, node->ports) {
			struct rail *rail = &rails[port->rail];

			rail->works |= !port->fault;
			if (!rail->example && (!port->fault || port->fault >= FAULT_NO_ROUTE))
				rail->example = port->offered;
		}
	return rails;
}

static const char *only_ports(const struct step_node *node)
{
	return fmt("the hardware has only %s", text_counted(node->ports.n, "rail port"));
}

/* Adds the ports that other nodes have and this one does not, even broken. */
static void blame_missing_ports(const struct rail_table *table, const struct rail *rails,
				const struct step_node *node, struct finding *blame)
{
	struct strings names = { 0 };

	if (table->mesh || (!table->isolated && node->ports.n >= table->present))
		return;
	if (table->by_order) {
		if (node->ports.n < table->present)
			add_fact(blame, only_ports(node));
		return;
	}
	for (int rail = 0; rail < table->rails; rail++)
		if (rails[rail].example && !port_on_rail(node, rail))
			PUSH(names, offered_name(rails[rail].example));
	strings_append(&blame->devices, names);
	if (names.n)
		add_fact(blame, fmt("no port %smatches other nodes' %s",
				    node->hides[EXCLUDED_BY_NETWORK] ? "within rdma-network " : "",
				    strings_join(names, ",")));
}

struct findings blame_lost_rails(const struct rail_table *table, struct finding like)
{
	const struct rail *rails = rails_of(table);
	bool refusal = like.severity == SEVERITY_ERROR;
	size_t excluded_everywhere = SIZE_MAX;
	struct findings blames = { 0 };

	EACH(node, table->nodes)
		excluded_everywhere = MIN(excluded_everywhere, node->excluded_by_name);
	EACH(node, table->nodes) {
		struct step_node news = { node->offer, .by_list = node->by_list };

		if (!refusal && !table->isolated && node->working >= table->present)
			continue;
		/* A port that may never have been cabled is news only where others have more. */
		bool spares_too = refusal || node->cabled < table->present;
		EACH(port, node->ports)
			if (port->fault == FAULT_NO_PEER ?
				    rails[port->rail].works :
				    port->fault && (spares_too || !port->verdict.spare))
				PUSH(news.ports, *port);

		struct finding blame = blame_ports(&news, like);
		/* A node whose policy keeps out more ports than the others' means to. */
		if (node->excluded_by_name == excluded_everywhere)
			blame_missing_ports(table, rails, node, &blame);
		if (blame.fact)
			PUSH(blames, blame);
	}
	if (refusal && !blames.n)
		EACH(node, table->nodes)
			if (node->ports.n == table->shared)
				PUSH(blames, blame_node(node, like, only_ports(node)));
	return with_remedy(table, blames);
}

struct findings blame_missing_adapters(const struct rail_table *table, struct finding like)
{
	struct findings findings = { 0 };
	const char *adapter = NULL;

	EACH(node, table->nodes)
		if (node->offer->fabric == FABRIC_EXTERNAL && node->offer->adapter)
			adapter = node->offer->adapter;
	EACH(node, table->nodes)
		if (adapter && !text_equal(node->offer->adapter, adapter)) {
			like.node = node->offer->node;
			like.fact = fmt("there is no %s adapter, unlike on other nodes", adapter);
			PUSH(findings, like);
		}
	return findings;
}
