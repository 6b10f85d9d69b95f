// SPDX-License-Identifier: GPL-2.0-or-later
/* Drains and resumes this node. What was done, or why not, is returned as a sentence. */
#pragma once

#include "model/finding.h"
#include "tools/health/slurm.h"

/* From a node's errors, of which there is at least one: "snccl health: FACT [CODE]". */
const char *drain_reason(struct findings errors);

/* Whether the node is drained or failed, for a reason of that form which nobody has added to. */
bool drain_is_ours(const struct slurm_node *node);

/*
 * Whether the cluster and each of the node's partitions stay within their limits with this node
 * drained for this reason. The rows are those of the whole cluster, before or after the drain.
 */
bool drain_has_room(struct slurm_nodes rows, const char *node, const char *reason);

/* Each asks the controller afresh, as an admin may have taken the node over meanwhile. */
const char *drain_apply(const char *node, const char *reason);
const char *drain_lift(const char *node, const char *why_not_yet);

/* Takes snccl's reason off a node that an admin has resumed, if Slurm has kept it. */
void drain_forget(const struct slurm_node *node);
