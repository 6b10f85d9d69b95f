// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/env_step.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "paths.h"
#include "slurm/whole_job.h"
#include "util/clock.h"
#include "util/file.h"

#define MAX_REPORT ((size_t)16 << 20)

#define CANCEL_MS 2000
#define SLURM_LINES_SHOWN 5

/* How one run of srun ended. */
struct attempt {
	int status;
	bool late;
	int output;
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

	struct strings arguments = whole_job_arguments((const char *const *)environ, gpus, options);
	PUSH(words, srun_program(request));
	EACH(argument, arguments)
		PUSH(words, *argument);
	PUSH(words, NULL);
	return words;
}

static struct strings srun_environment(const struct env_request *request, enum step_gpus gpus)
{
	struct strings environment = whole_job_environment((const char *const *)environ, gpus);
	const char *gpus_here = getenv("SLURM_GPUS_ON_NODE");

	KEEP(variable, environment,
	     !text_after(*variable, TOOL_VARIABLE "=") &&
		     !(request->profiles && text_after(*variable, PROFILE_VARIABLE "=")));
	PUSH(environment, TOOL_VARIABLE "=env");
	/* Slurm would show the task the job's profiles, though it obeys the step's. */
	if (request->profiles)
		PUSH(environment, fmt(PROFILE_VARIABLE "=%s", request->profiles));
	if (gpus_here && !caller_is_in_step((const char *const *)environ))
		PUSH(environment, fmt(SCRIPT_GPUS_VARIABLE "=%s", gpus_here));
	PUSH(environment, NULL);
	return environment;
}

/* False if the deadline comes before the end. */
static bool copy_to_end(int fd, int64_t deadline, FILE *out)
{
	struct pollfd readable = { .fd = fd, .events = POLLIN };
	char bytes[4096];

	while (poll(&readable, 1, clock_left(deadline)) > 0) {
		ssize_t size = read(fd, bytes, sizeof(bytes));

		if (size <= 0)
			return true;
		fwrite(bytes, 1, size, out);
	}
	return false;
}

static void await_srun(pid_t srun, int errors, int64_t deadline, struct attempt *attempt)
{
	struct text text;
	FILE *out = text_open(&text);

	attempt->late = !copy_to_end(errors, deadline, out);
	if (attempt->late) {
		kill(srun, SIGTERM); /* which makes it cancel the step */
		if (!copy_to_end(errors, clock_ms() + CANCEL_MS, out))
			kill(srun, SIGKILL);
	}
	waitpid(srun, &attempt->status, 0);

	struct strings lines = text_split(text_close(&text), "\n");
	EACH(line, lines)
		PUSH(*(text_after(*line, "snccl: ") ? &attempt->ours : &attempt->others), *line);
}

static bool run_srun(const struct env_request *request, enum step_gpus gpus,
		     struct attempt *attempt, const char **error)
{
	struct strings words = srun_words(request, gpus);
	posix_spawn_file_actions_t actions;
	int errors[2];
	pid_t srun;

	*attempt = (struct attempt){ .output = memfd_create("snccl-report", MFD_CLOEXEC) };
	if (attempt->output < 0 || pipe2(errors, O_CLOEXEC) < 0)
		return failure(error, "cannot run srun: %s", strerror(errno));
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, attempt->output, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, errors[1], STDERR_FILENO);

	int problem = posix_spawnp(&srun, words.at[0], &actions, NULL, (char *const *)words.at,
				   (char *const *)srun_environment(request, gpus).at);
	posix_spawn_file_actions_destroy(&actions);
	close(errors[1]);
	if (!problem)
		await_srun(srun, errors[0], request->deadline, attempt);
	close(errors[0]);
	return !problem || failure(error, "cannot run srun: %s", strerror(problem));
}

/* Had the step started and failed, snccl or a signal would be the cause. */
static bool was_not_created(const struct attempt *attempt)
{
	return WIFEXITED(attempt->status) && WEXITSTATUS(attempt->status) == 1 && !attempt->late &&
	       !attempt->ours.n;
}

static void show(struct strings lines, size_t most)
{
	for (size_t i = 0; i < lines.n && i < most; i++)
		fprintf(stderr, "%s\n", lines.at[i]);
}

static struct strings read_report(int output)
{
	struct strings environment = { 0 };
	const char *error;
	size_t size;
	const char *bytes = file_read(fmt("/proc/self/fd/%d", output), MAX_REPORT, &size, &error);
	const char *at = bytes ? memmem(bytes, size, REPORT_MARK, sizeof(REPORT_MARK)) : NULL;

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
	struct attempt attempt;

	signal(SIGCHLD, SIG_DFL); /* if the caller ignores it, srun's status would be lost */
	if (!run_srun(request, WITH_JOBS_GPUS, &attempt, error) ||
	    (was_not_created(&attempt) && !run_srun(request, WITHOUT_GPUS, &attempt, error)))
		return false;
	show(attempt.ours, SIZE_MAX);
	if (attempt.late)
		return failure(error, "the step that was to agree did not end in time");
	if (attempt.status) {
		show(attempt.others, SLURM_LINES_SHOWN);
		return failure(error, "the step that was to agree failed");
	}
	*environment = read_report(attempt.output);
	return true;
}
