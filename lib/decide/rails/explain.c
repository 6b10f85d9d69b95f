// SPDX-License-Identifier: GPL-2.0-or-later
/* The warnings that follow from a rail decision. */
#include "decide/rails/stages.h"

#include <sys/param.h>

static struct finding warning(enum finding_code code, const char *effect)
{
	return (struct finding){ .code = code, .effect = effect };
}

static void explain_narrowing(const struct rail_table *table, struct findings *findings)
{
	const char *effect = "using a single rail";

	if (table->by_list == table->nodes.n)
		effect = "NCCL can hang on those that NCCL_IB_HCA keeps";
	else if (table->kept > 1)
		effect = fmt("using only the %zu rails that are beside one on every node",
			     table->kept);
	effect = fmt("no route joins these rails, so %s", effect);
	EACH(node, table->nodes) {
		struct strings beside = { 0 };

		EACH(port, node->ports)
			if (port->beside)
				PUSH(beside, offered_name(port->offered));
		FIND(findings, FINDING_GPUS_OFF_RAIL, node->offer->node,
		     fmt("the step's GPUs are beside %s",
			 beside.n ? strings_join(beside, ",") : "no rail"),
		     effect);
	}
}

/* Only evidence beside a success counts, so these ports stay. */
static void explain_failed_writes(const struct rail_table *table, struct findings *findings)
{
	EACH(node, table->nodes)
		EACH(port, node->ports) {
			if (!port->proof.cause || !port->kept)
				continue;
			if (!table->traffic.proof.anything_passed) {
				FIND(findings, FINDING_RAILS_UNPROVEN, NULL,
				     "no RDMA write passed between any two nodes",
				     "the test itself may be wrong, so the rails are used as they are");
				return;
			}
			FIND(findings, FINDING_RAILS_UNPROVEN, node->offer->node,
			     fmt("%s failed the handshake (%s)", offered_name(port->offered),
				 port->proof.cause),
			     "there is no telling whose fault that is, so it is used");
		}
}

static bool shares_a_gpus_switch(const struct step_node *node, const struct step_port *port)
{
	EACH(other, node->ports)
		if (other != port && gpus_within(port->offered, DISTANCE_SWITCHES) &
					     gpus_within(other->offered, DISTANCE_SWITCHES))
			return true;
	return false;
}

static void explain_doubts(const struct rail_table *table, struct findings *findings)
{
	const char *effect = "all are used, as NCCL would";
	size_t gpus = 0;
	size_t fewest = SIZE_MAX;
	size_t most = 0;

	/* Neither a GPU nor a card that fell off the bus makes the count odd. */
	EACH(node, table->nodes) {
		gpus = MAX(gpus, node->ports.at->offered->to_gpus.n);
		fewest = MIN(fewest, node->ports.n);
		most = MAX(most, node->ports.n);
	}

	bool odd = fewest > gpus && !divides_evenly(most, gpus) && !divides_evenly(fewest, gpus);
	EACH(node, table->nodes) {
		struct strings doubtful = { 0 };
		bool front_end = true;
		struct strings crowded = { 0 };

		if (node->by_list || node->offer->ports_named)
			continue;
		EACH(port, node->ports) {
			if (port->verdict.doubtful && port->kept) {
				PUSH(doubtful, offered_name(port->offered));
				front_end &= port->offered->front_end_card != NOT_FRONT_END;
			}
			if (odd && shares_a_gpus_switch(node, port))
				PUSH(crowded, offered_name(port->offered));
		}
		if (doubtful.n && table->isolated)
			FIND(findings, FINDING_RAILS_UNSURE, node->offer->node,
			     fmt("%s may be %s and no rail", strings_join(doubtful, ","),
				 front_end ? "the front end" : "storage"),
			     effect);
		else if (odd)
			FIND(findings, FINDING_RAILS_UNSURE, node->offer->node,
			     fmt("%zu ports look like rails for %s, and one%s may be storage",
				 node->ports.n, text_counted(gpus, "GPU"),
				 crowded.n ? fmt(" of %s", strings_join(crowded, ",")) : ""),
			     effect);
	}
}

/* A user's list stays as it is, so NCCL also uses the ports on it that the rules left out. */
static struct findings audit_lists(const struct rail_table *table)
{
	struct findings findings = { 0 };

