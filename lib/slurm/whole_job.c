// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Given nothing but a job's id, srun starts one task on each of its nodes, with the job's GRES. So
 * srun sees none of the variables that it would take for options: they may be meant for the job's
 * own tasks, or describe some step of it.
 */
#include "slurm/whole_job.h"

#include <limits.h>
#include <unistd.h>

#include "slurm/handoff/handoff.h"
#include "slurm/step.h"
#include "util/child.h"

/* srun takes these for options. Those of pyxis would start a container on every node. */
#define OPTIONS "SLURM_* SRUN_* _SLURM_SPANK_* SLURMD_DEBUG=* PYXIS_*"

/* These say which job it is and how to reach Slurm and MPI, or are for the agents. */
#define NEEDED                                                                                        \
	"SLURM_JOB_ID* SLURM_JOB_PARTITION* SLURM_JOB_GPUS=* SLURM_HET_SIZE=* SLURM_RESTART_COUNT=* " \
	"SLURM_SUBMIT_DIR=* SLURM_CONF* SLURM_WORKING_CLUSTER=* SLURM_STEPMGR=* SLURM_SACK_* "        \
	"SLURM_CLUSTER_NAME=* SLURM_ARRAY_JOB_ID=* SLURM_ARRAY_TASK_ID=* "                            \
	"SLURM_MPI_TYPE=* SLURM_SNCCL_* " PASSED_ON("nccl_profile=* ")                                \
		PASSED_ON("nccl_explain=* ") PASSED_ON("nccl_on_fault=*")

/* With one of these, the GPUs that a step gets depend on its tasks. */
#define GPUS_BY_TASK "SLURM_GPUS_PER_TASK* SLURM_NTASKS_PER_GPU* SLURM_TRES_PER_TASK*gpu*"
#define TASKS "SLURM_NTASKS* SLURM_JOB_NUM_NODES*"

/* -1 if it holds no number that an int can. */
static long number_in(const char *name)
{
	const char *text = getenv(name);
	long number;

	return text && text_to_long(text, 0, INT_MAX, &number) ? number : -1;
}

/* Slurm numbers a batch script and salloc's shell above any step that srun starts. */
bool caller_is_in_step(void)
{
	return number_in("SLURM_STEP_ID") >= 0;
}

static struct strings environment_with(const char *patterns)
{
	struct strings wanted = text_split(patterns, " ");
	struct strings found = { 0 };

	for (char **variable = environ; *variable; variable++)
		if (strings_match(wanted, *variable))
			PUSH(found, *variable);
	return found;
}

/* A job that was submitted from a heterogeneous one inherits the variables, but is in none. */
static int count_components(void)
{
	const char *const *environment = (const char *const *)environ;
	bool among_them = false;
	int count = 0;

	for (const char *id; count < MAX_COMPONENTS &&
			     (id = component_variable(environment, "SLURM_JOB_ID", count));
	     count++)
		among_them |= text_equal(id, getenv("SLURM_JOB_ID"));
	return among_them ? count : 1;
}

/* Slurm 22.05 miscounts the GPUs of an overlapping step in a job that asked for --gpus. */
bool whole_job_shares_gpus(void)
{
	return !environment_with("SLURM_GPUS=* SLURM_GPUS_HET_GROUP_*").n;
}

struct strings whole_job_arguments(enum step_gpus gpus, struct strings options)
{
	bool overlap = gpus == WITHOUT_GPUS || whole_job_shares_gpus();
	int components = count_components();
	struct strings words = { 0 };

	for (int i = 0; i < components; i++) {
		if (i)
			PUSH(words, ":");
		if (components > 1)
			PUSH(words, fmt("--het-group=%d", i));
		if (overlap)
			PUSH(words, "--overlap");
		PUSH(words, gpus == WITHOUT_GPUS ? "--gres=none" : "--immediate");
		strings_append(&words, options);
	}
	return words;
}

struct strings whole_job_environment(enum step_gpus gpus)
{
	long tasks = number_in("SLURM_NTASKS");
	bool needs_tasks = gpus == WITH_JOBS_GPUS && !caller_is_in_step() &&
			   environment_with(GPUS_BY_TASK).n &&
			   (tasks < 0 || tasks >= number_in("SLURM_JOB_NUM_NODES"));
	struct strings kept = environment_without(OPTIONS);

	strings_append(&kept,
		       environment_with(needs_tasks ? NEEDED " " GPUS_BY_TASK " " TASKS : NEEDED));
	return kept;
}
