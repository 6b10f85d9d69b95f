// SPDX-License-Identifier: GPL-2.0-or-later
/* In each task, as the user and inside any container: waits for the agent, and obeys it. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "plugin/plugin.h"
#include "util/clock.h"

#define ANSWER_MS 1000

/*
 * The task still has slurmstepd's handlers, which would swallow scancel's SIGTERM and then run the
 * program. exec() is about to reset them anyway. Returns the signals that were blocked.
 */
static sigset_t admit_signals(const sigset_t *held)
{
	struct sigaction action;
	sigset_t blocked;

	for (int number = 1; number < NSIG; number++)
		if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN &&
		    action.sa_handler != SIG_DFL)
			signal(number, SIG_DFL);
	sigprocmask(SIG_SETMASK, held, &blocked);
	return blocked;
}

/* The script would have set its traps by now, so it gets these once it has had time to. */
static void pass_on_later(const sigset_t *held)
{
	pid_t script = getpid();

	for (int number; (number = sigtimedwait(held, NULL, &(struct timespec){ 0 })) > 0;) {
		pid_t child = fork();

		if (child == 0 && fork() == 0) {
			sleep(1);
			kill(script, number);
		}
		if (child == 0)
			_exit(0);
		if (child > 0)
			waitpid(child, NULL, 0);
	}
}

static struct result await_result(spank_t spank, const struct arguments *arguments,
				  const struct step *step)
{
	struct pollfd ready = { .fd = step->ready, .events = POLLIN };
	pid_t parent = getppid();
	sigset_t held;

	sigemptyset(&held);
	if (step->script) {
		sigaddset(&held, SIGUSR1);
		sigaddset(&held, SIGUSR2);
	}

	sigset_t blocked = admit_signals(&held);

	if (step->ready >= 0)
		TEMP_FAILURE_RETRY(poll(&ready, 1, clock_left(step->deadline)));

	struct result result = script_agree(spank, arguments, step, result_read(step->result));
	pass_on_later(&held);
	sigprocmask(SIG_SETMASK, &blocked, NULL);

	/* slurmstepd was killed, and nothing would ever end this task. */
	if (getppid() != parent)
		_exit(1);
	return result;
}

/* The agent has the coordinator tell the user, or else sends back the words to print. */
static void tell_agent(const struct step *step, const struct task_view *view)
{
	struct pollfd agent = { .fd = step->agent.lifeline, .events = POLLIN };
	char words[2048] =
		"snccl: warning: this task lacks the devices, libraries or memlock limit "
		"for RDMA; \"snccl check --local\" says which [agent-lost]\n";
	bool sent = send(agent.fd, view, sizeof(*view), MSG_NOSIGNAL | MSG_DONTWAIT) > 0;

	if (!view->trouble)
		return;
	if (sent && poll(&agent, 1, ANSWER_MS) > 0)
		recv(agent.fd, words, sizeof(words) - 1, MSG_DONTWAIT);
	dprintf(STDERR_FILENO, "%s", words);
}

/* Exiting is the only way to fail that neither drains the node nor runs the task. */
static void obey(spank_t spank, const struct step *step, struct result result, bool speaker)
{
	struct task_view view = result_check_needs(spank, result);
	const char *fatal = result_find(result, OP_FATAL_TROUBLE);

	EACH_RECORD(record, result) {
		if (*record == OP_SAY && speaker)
			dprintf(STDERR_FILENO, "%s\n", record + 1);
		if (*record == OP_LOG && speaker)
			slurm_info("%s", record + 1);
	}
	if (fatal && speaker)
		tell_agent(step, &view);
	if (result_find(result, OP_FAIL) || (fatal && view.trouble & strtoul(fatal, NULL, 10)))
		_exit(1);
	result_export(spank, result, !(view.trouble & (TROUBLE_DEVICES | TROUBLE_VERBS)));
	if (speaker && result_find(result, OP_REPORT))
		script_report(spank);
}

