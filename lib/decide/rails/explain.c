// SPDX-License-Identifier: GPL-2.0-or-later
/* The warnings that follow from a rail decision. */
#include "decide/rails/stages.h"

#include "decide/compare.h"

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

/* A node whose rails are all slower is of another model. One with some at full rate is not. */
static void report_slow_rails(const struct rail_table *table, struct findings *findings)
{
	int *highest = NEW_N(int, table->nodes.n);
	int slowest = INT32_MAX;
	int fastest = 0;

	EACH(node, table->nodes) {
		int lowest = INT32_MAX;

		EACH(port, node->ports)
			if (port->kept && port->offered->rate) {
				lowest = MIN(lowest, port->offered->rate);
				highest[node->number] =
					MAX(highest[node->number], port->offered->rate);
			}
		slowest = MIN(slowest, lowest);
		if (highest[node->number])
			fastest = MAX(fastest, lowest);
	}
	EACH(node, table->nodes) {
		int full = MIN(highest[node->number], fastest);
		struct strings slow = { 0 };

		EACH(port, node->ports)
			if (port->kept && port->offered->rate && port->offered->rate < full)
				PUSH(slow, offered_name(port->offered));
		if (slow.n)
			FIND(findings, FINDING_RAIL_SLOW, node->offer->node,
			     fmt("%zu of %zu rails run below %d Gb/s", slow.n, table->kept, full),
			     fmt("they are kept, and set the step's pace at %d Gb/s", slowest),
			     .devices = slow);
	}
}

/* Where the chosen ports are set up differently on a minority of the nodes. */
static void compare_rails(const struct rail_table *table, struct findings *findings)
{
	struct votes mtus = { 0 };
	struct votes drivers = { 0 };
	struct votes classes = { 0 };
	struct votes orders = { 0 };

	EACH(node, table->nodes) {
		const char *name = node->offer->node;
		const struct offered_port *smallest = NULL; /* by its MTU */
		struct strings forced = { 0 };
		struct strings subnets = { 0 };

		EACH(port, node->ports) {
			int class = port->offered->forced_class;

			if (!port->kept)
				continue;
			if (!smallest || port->offered->mtu < smallest->mtu)
				smallest = port->offered;
			strings_add_once(&forced, class == NO_CLASS ? "none" : fmt("%d", class));
			if (port->gid && table->crossed)
				PUSH(subnets, address_cidr(port->gid->subnet));
		}
		if (smallest->mtu)
			PUSH(mtus, (struct vote){ name, fmt("%d", smallest->mtu) });
		PUSH(drivers, (struct vote){ name, smallest->driver });
		PUSH(classes, (struct vote){ name, strings_join(forced, " or ") });
		if (subnets.n)
			PUSH(orders, (struct vote){ name, strings_join(subnets, ",") });
	}
	report_minority(mtus, "the rails' RDMA MTU", FINDING_MTU_MISMATCH,
			"large messages may be slow or lost", findings);
	report_minority(drivers, "the rails' driver", FINDING_DRIVER_MISMATCH,
			"cards of different makers may not work together", findings);
	report_minority(classes, "the traffic class forced in sysfs", FINDING_CLASS_FORCED,
			"the nodes will send in different queues", findings);
	/* NCCL sorts its list by PCI address, so no value of NCCL_IB_HCA undoes swapped cables. */
	report_minority(
		orders, "the rails' PCI order", FINDING_RAILS_CROSSED,
		"NCCL 2.30.7 and later will pair them by subnet, and older releases will hang",
		findings);
}

/* No variable of snccl's can take a rail off a user's list. */
static struct findings explain_lost(const struct rail_table *table, struct finding like)
{
	if (table->by_list == table->nodes.n)
		like = (struct finding){
			FINDING_RAILS_UNEQUAL,
			.effect = "NCCL_IB_HCA keeps that rail on other nodes, which can hang NCCL"
		};
	return blame_lost_rails(table, like);
}

static struct findings explain_chosen(const struct rail_table *table)
{
	const char *effect =
		fmt("using %zu of %zu rails on every node", table->kept, table->present);
	struct findings findings =
		explain_lost(table, (struct finding){ FINDING_RAIL_DROPPED, .effect = effect });

	/* A port that has been named for its fault is not named again for being on the list. */
	if (!findings.n)
		findings = audit_lists(table);
	if (table->kept < table->shared)
		explain_narrowing(table, &findings);
	explain_failed_writes(table, &findings);
	explain_doubts(table, &findings);
	compare_rails(table, &findings);
	report_slow_rails(table, &findings);
	return findings;
}

struct findings explain_rails(const struct rail_table *table)
{
	struct finding like = { outcome_texts[table->outcome].code,
				.effect = outcome_texts[table->outcome].effect };
	struct findings findings = { 0 };
	bool any_rail = false;

	if (table->outcome == RAILS_CHOSEN)
		return explain_chosen(table);
	if (table->outcome == RAILS_NONE_COMMON)
		return explain_lost(table, like);
	if (table->outcome == RAILS_OF_A_PLUGIN)
		return blame_missing_adapters(table, like);
	EACH(node, table->nodes)
		any_rail |= node->sees[FAULT_NONE];
	/* Where EFA or Slingshot is the only fabric, the nodes without it are the odd ones. */
	if (like.code == FINDING_TCP_FALLBACK && !any_rail)
		findings = blame_missing_adapters(table, like);
	return findings.n || !like.effect ? findings : blame_nodes_without_rails(table, like);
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
