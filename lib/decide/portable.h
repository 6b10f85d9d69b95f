// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Values that survive copying. "mpirun -x", DeepSpeed and vLLM copy a script's variables to the
 * other nodes, so a script is given only values that are right on all of them.
 */
#pragma once

#include "model/review.h"

/*
 * The script's value of each variable that names hardware. Where the nodes differ, it is a list
 * that selects on each node just what its own value does. If there is none, a finding says so.
 */
struct named_values portable_values(struct reviews reviews, struct findings *findings);

/* Those of the ports ("mlx5_0:1") that a value of NCCL_IB_HCA, which may be NULL, admits. */
struct strings ports_admitted(struct strings ports, const char *list);
