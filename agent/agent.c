// SPDX-License-Identifier: GPL-2.0-or-later
/* The agent's stages, in order. Each returns a value, which no later stage changes. */
#include "agent/agent.h"

#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "agent/attend.h"
#include "agent/choose.h"
#include "agent/node.h"
#include "agent/result_file.h"
#include "output/tell.h"
#include "slurm/handoff/lifeline.h"
#include "util/clock.h"

/*
 * Finishes what the plugin began: it stays untraceable, drops the group that made it so, and dies
 * with slurmstepd. Had that died already, the lifeline would end it.
 */
static void settle_in(void)
{
	if (prctl(PR_SET_DUMPABLE, 0) < 0 || setresgid(getegid(), getegid(), getegid()) < 0)
		_exit(1);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	ignore_signals_for_tasks();
}

static struct job_step step_read(const struct agent_options *options)
{
	off_t size = lseek(FD_JOB_ENVIRONMENT, 0, SEEK_END);
	char *environment = NEW_N(char, MAX(size, 0) + 1);
	ssize_t got = pread(FD_JOB_ENVIRONMENT, environment, MAX(size, 0), 0);

	return step_describe(options, environment, MAX(got, 0));
}

/* NULL for a step that is left alone, and has no report to make. */
static const struct site *site_read(const struct job_step *step, const char *profiles_folder)
{
	if (step->options.left_alone && !step_variable(step, REPORT_VARIABLE))
		return NULL;
	return site_load(profiles_folder, step->options.config);
}

/* It stays in force if the agent dies. Where snccl sets nothing, the tasks need wait no longer. */
static void leave_fallback(const struct setup *setup, const struct node *node)
{
	struct result fallback = result_fallback(setup, node);

	result_leave(&fallback);
	if (setup->policy.mode != MODE_ON)
		result_release();
}

static void log_launch(const struct result *result, int64_t started)
{
	struct event launch = result->launch;

	launch.milliseconds = clock_ms() - started;
	if (result->logs)
		tell_logs(&launch);
}

void agent_run(const struct agent_options *options, const char *profiles_folder)
{
	const int64_t started = clock_ms();

	settle_in();

	const struct job_step step = step_read(options);
	const struct setup setup = setup_make(&step, site_read(&step, profiles_folder));
	const struct node described = node_describe(&setup);
	leave_fallback(&setup, &described);

	struct session session = session_open(&setup);
	const struct node node = setup.probes ? node_probe(&setup, &described) : described;
	const struct outcome outcome = choose(&setup, &node, &session);
	const struct result result = result_make(&setup, &node, &outcome);
	if (setup.sets)
		result_leave(&result);

	/* What happens to the counters and the links from here on is the step's. */
	const struct scene scene = { &setup, node, outcome.choice,
				     .own_address = session.own_address };
	const struct observers observers =
		result.fail && setup.sets ? (struct observers){ 0 } : observers_start(&scene);
	result_release();
	log_launch(&result, started);
	attend(scene, observers, &result, &session);
}
