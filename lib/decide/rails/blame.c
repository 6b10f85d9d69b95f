// SPDX-License-Identifier: GPL-2.0-or-later
/* Which nodes cost the step its rails, in words. */
#include "decide/rails/explain.h"

#include <sys/param.h>

#include "util/hostlist.h"

/* What is wrong on one node. */
struct blame {
	const struct step_node *node;
	struct strings facts;
	struct strings devices;
	bool broken;   /* so it is the node's fault, whatever list chose its ports */
	bool unsuited; /* its ports are well, but not as the step's settings want them */
};

struct blames {
	VEC(struct blame);
};

/* One fact for each kind of fault among the node's ports, or those that have the flag. */
static struct blame blame_ports(const struct rail_result *result, const struct step_node *node,
				const bool *counts)
{
	struct blame blame = { .node = node };

	for (size_t fault = FAULT_DOWN; fault < PORT_FAULTS; fault++) {
		struct strings names = { 0 };
		const char *cause = NULL;
		int rate = 0;

		EACH(port, node->ports)
			if (result->health.fault[port->id] == fault &&
			    (!counts || counts[port->id])) {
				PUSH(names, offered_name(port->offered));
				PUSH(blame.devices, *LAST(names));
				rate = MAX(rate, port->offered->rate);
				cause = proof_of(&result->traffic, port).cause;
				blame.broken |=
					fault <= FAULT_HUNG && !result->roles.of[port->id].spare;
				blame.unsuited |= port->offered->gid_overridden &&
						  fault >= FAULT_NO_ADDRESS && fault < FAULT_DEAD;
			}
		if (!names.n)
			continue;

		const char *detail = fault == FAULT_SLOW	   ? fmt(" %d Gb/s", rate) :
				     fault == FAULT_BELOW_MIN_RATE ? fmt(", at %d Gb/s", rate) :
				     fault == FAULT_DEAD && cause  ? fmt(" (%s)", cause) :
								     "";
		PUSH(blame.facts,
		     fmt("%s %s%s", strings_join(names, ","),
			 names.n > 1 ? fault_texts[fault].several : fault_texts[fault].one,
			 detail));
	}
	return blame;
}

static const char *remedy_for_all(const struct rail_result *result, enum finding_code code)
{
	size_t counts[PORT_FAULTS] = { 0 };
	enum port_fault commonest = FAULT_NONE;

	EACH(node, result->map.ports.nodes)
		EACH(port, node->ports) {
			enum port_fault fault = result->health.fault[port->id];

			if (fault && ++counts[fault] > counts[commonest])
				commonest = fault;
		}
	return fault_texts[commonest].remedy ? fault_texts[commonest].remedy :
					       finding_kinds[code].remedy;
}

/* Leaving out every node is no remedy. */
static struct findings findings_from(const struct rail_result *result, struct blames blames,
				     struct finding like)
{
	struct findings findings = { 0 };

	KEEP(blame, blames, blame->facts.n);
	if (blames.n == result->map.ports.nodes.n && like.code != FINDING_RAILS_UNEQUAL)
		like.remedy = remedy_for_all(result, like.code);
	EACH(blame, blames) {
		like.node = blame->node->offer->node;
		like.fact = strings_join(blame->facts, " and ");
		like.devices = blame->devices;
		like.by_settings = !blame->broken && (blame->unsuited || blame->node->by_list);
		PUSH(findings, like);
	}
	return findings;
}

static const char *why_no_ports(const struct rail_result *result, const struct step_node *node)
{
	const struct step_node *admitted = &result->roles.admitted.nodes.at[node->number];
	enum link_layer usual = result->roles.link_layer;
	enum fabric fabric = node->offer->fabric;

	if (fabric == FABRIC_TCP)
		return "the settings ask for TCP";
	if (fabric == FABRIC_EXTERNAL)
		return "a net plugin carries the data, unlike on the others";
	if (node_hides(node, EXCLUDED_BY_FABRIC))
		return fabric == FABRIC_IB ? "there are RoCE ports, but no InfiniBand port" :
					     "there are InfiniBand ports, but no RoCE port";
	if (admitted->ports.n && admitted->ports.at->offered->link_layer != usual)
		return fmt("the ports are %s, where the others have %s",
			   link_layer_name(admitted->ports.at->offered->link_layer),
			   link_layer_name(usual));
	if (admitted->ports.n)
		return "none of the RDMA ports is a rail like the other nodes'";
	if (node->by_list && node->offer->ports.n)
		return "NCCL_IB_HCA admits none of the ports";
	if (node_hides(node, EXCLUDED_BY_NAME) || node_hides(node, EXCLUDED_BY_NETWORK))
		return "the policy admits none of the ports";
	return "there is no RDMA port";
}

static struct blames blame_islands(const struct rail_result *result)
{
	struct strings mainland = { 0 };
	struct blames blames = { 0 };

	EACH(node, result->map.ports.nodes)
		if (!result->traffic.island[node->number])
			PUSH(mainland, node->offer->node);

	struct strings facts = { 0 };
	PUSH(facts, fmt("the rails pass no RDMA traffic to %s", hostlist_brief(mainland)));
	EACH(node, result->map.ports.nodes) {
		size_t island = result->traffic.island[node->number];

		if (island && (island != NO_ISLAND || !result->health.working[node->number]))
			PUSH(blames, (struct blame){ .node = node, .facts = facts });
	}
	return blames;
}

struct findings blame_nodes_without_rails(const struct rail_result *result, struct finding like)
{
	struct blames blames = { 0 };
	size_t victims = 0;

