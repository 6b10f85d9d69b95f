// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the plugin's arguments on this node, by reading Slurm's files as slurmd does. */
#pragma once

#include <stdbool.h>

struct plugstack {
	bool found; /* otherwise the rest are the plugin's defaults */
	const char *config;
	const char *default_profiles;
	bool all_steps;
	const char *cluster; /* slurm.conf's name for it; may be empty */
};

/* $SLURM_CONF, or else the first that exists of the usual paths. NULL if there is none. */
const char *slurm_conf_path(void);

/* The path may be NULL. */
struct plugstack plugstack_read(const char *slurm_conf);
