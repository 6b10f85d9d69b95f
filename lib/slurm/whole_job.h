// SPDX-License-Identifier: GPL-2.0-or-later
/* The srun command for a step on every node of the caller's job, beside its other steps. */
#pragma once

#include "util/text.h"

enum step_gpus {
	WITH_JOBS_GPUS, /* srun gives up at once if Slurm cannot give them now */
	WITHOUT_GPUS,	/* Slurm can always start this one */
};

/* The caller's environment is an array like environ. The options are for each component. */
struct strings whole_job_arguments(const char *const *environment, enum step_gpus gpus,
				   struct strings options);

/* What srun is to see of that environment. */
struct strings whole_job_environment(const char *const *environment, enum step_gpus gpus);

/* Whether the caller is a task of a step, whose variables describe that step and not the job. */
bool caller_is_in_step(const char *const *environment);
