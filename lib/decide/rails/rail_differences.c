// SPDX-License-Identifier: GPL-2.0-or-later
/* Says where the chosen ports are set up differently on a minority of the nodes. */
#include <sys/param.h>

#include "decide/rails/rails.h"
#include "finding/minority.h"

static const char *forced_classes(const struct rail_node *node)
{
	struct strings classes = { 0 };

	EACH(port, node->ports)
		if (port->kept)
			strings_add_once(&classes, port->offered->forced_class == NO_CLASS ?
							   "none" :
							   fmt("%d", port->offered->forced_class));
	return strings_join(classes, " or ");
}

struct rates {
	int lowest, highest;
};

static struct rates kept_rates(const struct rail_node *node)
{
	struct rates rates = { INT32_MAX, 0 };

	EACH(port, node->ports)
		if (port->kept)
			rates = (struct rates){ MIN(rates.lowest, port->offered->rate),
						MAX(rates.highest, port->offered->rate) };
	return rates;
}

/* A node whose rails are all slower is of another model. One with some at full rate is not. */
static void report_slow_rails(const struct rail_table *rails, struct findings *findings)
{
	struct rates paces = { INT32_MAX, 0 };

	EACH(node, rails->nodes) {
		int pace = kept_rates(node).lowest;

		paces = (struct rates){ MIN(paces.lowest, pace), MAX(paces.highest, pace) };
	}
	if (paces.lowest == paces.highest)
		return;
	EACH(node, rails->nodes) {
		int full = MIN(kept_rates(node).highest, paces.highest);
		size_t slow = 0;

		EACH(port, node->ports)
			slow += port->kept && port->offered->rate < full;
		if (slow)
			FIND(findings, FINDING_RAIL_SLOW, node->offer->node,
			     fmt("%zu of %zu rails run below %d Gb/s", slow, kept_ports(node),
				 full),
			     fmt("they are kept, and set the step's pace at %d Gb/s",
				 paces.lowest));
	}
}

void report_differences(const struct rail_table *rails, struct findings *findings)
{
	struct votes mtus = { 0 };
	struct votes drivers = { 0 };
	struct votes classes = { 0 };

	EACH(node, rails->nodes) {
		const struct offered_port *smallest = NULL;

		EACH(port, node->ports)
			if (port->kept && (!smallest || port->offered->mtu < smallest->mtu))
				smallest = port->offered;
		if (!smallest)
			continue;
		if (smallest->mtu)
			PUSH(mtus, (struct vote){ node->offer->node, fmt("%d", smallest->mtu) });
		PUSH(drivers, (struct vote){ node->offer->node, smallest->driver });
		PUSH(classes, (struct vote){ node->offer->node, forced_classes(node) });
	}
	report_minority(mtus, "the rails' RDMA MTU", FINDING_MTU_MISMATCH,
			"large messages may be slow or lost", findings);
	report_minority(drivers, "the rails' driver", FINDING_DRIVER_MISMATCH,
			"cards of different makers may not work together", findings);
	report_minority(classes, "the traffic class forced in sysfs", FINDING_CLASS_FORCED,
			"the nodes will send in different queues", findings);
	report_slow_rails(rails, findings);
}
