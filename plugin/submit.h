// SPDX-License-Identifier: GPL-2.0-or-later
/* The plugin's part in srun, sbatch and salloc. */
#pragma once

#include "plugin/plugin.h"

bool submit_accepts(const struct arguments *arguments, const char *profiles);
void coordinator_start(const struct arguments *arguments);
void collector_start(const struct arguments *arguments);
