// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs a check on the nodes of a job. */
#pragma once

#include "tools/check/result.h"
#include "tools/check/srun.h"

struct preflight {
	const char *program; /* this one, as the nodes see it */
	struct srun srun;
	void (*relay)(const char *line); /* what srun says that is not ours */
	void (*progress)(const char *text);
};

/*
 * Waits as long as Slurm queues the job; from the first task on, every wait has a deadline.
 * False if no task started, and the plugin did not say why.
 */
bool preflight_run(const struct preflight *preflight, struct check_result *result,
		   const char **error);
