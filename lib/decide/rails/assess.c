// SPDX-License-Identifier: GPL-2.0-or-later
/* The stage that sums up each port's health, speed last. */
#include "decide/rails/stages.h"

/* A ring runs at the pace of its slowest rail. Returns the pace at which a node carries the most.
 */
static int best_pace(const struct step_node *node)
{
	int64_t most = 0;
	int pace = 0;

	EACH(port, node->ports) {
		int rate = port->offered->rate;
		int64_t carried = 0;

		EACH(other, node->ports)
			carried += !other->fault && (!other->offered->rate ||
						     other->offered->rate >= rate) ?
					   rate :
					   0;
		if (carried > most || (carried && carried == most && rate > pace)) {
			most = carried;
			pace = rate;
		}
	}
	return pace;
}

/* The policy overrules the routes, but not traffic that failed. */
static bool are_isolated(const struct rail_table *table)
{
	bool said_connected = false;

	EACH(node, table->nodes) {
		if (node->offer->wiring == RAILS_ISOLATED)
			return true;
		said_connected |= node->offer->wiring == RAILS_CONNECTED;
	}
	return table->traffic.proof.rails_connected == EVIDENCE_NO ||
	       (table->unrouted && !said_connected);
}

void assess(struct rail_table *table)
{
	table->isolated = !table->mesh && are_isolated(table);
	EACH(node, table->nodes) {
		EACH(port, node->ports) {
			bool dead = port->proof.works == EVIDENCE_NO || port->proof.broken;

			port->fault = dead && !port->path_fault ? FAULT_DEAD : port->path_fault;
		}

		/* In a mesh, even a slow cable is the only way to one node. */
		int pace = table->mesh ? 0 : best_pace(node);
		bool has[PORT_FAULTS] = { false };
		node->cabled = node->working = 0;
		EACH(port, node->ports) {
			if (!port->fault && port->offered->rate && port->offered->rate < pace &&
			    !port->verdict.may_be_slow)
				port->fault = FAULT_SLOW;
			has[port->fault] = true;
			node->sees[port->offered->fault] = true;
			node->cabled += !port->verdict.spare;
			node->working += !port->fault;
		}
		table->present = MAX(table->present, node->cabled);
		node->peerless = !node->working && has[FAULT_NO_PEER] && !has[FAULT_NO_ROUTE];
	}
}
