// SPDX-License-Identifier: GPL-2.0-or-later
/* The plugin's part in srun, sbatch and salloc. */
#pragma once

#include "plugin/plugin.h"

bool submit_accepts(const struct arguments *arguments, const char *profiles);

/* Call it after the options of each of a step's components. It warns if they differ. */
void submit_compare_profiles(const char *profiles);

/* Nodes is 0 if their number is not known yet. If this fails, the step's first node tells the user.
 */
void coordinator_start(const struct arguments *arguments, const struct options *options,
		       uint32_t nodes, bool launcher);