/* If snccl is switched off under a job, its parts must stay like the ranks that it has already. */
static bool keeps_scripts_values(spank_t spank, const struct arguments *arguments,
				 const struct step *step)
{
	const char *nodes = job_variable(spank, "SLURM_STEP_NUM_NODES");

	return arguments->mode != PLUGIN_ON && !step->script &&
	       job_variable(spank, SCRIPT_VARIABLE) &&
	       (step->daemons || (nodes && strcmp(nodes, "1") == 0));
}

/* A job that counts on the profile "torch" would fail without a clue. */
static void stand_by(spank_t spank, const struct options *options, const char *why, bool first)
{
	bool needs_master = options->profiles && strstr(options->profiles, "torch");

	if (first && options->explain)
		dprintf(STDERR_FILENO, "snccl: %s, so snccl sets nothing\n", why);
	if (first && needs_master && !job_variable(spank, STOOD_BY_VARIABLE))
		dprintf(STDERR_FILENO,
			"snccl: warning: %s; the profile torch does not apply, so the tasks get no "
			"MASTER_ADDR, MASTER_PORT or RANK; set them in the script [profile-unused]\n",
			why);
	if (needs_master)
		spank_setenv(spank, STOOD_BY_VARIABLE, "1", 1);
}

static void serve(spank_t spank, const struct arguments *arguments, const struct options *options,
		  const struct step *step, bool first)
{
	struct result result = await_result(spank, arguments, step);
	const char *node = job_variable(spank, "SLURMD_NODENAME");
	bool speaker = number_item(spank, S_TASK_ID) == 0;

	if (result_find(result, OP_STAND_BY))
		stand_by(spank, options, result_find(result, OP_STAND_BY), first);
	if (result.start)
		obey(spank, step, result, speaker);
	else if (speaker)
		dprintf(STDERR_FILENO,
			"snccl: %s: %s: the agent did not start, or died; no variable is set; "
			"check that the snccl program is installed there [agent-lost]\n",
			arguments->strict ? "error" : "warning", node ? node : "this node");
	if (!result.start && arguments->strict)
		_exit(1);
}

void task_prepare(spank_t spank, const struct arguments *arguments, const struct options *options,
		  const struct step *step)
{
	/* Slurm's own item counts within one component of a heterogeneous step. */
	const char *rank = step->script ? NULL : job_variable(spank, "SLURM_PROCID");
	struct task_news news = { TASK_STARTS, getpid(),
				  .rank = rank ? (int)strtol(rank, NULL, 10) : -1 };
	bool first = news.rank <= 0;
	bool on = arguments->mode == PLUGIN_ON;

	/* What one step was told must not reach the steps that its tasks start. */
	spank_unsetenv(spank, COORDINATOR_VARIABLE);
	spank_unsetenv(spank, REPORT_VARIABLE);
	spank_unsetenv(spank, step->script ? STOOD_BY_VARIABLE : PASSED_ON("nccl_report"));
	caller_forget(spank);
	if (!keeps_scripts_values(spank, arguments, step))
		exports_undo(spank);
	if (!on)
		stand_by(spank, options,
			 arguments->mode == PLUGIN_OFF ? "plugstack.conf has snccl off" :
							 "plugstack.conf says mode=observe",
			 first);
	else if (step->served)
		serve(spank, arguments, options, step, first);
	else if (step->reports)
		await_result(spank, arguments, step); /* until the counters have been read */
	if (on && !step->served && first && options->explain)
		dprintf(STDERR_FILENO,
			"snccl: this step has no GPUs, so it is left alone; ask for them, as with "
			"--gpus-per-node, or name the site's profile with --nccl-profile\n");
	/* A step of one node has no coordinator, and its agent no other way to the user. */
	if (step->served || step->reports)
		lifeline_send(step->agent.lifeline, news,
			      on && number_item(spank, S_TASK_ID) == 0 ? STDERR_FILENO : -1);
}
