// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * How many rails a node has behind a given NCCL_IB_HCA. The table holds only the listed ports, but
 * "fabric" and "min-rails" are about the hardware.
 */
#include <sys/param.h>

#include "decide/rails/rails.h"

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

static bool is_cut_off(const struct rail_node *node, const struct rail_port *port)
{
	return port->fault == FAULT_NO_ADDRESS || port->fault == FAULT_NO_ROUTE ||
	       (port->fault == FAULT_NO_PROVIDER && node->offer->ports_given);
}

/*
 * A port below the slowest rail is storage. With no rail anywhere, a missing route or provider
 * proves nothing against the hardware.
 */
size_t hardware_rails(const struct rail_node *node, int slowest)
{
	size_t sound = 0;
	size_t cut_off = 0;

	EACH(rate, node->offer->own_rates)
		sound += *rate >= slowest;
	EACH(port, node->ports) {
		sound += !node->offer->ports_given && port->offered->fault == FAULT_NONE &&
			 port->fault != FAULT_SLOW;
		cut_off += slowest && is_cut_off(node, port);
	}
	return sound - MIN(sound, cut_off);
}
