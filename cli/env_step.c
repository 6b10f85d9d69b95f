// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/env_step.h"

#include <string.h>
#include <unistd.h>

#include "paths.h"
#include "slurm/whole_job.h"
#include "util/child.h"

#define SLURM_LINES_SHOWN 5

/* How one run of srun ended. */
struct attempt {
	struct child_end end;
	struct strings ours;   /* the lines on its stderr that are snccl's */
	struct strings others; /* which the user sees only if the step has failed */
};

/* A script's PATH may lack srun, as under --export=NONE, or hold some wrapper of that name. */
static const char *srun_program(const struct env_request *request)
{
	static const char *const usual[] = { SNCCL_SLURM_BIN "/srun", "/usr/bin/srun",
					     "/usr/local/bin/srun" };

	for (size_t i = !*SNCCL_SLURM_BIN; request->for_script && i < COUNT(usual); i++)
		if (access(usual[i], X_OK) == 0)
			return usual[i];
	return "srun";
}

static struct strings srun_words(const struct env_request *request, enum step_gpus gpus)
{
	struct strings options = text_split(
		"--export=ALL --input=none --mpi=none --chdir=/ --job-name=snccl-env", " ");
	struct strings words = { 0 };

	if (request->profiles)
		PUSH(options, fmt("--nccl-profile=%s", request->profiles));
	if (request->explain)
		PUSH(options, "--nccl-explain");
	PUSH(options, "/bin/true");
	PUSH(words, srun_program(request));
	strings_append(&words, whole_job_arguments(gpus, options));
	return words;
}

static struct strings srun_environment(const struct env_request *request, enum step_gpus gpus)
{
	struct strings environment = whole_job_environment(gpus);
	const char *gpus_here = getenv("SLURM_GPUS_ON_NODE");
	const char *memlock = getenv("SLURM_RLIMIT_MEMLOCK");

	KEEP(variable, environment,
	     !text_after(*variable, TOOL_VARIABLE "=") &&
		     !(request->profiles && text_after(*variable, PROFILE_VARIABLE "=")));
	PUSH(environment, TOOL_VARIABLE "=env");
	/* Slurm would show the task the job's profiles, though it obeys the step's. */
	if (request->profiles)
		PUSH(environment, fmt(PROFILE_VARIABLE "=%s", request->profiles));
	if (gpus_here && !caller_is_in_step())
		PUSH(environment, fmt(SCRIPT_GPUS_VARIABLE "=%s", gpus_here));
	if (request->for_script)
		PUSH(environment, fmt(FOR_SCRIPT_VARIABLE "=%s", memlock ? memlock : ""));
	return environment;
}

static bool run_srun(const struct env_request *request, enum step_gpus gpus,
		     struct attempt *attempt, const char **error)
{
	struct child *srun =
		child_start(srun_words(request, gpus), srun_environment(request, gpus), error);

	if (!srun)
		return false;
	/* The step may requeue the job, which ends this process too. */
	child_relay(srun, "snccl: ");
	*attempt = (struct attempt){ .end = child_finish(srun, request->deadline) };
	EACH(line, attempt->end.errors)
		PUSH(*(text_after(*line, "snccl: ") ? &attempt->ours : &attempt->others), *line);
	return true;
}

/* Had the step started and failed, snccl or a signal would be the cause. */
static bool was_not_created(const struct attempt *attempt)
{
	return attempt->end.status == 1 && !attempt->end.late && !attempt->ours.n;
}

static void show(struct strings lines, size_t most)
{
	for (size_t i = 0; i < lines.n && i < most; i++)
		fprintf(stderr, "%s\n", lines.at[i]);
}

static struct strings read_report(const char *bytes, size_t size)
{
	struct strings environment = { 0 };
	const char *at = memmem(bytes, size, REPORT_MARK, sizeof(REPORT_MARK));

	if (!at)
		return environment;
	for (at++; at < bytes + size && *at; at += strlen(at) + 1)
		PUSH(environment, at);
	PUSH(environment, NULL);
	return environment;
}

bool env_step_run(const struct env_request *request, struct strings *environment,
		  const char **error)
{
	/* A step that cannot share the job's GPUs would keep them if one of its nodes hung. */
	enum step_gpus gpus = whole_job_shares_gpus() ? WITH_JOBS_GPUS : WITHOUT_GPUS;
	struct attempt attempt;

	if (!run_srun(request, gpus, &attempt, error) ||
	    (gpus == WITH_JOBS_GPUS && was_not_created(&attempt) &&
	     !run_srun(request, WITHOUT_GPUS, &attempt, error)))
		return false;
	if (attempt.end.late)
		return failure(error, "the step that was to agree did not end in time");
	if (attempt.end.status) {
		show(attempt.others, SLURM_LINES_SHOWN);
		return failure(error, "the step that was to agree failed");
	}
	*environment = read_report(attempt.end.output, attempt.end.size);
	return true;
}
