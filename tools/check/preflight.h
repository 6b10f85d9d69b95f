// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs a check on the nodes of a job. */
#pragma once

#include "tools/check/result.h"

/* False if no task started, and the plugin did not say why. */
bool preflight_run(const struct srun *srun, struct check_result *result, const char **error);

/* The part that srun starts on each node. */
bool preflight_serve(const char **error);

/* Runs all_reduce_perf on the nodes that have passed. It gives the bus speed, or says why not. */
void nccl_tests_run(const struct srun *srun, const char *path, struct check_result *result);

/* Reads that program's output. It must have run as one job of this many ranks. */
bool nccl_tests_parse(struct strings lines, int ranks, struct bus_speed *bus, const char **error);
