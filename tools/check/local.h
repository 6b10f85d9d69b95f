// SPDX-License-Identifier: GPL-2.0-or-later
/* Checks this node alone. With no peer to compare with, its policy says which ports are rails. */
#pragma once

#include "decide/variables/variables.h"
#include "policy/site.h"
#include "tools/check/result.h"

/* The caller sets the query's inventory and for_all_jobs, and what it knows of the past. */
struct local {
	struct host_query query;
	struct strings known_rails; /* ports that have been rails before: "mlx5_0:1" */
	struct strings spare;	    /* those that are down, and may never have been cabled */
	struct findings findings;
};

/* A site whose default is "none" still has rails, so it is checked as under "auto". */
bool local_policy(const struct site *site, struct policy_query query, struct policy *policy,
		  const char **error);

/*
 * Adds the node's rails under one policy, and the demands of it that they do not meet. The
 * environment is that of a job. Returns the findings that such a job would get.
 */
struct findings local_add_rails(struct local *local, const struct policy *policy,
				const char *const *environment);

/* Runs the host checks on those rails, and makes the node the result's only peer. */
void local_judge(const struct local *local, struct check_result *result);

/* All of that, for a job with this process's environment. */
void local_check(const char *name, const struct policy *policy, struct check_result *result);
