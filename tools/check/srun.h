// SPDX-License-Identifier: GPL-2.0-or-later
/* How a tool asks Slurm for a step with one task on each node, given a user's srun options. */
#pragma once

#include "util/child.h"

struct srun {
	struct strings argv; /* all but the program */
	struct strings environment;
	bool in_job;
	struct strings job_nodes; /* of the job that it joins; none if squeue did not tell */
	bool opted_out;		  /* its profile is "none" */
};

/* Unless they need the job's GPUs, the steps run beside those that the job has already. */
struct srun srun_prepare(const char *job_name, struct strings options, bool needs_gpus);

/* Starts a step, with further options and the program. The variable, NAME=VALUE, may be NULL. */
struct child *srun_start(const struct srun *srun, struct strings words, const char *variable,
			 const char **error);
