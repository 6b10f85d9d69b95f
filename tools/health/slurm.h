// SPDX-License-Identifier: GPL-2.0-or-later
/* What the controller knows of nodes, through sinfo and scontrol. Each call has a deadline. */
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

bool slurm_drain(const char *node, const char *reason, const char **error);
bool slurm_undrain(const char *node, const char **error);

/* The path of the controller's slurm.conf, which is likely to be this node's too. May be NULL. */
const char *slurm_ask_conf_path(void);