	EACH(node, table->nodes) {
		struct strings names = { 0 };

		EACH(offered, node->offer->ports)
			if (node->by_list && !offered->fault && row_of(node, offered)->admitted &&
			    !row_of(node, offered)->shared)
				PUSH(names, offered_name(offered));
		if (names.n)
			FIND(&findings, FINDING_RAILS_UNEQUAL, node->offer->node,
			     fmt("NCCL_IB_HCA admits %s beside the rails",
				 strings_join(names, ",")),
			     "a port of another kind, speed or network slows NCCL or hangs it");
	}
	return findings;
}

/* No variable of snccl's can take a rail off a user's list. */
static struct findings explain_lost(const struct rail_table *table, struct finding like)
{
	if (table->by_list == table->nodes.n)
		like = warning(FINDING_RAILS_UNEQUAL,
			       "NCCL_IB_HCA keeps that rail on other nodes, which can hang NCCL");
	return blame_lost_rails(table, like);
}

static struct findings explain_chosen(const struct rail_table *table)
{
	struct findings findings = explain_lost(
		table, warning(FINDING_RAIL_DROPPED, fmt("using %zu of %zu rails on every node",
							 table->kept, table->present)));

	/* A port that has been named for its fault is not named again for being on the list. */
	if (!findings.n)
		findings = audit_lists(table);
	if (table->kept < table->shared)
		explain_narrowing(table, &findings);
	explain_failed_writes(table, &findings);
	explain_doubts(table, &findings);
	compare_rails(table, &findings);
	return findings;
}

/* Where EFA or Slingshot is the only fabric in the step, the nodes without it are the odd ones. */
static struct findings explain_tcp(const struct rail_table *table)
{
	struct finding like =
		warning(FINDING_TCP_FALLBACK, "the whole step sends its data over TCP");
	struct findings findings = blame_missing_adapters(table, like);

	EACH(node, table->nodes)
		if (has_fault(node, FAULT_NONE))
			findings.n = 0;
	return findings.n ? findings : blame_nodes_without_rails(table, like);
}

struct findings explain_rails(const struct rail_table *table)
{
	switch (table->outcome) {
	case RAILS_CHOSEN:
		return explain_chosen(table);
	case RAILS_OF_A_PLUGIN:
		return blame_missing_adapters(table,
					      warning(FINDING_FABRIC_MISSING,
						      "the net plugin of NCCL_NET may fail there"));
	case RAILS_NO_PROVIDER:
		return blame_nodes_without_rails(
			table,
			warning(FINDING_PROVIDER_MISSING,
				"NCCL is left to choose, and uses TCP unless the job brings one"));
	case RAILS_UNANSWERED:
		return blame_nodes_without_rails(
			table,
			warning(FINDING_CARDS_SILENT, "NCCL is left to choose its own ports"));
	case RAILS_UNMATCHED:
		return blame_nodes_without_rails(
			table,
			warning(FINDING_RAILS_UNMATCHED, "NCCL is left to choose its own ports"));
	case RAILS_NONE_COMMON:
		return explain_lost(
			table, warning(FINDING_RAILS_UNMATCHED,
				       "no rail works on every node, so NCCL is left to choose"));
	case RAILS_LIST_FAILS:
		return blame_nodes_without_rails(
			table, warning(FINDING_RAIL_DROPPED,
				       "NCCL_IB_HCA stays as it is, so NCCL will fail or hang"));
	case RAILS_LACKING:
	case RAILS_MESH_BROKEN:
	case RAILS_ISLANDS:
		return explain_tcp(table);
	default:
		return (struct findings){ 0 };
	}
}

void explain_replaced(const struct rail_table *failed, const struct rail_table *table,
		      struct findings *findings)
{
	const char *port_kind = fmt("%s port", link_layer_name(table->link_layer));
	const char *effect =
		fmt("using %s at %d Gb/s instead", text_counted(table->kept, port_kind),
		    table->nodes.at->ports.at->offered->rate);

	EACH(node, failed->nodes) {
		struct strings names = { 0 };

		EACH(port, node->ports)
			if (port->shared)
				PUSH(names, offered_name(port->offered));
		FIND(findings, FINDING_RAIL_DROPPED, node->offer->node,
		     fmt("no RDMA traffic passes over %s", strings_join(names, ",")), effect,
		     "run \"snccl check\", or list these ports under \"exclude-hcas\"");
	}
}
