// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What one health check leaves for the next. It lies under /run, where only root may write, and so
 * it ends with the boot, as the counters and the clock that it refers to do.
 */
#pragma once

#include "model/reading.h"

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
