// SPDX-License-Identifier: GPL-2.0-or-later
/* The two halves of "snccl health": what it remembers of the node, and what it tells Slurm. */
#pragma once

#include "model/policy.h"
#include "tools/check/host/checks.h"

/*
 * What one health check leaves for the next. It lies under /run, where only root may write, and so
 * it ends with the boot, as the counters and the clock that it refers to do.
 */

#define HISTORY_FOLDER "/run/snccl-health"

/* Times are seconds since the boot. */
#define NO_TIME (-1)

struct known_rail {
	const char *device;
	int number;
	const char *pci;
	struct link_reading reading;
	int flapped_at; /* of a flap that no run with --drain has seen yet, or NO_TIME */
};

struct history {
	VEC(struct known_rail) rails; /* the ports that have worked as rails */
	struct strings partitions;
	bool was_sick;
	int well_since; /* the first of an unbroken series of good checks, or NO_TIME */
};

/*
 * Reads the node's history, which is empty if there is none or it is damaged. Returns a descriptor
 * that keeps other runs waiting until it is closed, or -1.
 */
int history_open(const char *folder, const char *node, struct history *history, const char **error);

bool history_save(int fd, struct history history, const char **error);

/*
 * Finds the rails that flapped, from the readings of host_check_all(), and updates the history's.
 * A run by hand must not hide a flap from the next one that drains, within the settling time.
 */
struct findings links_judge(const struct host_query *query, struct history *history, int now,
			    int settle, bool drains);

/* The known rails that the kernel no longer has, unless the policy has given them up. */
void links_find_vanished(const struct inventory *inventory, const struct policy *policy,
			 const struct history *history, struct findings *findings);

/* Drains and resumes this node, through Slurm's commands. Each call of one has a deadline. */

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

/* The rows of one node, or with NULL those of the whole cluster. None on failure. */
struct slurm_nodes slurm_list(const char *node, const char **error);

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
