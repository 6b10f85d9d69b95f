// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Given nothing but a job's id, srun starts one task on each of its nodes, with the job's GRES. So
 * srun sees none of the variables that it would take for options: they may be meant for the job's
 * own tasks, or describe some step of it.
 */
#include "slurm/whole_job.h"

#include <limits.h>

#include "slurm/handoff/exported.h"
#include "slurm/handoff/handoff.h"

#define MAX_COMPONENTS 128

/* These say which job it is and how to reach Slurm, or are for the agents. */
#define NEEDED                                                                                        \
	"SLURM_JOB_ID* SLURM_JOB_PARTITION* SLURM_JOB_GPUS=* SLURM_HET_SIZE=* SLURM_RESTART_COUNT=* " \
	"SLURM_SUBMIT_DIR=* SLURM_CONF* SLURM_WORKING_CLUSTER=* SLURM_STEPMGR=* SLURM_SACK_* "        \
	"SLURM_SNCCL_* " PASSED_ON("nccl_profile=* ") PASSED_ON("nccl_explain=*")

/* With one of these, the GPUs that a step gets depend on its tasks. */
#define GPUS_BY_TASK "SLURM_GPUS_PER_TASK* SLURM_NTASKS_PER_GPU* SLURM_TRES_PER_TASK*gpu*"
#define TASKS "SLURM_NTASKS* SLURM_JOB_NUM_NODES*"

/* -1 if it holds no number that an int can. */
static long number_in(const char *const *environment, const char *name)
{
	const char *text = environment_get(environment, name);
	long number;

	return text && text_to_long(text, 0, INT_MAX, &number) ? number : -1;
}

/* Slurm numbers a batch script and salloc's shell above any step that srun starts. */
bool caller_is_in_step(const char *const *environment)
{
	return number_in(environment, "SLURM_STEP_ID") >= 0;
}

static bool has_any(const char *const *environment, const char *patterns)
{
	struct strings list = text_split(patterns, " ");

	for (; *environment; environment++)
		if (strings_match(list, *environment))
			return true;
	return false;
}

/* Slurm 22.05's srun still uses the older word. */
static const char *component_id(const char *const *environment, int number)
{
	const char *id = environment_get(environment, fmt("SLURM_JOB_ID_HET_GROUP_%d", number));

	return id ? id : environment_get(environment, fmt("SLURM_JOB_ID_PACK_GROUP_%d", number));
}

/* A job that was submitted from a heterogeneous one inherits the variables, but is in none. */
static int count_components(const char *const *environment)
{
	const char *job = environment_get(environment, "SLURM_JOB_ID");
	bool among_them = false;
	int count = 0;

	for (; count < MAX_COMPONENTS; count++) {
		const char *id = component_id(environment, count);

		if (!id)
			break;
		among_them |= text_equal(id, job);
	}
	return among_them ? count : 1;
}

struct strings whole_job_arguments(const char *const *environment, enum step_gpus gpus,
				   struct strings options)
{
	/* Slurm 22.05 miscounts the GPUs of an overlapping step in a job that asked for --gpus. */
	bool overlap = gpus == WITHOUT_GPUS ||
		       !has_any(environment, "SLURM_GPUS=* SLURM_GPUS_HET_GROUP_*");
	int components = count_components(environment);
	struct strings words = { 0 };

	for (int i = 0; i < components; i++) {
		if (i)
			PUSH(words, ":");
		if (components > 1)
			PUSH(words, fmt("--het-group=%d", i));
		if (overlap)
			PUSH(words, "--overlap");
		PUSH(words, gpus == WITHOUT_GPUS ? "--gres=none" : "--immediate");
		EACH(option, options)
			PUSH(words, *option);
	}
	return words;
}

struct strings whole_job_environment(const char *const *environment, enum step_gpus gpus)
{
	long tasks = number_in(environment, "SLURM_NTASKS");
	bool needs_tasks = gpus == WITH_JOBS_GPUS && !caller_is_in_step(environment) &&
			   has_any(environment, GPUS_BY_TASK) &&
			   (tasks < 0 || tasks >= number_in(environment, "SLURM_JOB_NUM_NODES"));
	struct strings needed =
		text_split(needs_tasks ? NEEDED " " GPUS_BY_TASK " " TASKS : NEEDED, " ");
	struct strings slurms = text_split("SLURM_* SRUN_* _SLURM_SPANK_* SLURMD_DEBUG=*", " ");
	struct strings kept = { 0 };

	for (; *environment; environment++)
		if (!strings_match(slurms, *environment) || strings_match(needed, *environment))
			PUSH(kept, *environment);
	return kept;
}
