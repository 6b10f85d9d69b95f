// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The SPANK plugin starts the two helpers and applies their result. It links only libc, and
 * parses no user's file and no network message, so it cannot take down slurmstepd or srun.
 */
#pragma once

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include <slurm/spank.h>

#include "plugin/spawn.h"

/* From the command line. */
struct options {
	char *profiles;
	bool explain;
	bool report;
	const char *on_fault; /* as an option of the coordinator; NULL leaves it to the policy */
};

/* What slurmstepd sets up for a step, and each of its tasks inherits. */
struct step {
	bool served;	  /* else it is left alone */
	bool script;	  /* a batch script, or salloc's interactive shell */
	bool daemons;	  /* its tasks are a launcher's */
	struct stat root; /* of the host, by which a task knows that it is in a container */
	int gpus;	  /* on this node */
	bool reports;
	struct helper agent;
	int result;
	int ready;
	int64_t deadline;
	uint32_t tasks_ended;
};

static inline const char *const *job_environment(spank_t spank)
{
	const char *const *environment = NULL;

	spank_get_item(spank, S_JOB_ENV, &environment);
	return environment;
}

/* NULL if the job has no such variable. */
static inline const char *job_variable(spank_t spank, const char *name)
{
	return environment_get(job_environment(spank), name);
}

/* For any item of 32 bits. It is 0 where Slurm does not know it. */
static inline uint32_t number_item(spank_t spank, spank_item_t item)
{
	uint32_t number = 0;

	spank_get_item(spank, item, &number);
	return number;
}

/* step.c: in slurmstepd, as root */
void step_start(spank_t spank, const struct arguments *arguments, const struct options *options,
		struct step *step);
void step_task_ended(spank_t spank, struct step *step);

/* task.c: in each task, as the user */
void task_prepare(spank_t spank, const struct arguments *arguments, const struct options *options,
		  const struct step *step);

/* result.c */
struct result {
	const char *start; /* NULL if the agent left none */
	const char *end;
};

#define EACH_RECORD(record, result)                                           \
	for (const char *(record) = (result).start; (record) != (result).end; \
	     (record) += strlen(record) + 1)

struct result result_read(int fd);
const char *result_find(struct result result, enum result_op op); /* that record's text, or NULL */
struct task_view result_check_needs(spank_t spank, struct result result);
void result_export(spank_t spank, struct result result, bool rdma_usable);
void exports_undo(spank_t spank);

/* script.c: if the result asks for the job's agreement, makes it and returns the new result */
struct result script_agree(spank_t spank, const struct arguments *arguments,
			   const struct step *step, struct result result);
void script_report(spank_t spank); /* in a task of the step that makes it */

/* caller.c: in srun, sbatch and salloc; and in each task, which must not pass that on */
bool caller_describe(void);		     /* true inside a job that has other nodes */
bool caller_describe_command(spank_t spank); /* true for a launcher's srun on a node */
void caller_forget(spank_t spank);

/* submit.c: in srun, sbatch and salloc */
bool submit_accepts(const struct arguments *arguments, const char *profiles);

/* Call it after the options of each of a step's components. It warns if they differ. */
void submit_compare_profiles(const char *profiles);

/* Nodes is 0 if their number is not known yet. A failure is told by the step's first node. */
void coordinator_start(const struct arguments *arguments, const struct options *options,
		       uint32_t nodes, bool launcher);
