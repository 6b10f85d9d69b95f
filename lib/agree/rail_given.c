// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * How many rails a node has behind a given NCCL_IB_HCA. The table holds only the listed ports, but
 * "fabric" and "min-rails" are about the hardware.
 */
#include <sys/param.h>

#include "agree/rails.h"

int slowest_rail(const struct rail_table *rails)
{
	int slowest = 0;

	EACH(node, rails->nodes) {
		/* The list may name a port that is faster than the node's rails. */
		int fastest = node->offer->ports_given ? 0 : INT32_MAX;

		EACH(rate, node->offer->own_rates)
			fastest = MAX(fastest, *rate);
		EACH(port, node->ports) {
			int rate = MIN(port->offered->rate, fastest);

			if (port_works(port) && rate && (!slowest || rate < slowest))
				slowest = rate;
		}
	}
	return slowest;
}

/* A port below the slowest rail is storage. With no rail anywhere, addresses prove nothing. */
size_t hardware_rails(const struct rail_node *node, int slowest)
{
	size_t working = 0;
	size_t cut_off = 0;

	EACH(rate, node->offer->own_rates)
		working += *rate >= slowest;
	EACH(port, node->ports) {
		working += !node->offer->ports_given && port->offered->fault == FAULT_NONE &&
			   port->fault != FAULT_SLOW;
		cut_off += slowest &&
			   (port->fault == FAULT_NO_ADDRESS || port->fault == FAULT_NO_ROUTE);
	}
	return working - MIN(working, cut_off);
}
