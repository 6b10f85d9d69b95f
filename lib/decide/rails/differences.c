// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/param.h>

#include "decide/compare.h"
#include "decide/rails/stages.h"

/* What a node's chosen ports have in common. */
struct summary {
	const struct offered_port *smallest_mtu;
	int lowest_rate;
	int highest_rate;
	struct strings classes;
	struct strings subnets; /* only if the rails are crossed */
};

static struct summary summary_of(const struct rail_table *table, const struct step_node *node)
{
	struct summary summary = { .lowest_rate = INT32_MAX };

	EACH(port, node->ports) {
		const struct offered_port *offered = port->offered;

		if (!port->kept)
			continue;
		if (!summary.smallest_mtu || offered->mtu < summary.smallest_mtu->mtu)
			summary.smallest_mtu = offered;
		if (offered->rate)
			summary.lowest_rate = MIN(summary.lowest_rate, offered->rate);
		summary.highest_rate = MAX(summary.highest_rate, offered->rate);
		strings_add_once(&summary.classes, offered->forced_class == NO_CLASS ?
							   "none" :
							   fmt("%d", offered->forced_class));
		if (port->gid && table->crossed)
			PUSH(summary.subnets, address_cidr(address_subnet(port->gid->address)));
	}
	return summary;
}

/* A node whose rails are all slower is of another model. One with some at full rate is not. */
static void report_slow_rails(const struct rail_table *table, const struct summary *summaries,
			      struct findings *findings)
{
	int slowest = INT32_MAX;
	int fastest = 0;

	EACH(node, table->nodes) {
		slowest = MIN(slowest, summaries[node->number].lowest_rate);
		if (summaries[node->number].highest_rate)
			fastest = MAX(fastest, summaries[node->number].lowest_rate);
	}
	EACH(node, table->nodes) {
		int full = MIN(summaries[node->number].highest_rate, fastest);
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

void compare_rails(const struct rail_table *table, struct findings *findings)
{
	struct summary *summaries = NEW_N(struct summary, table->nodes.n);
	struct votes mtus = { 0 };
	struct votes drivers = { 0 };
	struct votes classes = { 0 };
	struct votes orders = { 0 };

	EACH(node, table->nodes) {
		const char *name = node->offer->node;
		struct summary summary = summaries[node->number] = summary_of(table, node);

		if (summary.smallest_mtu->mtu)
			PUSH(mtus, (struct vote){ name, fmt("%d", summary.smallest_mtu->mtu) });
		PUSH(drivers, (struct vote){ name, summary.smallest_mtu->driver });
		PUSH(classes, (struct vote){ name, strings_join(summary.classes, " or ") });
		if (summary.subnets.n)
			PUSH(orders, (struct vote){ name, strings_join(summary.subnets, ",") });
	}
	report_minority(mtus, "the rails' RDMA MTU", FINDING_MTU_MISMATCH,
			"large messages may be slow or lost", findings);
	report_minority(drivers, "the rails' driver", FINDING_DRIVER_MISMATCH,
			"cards of different makers may not work together", findings);
	report_minority(classes, "the traffic class forced in sysfs", FINDING_CLASS_FORCED,
			"the nodes will send in different queues", findings);
	/* NCCL sorts its list by PCI address, so no value of NCCL_IB_HCA can undo swapped cables.
	 */
	report_minority(
		orders, "the rails' PCI order", FINDING_RAILS_CROSSED,
		"NCCL 2.30.7 and later will pair them by subnet, and older releases will hang",
		findings);
	report_slow_rails(table, summaries, findings);
}
