// SPDX-License-Identifier: GPL-2.0-or-later
/* The agent's stages, in order. Each returns a value, which no later stage changes. */
#include "agent/agent.h"

#include <signal.h>
#include <sys/prctl.h>

#include "output/tell.h"
#include "util/file.h"
#include "util/timed_call.h"

#define LINGER_MS 3000

/* A larger one is not read, and so shows no need for the job's agreement. */
#define LARGEST_SCRIPT ((size_t)256 << 10)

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

static struct readings read_files(const struct job_step *step, const char *profiles_folder)
{
	const struct agent_options *options = &step->options;
	const char *earlier = step->script.node ? step_variable(step, POLICY_VARIABLE) : NULL;
	struct readings readings = { 0 };
	struct timespec now;
	const char *error;

	if (options->left_alone && !step_variable(step, REPORT_VARIABLE))
		return readings;
	/* The kernel stamps files by the coarse clock. */
	clock_gettime(CLOCK_REALTIME_COARSE, &now);
	readings.time = now.tv_sec * 1000000000 + now.tv_nsec;
	readings.site = site_load(profiles_folder, options->config);
	if (earlier && site_changed_since(options->config, step->script.started)) {
		earlier = from_one_word(earlier);
		readings.earlier = site_parse(profiles_folder, "the policy at the job's start",
					      earlier, strlen(earlier));
	}
	if (options->script && !step->one_node)
		readings.script = file_read(options->script, LARGEST_SCRIPT, NULL, &error);
	return readings;
}

/* It stays in force if the agent dies. Where snccl sets nothing, the tasks need wait no longer. */
static void leave_fallback(const struct setup *setup, const struct node *node)
{
	struct result fallback = result_fallback(setup, node);

	result_leave(&fallback);
	if (setup->policy.mode != MODE_ON)
		result_release();
}

/* The step need wait no longer. What is stuck on a slow server gets a last chance. */
static void take_leave(const struct node *node)
{
	prctl(PR_SET_PDEATHSIG, 0);
	/* A thread that is stuck in a sick driver would keep it open past the exit. */
	shutdown(FD_LIFELINE, SHUT_RDWR);
	tell_linger();
	if (node->late_files)
		timed_call_wait(node->late_files, clock_ms() + LINGER_MS);
}

void agent_run(const struct agent_options *options, const char *profiles_folder)
{
	const int64_t started = clock_ms();

	settle_in();

	const struct job_step step = step_read(options);
	const struct setup setup = setup_make(&step, read_files(&step, profiles_folder));
	const struct node described = node_describe(&setup);
	leave_fallback(&setup, &described);

	struct session session = session_open(&setup);
	const struct node probed = setup.probes ? node_probe(&setup, &described) : described;
	const struct node node = node_read_files(&setup, &probed);
	if (node.user_settings.n > described.user_settings.n)
		leave_fallback(&setup, &node);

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

	struct event launch = result.launch;
	launch.milliseconds = clock_ms() - started;
	if (result.logs)
		tell_logs(&launch);
	if (result.compared)
		session_send(&session, (struct packet){ PACKET_PART, .options = setup.options,
							.review = *result.launch.reviews.at,
							.chosen_by = result.compared });
	attend(scene, observers, &result, &session);
	take_leave(&node);
}
