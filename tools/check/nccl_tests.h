// SPDX-License-Identifier: GPL-2.0-or-later
/* all_reduce_perf of nccl-tests or rccl-tests, on the nodes that have just passed. */
#pragma once

#include "tools/check/preflight.h"

/* Reads its output. It must have run as one job of this many ranks. */
bool nccl_tests_parse(struct strings lines, int ranks, struct bus_speed *bus, const char **error);

/* Fills in the result's bus speed, or adds a remark that says why not. */
void nccl_tests_run(const struct preflight *preflight, const char *path,
		    struct check_result *result);