	if (result->selection.outcome == RAILS_MESH_BROKEN)
		return blame_lost_rails(result, like);
	if (result->traffic.islands > 1)
		return findings_from(result, blame_islands(result), like);
	EACH(node, result->map.ports.nodes) {
		if (result->health.working[node->number])
			continue;
		PUSH(blames, blame_ports(result, node, NULL));
		if (!LAST(blames)->facts.n) {
			PUSH(LAST(blames)->facts, why_no_ports(result, node));
			LAST(blames)->unsuited = true;
			LAST(blames)->broken = !node->offer->ports.n;
		}
		victims += result->health.peerless[node->number];
	}
	/* If no node has a rail, one that merely has no peer left is not the cause. */
	if (blames.n == result->map.ports.nodes.n && victims < blames.n)
		KEEP(blame, blames, !result->health.peerless[blame->node->number]);
	return findings_from(result, blames, like);
}

/* A rail over all nodes. */
struct rail {
	const struct offered_port *example; /* one that works, or would with a peer */
	bool works;
};

static struct rail *rails_of(const struct rail_result *result)
{
	struct rail *rails = NEW_N(struct rail, result->map.rails);

	EACH(node, result->map.ports.nodes)
		EACH(port, node->ports) {
			struct rail *rail = &rails[result->map.rail[port->id]];
			enum port_fault fault = result->health.fault[port->id];

			rail->works |= !fault;
			if (!rail->example && (!fault || fault >= FAULT_NO_ROUTE))
				rail->example = port->offered;
		}
	return rails;
}

static size_t cabled_rails(const struct rail_result *result, const struct step_node *node)
{
	size_t cabled = 0;

	EACH(port, node->ports)
		cabled += !result->roles.of[port->id].spare;
	return cabled;
}

size_t rails_present(const struct rail_result *result)
{
	size_t most = 0;

	EACH(node, result->map.ports.nodes)
		most = MAX(most, cabled_rails(result, node));
	return most;
}

static const char *only_ports(const struct step_node *node)
{
	return fmt("the hardware has only %s", text_counted(node->ports.n, "rail port"));
}

/* Adds the ports that other nodes have and this one does not, even broken. */
static void blame_missing_ports(const struct rail_result *result, const struct rail *rails,
				size_t present, struct blame *blame)
{
	const struct step_node *node = blame->node;
	struct strings names = { 0 };

	if (result->paths.mesh || (!result->health.isolated && node->ports.n >= present))
		return;
	if (result->map.matched_by == MATCHED_BY_PCI_ORDER) {
		if (node->ports.n < present)
			PUSH(blame->facts, only_ports(node));
		return;
	}
	for (int rail = 0; rail < result->map.rails; rail++)
		if (rails[rail].example && !port_on_rail(&result->map, node, rail)) {
			PUSH(names, offered_name(rails[rail].example));
			PUSH(blame->devices, *LAST(names));
		}
	if (names.n)
		PUSH(blame->facts,
		     fmt("no port %smatches other nodes' %s",
			 node_hides(node, EXCLUDED_BY_NETWORK) ? "within rdma-network " : "",
			 strings_join(names, ",")));
}

/* How many ports the policy's names keep out. One that keeps out more than others means to. */
static size_t excluded_by_name(const struct step_node *node)
{
	size_t count = 0;

	EACH(port, node->offer->ports)
		count += !node->by_list && port->exclusion == EXCLUDED_BY_NAME;
	return count;
}

struct findings blame_lost_rails(const struct rail_result *result, struct finding like)
{
	const struct step_ports *ports = &result->map.ports;
	const struct rail *rails = rails_of(result);
	size_t present = rails_present(result);
	bool refusal = like.severity == SEVERITY_ERROR;
	bool *news = NEW_N(bool, ports->ids);
	size_t excluded_everywhere = SIZE_MAX;
	struct blames blames = { 0 };

	EACH(node, ports->nodes)
		excluded_everywhere = MIN(excluded_everywhere, excluded_by_name(node));
	EACH(node, ports->nodes) {
		if (!refusal && !result->health.isolated &&
		    result->health.working[node->number] >= present)
			continue;
		/* A port that may never have been cabled is news only where other nodes have more.
		 */
		bool spares_too = refusal || cabled_rails(result, node) < present;
		EACH(port, node->ports)
			news[port->id] = result->health.fault[port->id] == FAULT_NO_PEER ?
						 rails[result->map.rail[port->id]].works :
						 spares_too || !result->roles.of[port->id].spare;
		PUSH(blames, blame_ports(result, node, news));
		if (excluded_by_name(node) == excluded_everywhere)
			blame_missing_ports(result, rails, present, LAST(blames));
	}
	KEEP(blame, blames, blame->facts.n);
	if (blames.n || !refusal)
		return findings_from(result, blames, like);
	EACH(node, ports->nodes)
		if (node->ports.n == count_of(node, result->selection.shared))
			PUSH(blames, (struct blame){ .node = node,
						     .facts = text_split(only_ports(node), "") });
	return findings_from(result, blames, like);
}

struct findings blame_missing_adapters(const struct rail_result *result, struct finding like)
{
	struct findings findings = { 0 };
	const char *adapter = NULL;

	EACH(node, result->map.ports.nodes)
		if (node->offer->fabric == FABRIC_EXTERNAL && node->offer->adapter)
			adapter = node->offer->adapter;
	EACH(node, result->map.ports.nodes)
		if (adapter && !text_equal(node->offer->adapter, adapter)) {
			like.node = node->offer->node;
			like.fact = fmt("there is no %s adapter, unlike on other nodes", adapter);
			PUSH(findings, like);
		}
	return findings;
}
