// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The state and the error counters of one link, and how much growth of each counter is a fault.
 * Timeouts and retries are not read: they rise on every node that talks to a sick one, and when a
 * peer's program dies. Neither are congestion marks, which a healthy fabric makes under load.
 */
#pragma once

#include "model/counters.h"

enum link_state {
	LINK_STATE_UNKNOWN,
	LINK_STATE_UP,
	LINK_STATE_DOWN, /* or waiting for the subnet manager, which stops traffic just as well */
	LINK_STATE_GONE, /* the kernel no longer has the device */
};

enum link_counter {
	COUNTER_LINK_DOWNED,
	COUNTER_CARRIER_DOWN,
	COUNTER_SYMBOL_ERRORS,
	COUNTER_RECOVERIES,
	COUNTER_INTEGRITY_ERRORS,
	COUNTER_OVERRUNS,
	COUNTER_COUNT,
};

/* link_downed has eight bits, and stops at its top. */
#define LINK_DOWNED_TOP 255

#define FIRST_ERROR_COUNTER COUNTER_SYMBOL_ERRORS

/* To grow by more than the limit within the window is a fault. */
struct counter_rule {
	const char *file;
	const char *noun; /* "symbol error" */
	uint64_t limit;
	int window_seconds;
};

extern const struct counter_rule counter_rules[COUNTER_COUNT];

/* Where sysfs describes an RDMA port or an IP interface. */
struct link_files {
	const char *name;	      /* "mlx5_0", "mlx5_0:2" or "eth0" */
	const char *port_folder;      /* NULL for an interface */
	const char *interface_folder; /* NULL for a port without one */
	bool infiniband;
};

struct link_reading {
	enum link_state state;
	uint64_t counts[COUNTER_COUNT]; /* UNKNOWN_COUNT for what was not read */
};

/* Zero if either count is unknown, or the counter was reset. */
uint64_t counter_growth(uint64_t before, uint64_t after);

/* How often the link was lost between two readings, as far as its counters tell. */
uint64_t link_losses(const struct link_files *files, const struct link_reading *before,
		     const struct link_reading *after);
