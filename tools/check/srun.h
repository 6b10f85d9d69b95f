// SPDX-License-Identifier: GPL-2.0-or-later
/* How a check asks Slurm for its steps. */
#pragma once

#include "util/text.h"

struct srun {
	struct strings argv; /* all but the program, for one task on each node */
	bool in_job;
	struct strings job_nodes; /* of the job that it joins; none if squeue did not tell */
	bool opted_out;		  /* its profile is "none" */
};

/*
 * From the user's options. It sets up this process's environment for srun too. Unless they need the
 * job's GPUs, the steps run beside those that the job has already.
 */
struct srun srun_prepare(struct strings options, bool needs_gpus);
