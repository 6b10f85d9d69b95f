// SPDX-License-Identifier: GPL-2.0-or-later
/* The agent: one process for each node and step, run as the job's user. */
#pragma once

#include "slurm/step.h"

/* Returns when the step is over. */
void agent_run(const struct agent_options *options, const char *profiles_folder);
