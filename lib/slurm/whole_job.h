// SPDX-License-Identifier: GPL-2.0-or-later
/* The srun command for a step on every node of the caller's job, beside its other steps. */
#pragma once

#include "util/text.h"

enum step_gpus {
	WITH_JOBS_GPUS, /* srun gives up at once if Slurm cannot give them now */
	WITHOUT_GPUS,	/* Slurm can always start this one */
};

/* Whether a step with the job's GPUs leaves them free for other steps. */
bool whole_job_shares_gpus(void);

/* The options are for each component of the job. */
struct strings whole_job_arguments(enum step_gpus gpus, struct strings options);

/* What srun is to see of this process's environment. */
struct strings whole_job_environment(enum step_gpus gpus);

/* Whether this process is a task of a step, whose variables describe that step and not the job. */
bool caller_is_in_step(void);
