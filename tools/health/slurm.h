// SPDX-License-Identifier: GPL-2.0-or-later
/* What the controller knows of nodes, through its commands. Each call has a deadline. */
#pragma once

#include "util/text.h"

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
