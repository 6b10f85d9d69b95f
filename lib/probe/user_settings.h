// SPDX-License-Identifier: GPL-2.0-or-later
/* The claims on variables that do not come from snccl: the user's, and NCCL's own files. */
#pragma once

#include "nccl/node.h"

/* Takes from the environment only what NCCL and its relatives read, or the policy mentions. */
struct settings user_settings_in(const struct policy *policy, const char *const *environment);

/* The same, followed by the lines of NCCL's files. */
struct settings user_settings_read(const struct policy *policy, const char *const *environment);

/* The GPUs a node in the file that NCCL_GRAPH_FILE names; 0 if there is none, or none to read. */
int user_graph_gpus(const struct node *node, const char *const *environment);
