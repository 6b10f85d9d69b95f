// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs a check on the nodes of a job. */
#pragma once

#include "tools/check/checkup.h"

struct preflight {
	const char *program; /* this one, as the nodes see it */
	struct strings srun_options;
	void (*relay)(const char *line); /* what srun says that is not ours */
	void (*progress)(const char *text);
};

/*
 * Waits as long as Slurm queues the job; from the first task on, every wait has a deadline.
 * False if no task started, and the plugin did not say why. It changes this process's environment.
 */
bool preflight_run(const struct preflight *preflight, struct checkup *checkup, const char **error);

/* srun with the user's options and then ours, for one task a node. */
struct strings preflight_srun(const struct preflight *preflight);
