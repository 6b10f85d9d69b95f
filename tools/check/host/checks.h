// SPDX-License-Identifier: GPL-2.0-or-later
/* The host checks: what can be told about one node without sending any traffic. */
#pragma once

#include "model/finding.h"
#include "model/inventory.h"
#include "model/reading.h"

struct host_query {
	const struct inventory *inventory;
	VEC(const struct port *) ports; /* the rails in use */
	int traffic_class;		/* or NO_CLASS */
	int service_level;
	const char *library_path; /* LD_LIBRARY_PATH, or NULL */

	/*
	 * The verdict is on the node, and not on this process. What depends on who asks, or what a
	 * running job could bring about, is then no error.
	 */
	bool for_all_jobs;
};

/*
 * Reads this node and judges it, with one finding for each check and port or GPU, also if it
 * passes. Checks that do not apply, as PFC on InfiniBand, are left out.
 */
struct findings host_check_all(const struct host_query *query);

/* One for each of the query's ports. Those that give no answer in time are unknown. */
struct link_reading *host_read_links(const struct host_query *query);
