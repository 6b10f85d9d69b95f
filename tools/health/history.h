// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What one health check leaves for the next. It lies under /run, where only root may write, and so
 * it ends with the boot, as the counters and the clock that it refers to do.
 */
#pragma once

#include "model/policy.h"
#include "tools/check/host/checks.h"

#define HISTORY_FOLDER "/run/snccl-health"

/* Times are seconds since the boot. */
#define NO_TIME (-1)

struct known_rail {
	const char *device;
	int number;
	const char *pci;
	struct link_reading reading;
	int flapped_at; /* of a flap that no run with --drain has seen yet, or NO_TIME */
};

struct history {
	VEC(struct known_rail) rails; /* the ports that have worked as rails */
	struct strings partitions;
	bool was_sick;
	int well_since; /* the first of an unbroken series of good checks, or NO_TIME */
};

/*
 * Reads the node's history, which is empty if there is none or it is damaged. Returns a descriptor
 * that keeps other runs waiting until it is closed, or -1.
 */
int history_open(const char *folder, const char *node, struct history *history, const char **error);

bool history_save(int fd, struct history history, const char **error);

/* A run by hand must not hide a flap from the next one that drains, within the settling time. */
struct flap_rule {
	int now;
	int settle;
	bool drains;
};

/* Finds the rails that flapped, and brings the history's rails up to date. */
struct findings links_judge(const struct host_query *query, const struct link_reading *readings,
			    struct history *history, struct flap_rule rule);

/* The known rails that the kernel no longer has, unless the policy has given them up. */
void links_find_vanished(const struct inventory *inventory, const struct policy *policy,
			 const struct history *history, struct findings *findings);
