// SPDX-License-Identifier: GPL-2.0-or-later
/* Drains and resumes this node, through Slurm's commands. Each call of one has a deadline. */
#pragma once

#include "model/finding.h"

/* A node in one of its partitions. */
struct slurm_node {
	const char *name;
	const char *partition;
	struct strings state; /* "idle", "drain" */
	const char *reason;   /* NULL if it has none */
};

struct slurm_nodes {
	VEC(struct slurm_node);
};

/* The rows of one node, or with NULL those of the whole cluster. */
bool slurm_list(const char *node, struct slurm_nodes *rows, const char **error);

/* From sinfo's lines. Those that are no rows are left out. */
struct slurm_nodes slurm_parse(struct strings lines);

/* A state of NULL changes only the reason. */
bool slurm_update(const char *node, const char *state, const char *reason, const char **error);

/* A value of the controller's configuration: NULL if it is not set, "unknown" without an answer. */
const char *slurm_setting(const char *key, const char *unknown);

/* Whether a job of this node may not have passed its Prolog yet. True without an answer. */
bool slurm_prolog_may_come(const char *node);

/* From a node's errors, of which there is at least one: "snccl health: FACT [CODE]". */
const char *drain_reason(struct findings errors);

/* Whether the node is drained or failed, for a reason of that form which nobody has added to. */
bool drain_is_ours(const struct slurm_node *node);

/*
 * Whether the cluster and each of the node's partitions stay within their limits with this node
 * drained for this reason. The rows are those of the whole cluster, before or after the drain.
 */
bool drain_has_room(struct slurm_nodes rows, const char *node, const char *reason);

/*
 * Drains the node for the reason, or with none resumes it, unless it is unsettled. It asks afresh,
 * as an admin may have taken the node over. Returns what was done or why not, or NULL if nothing
 * was due.
 */
const char *drain_update(const struct slurm_node *known, const char *reason, const char *unsettled);
