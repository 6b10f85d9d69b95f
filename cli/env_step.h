// SPDX-License-Identifier: GPL-2.0-or-later
/* The step that makes the job's agreement. One of its tasks reports what the plugin gave it. */
#pragma once

#include <stdint.h>

#include "slurm/handoff/handoff.h"
#include "util/text.h"

#define PROFILE_VARIABLE PASSED_ON("nccl_profile")

struct env_request {
	const char *profiles; /* NULL for the job's */
	bool explain;
	bool for_script; /* the plugin asks, and not the user */
	int64_t deadline;
};

/* Gives that task's environment, ending in a NULL. It is empty if the plugin served no task. */
bool env_step_run(const struct env_request *request, struct strings *environment,
		  const char **error);
