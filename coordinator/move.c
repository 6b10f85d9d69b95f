// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * --nccl-on-fault=requeue: when to move a batch job off its sick nodes. It falls to a coordinator,
 * as Slurm's commands must run inside the job, and agents are outside it. The script's agent holds
 * off the job's end for a moment, for as long as a coordinator is connected to it.
 */
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "coordinator/coordinator.h"
#include "output/step_json.h"
#include "slurm/requeue.h"
#include "util/hostlist.h"

/*
 * After a requeue, the script should not go on until Slurm's signal comes. Nor should the run end
 * at once: slurmd would refuse the next, if the user let that start within the same second.
 */
#define STAY_SECONDS 2

/* A script that fails so soon after its launcher has ended, fails for the launcher's program. */
#define SCRIPT_FOLLOWS_MS 10000

#define RECALL_MS 2000
#define RECALLED "recalled=;"

static bool is_wanted(const struct coordinator *coordinator, const struct step_options *options)
{
	const struct srun_options *srun = &coordinator->srun;

	return srun->in_script && srun->script && options && !options->observing &&
	       !options->for_check &&
	       (srun->on_fault ? text_equal(srun->on_fault, "requeue") : options->requeues);
}

static const char *job_of(const struct coordinator *coordinator)
{
	return text_split(coordinator->srun.script, "/").at[0];
}

static void say(struct findings findings, int script)
{
	struct strings lines = user_lines(&(struct event){ EVENT_REQUEUE, .news = findings });

	if (!handover_say(script, lines))
		tell_user(lines);
}

/* Under "srun --jobid", the step is of another job than the script. */
static bool is_batch_job_of(struct job_parts job, const struct step_options *options)
{
	EACH(part, job)
		if (text_equal(job_field(*part, "JobId"), options->job))
			return !text_equal(job_field(*part, "BatchFlag"), "0");
	return false;
}

/* Returns whether this run of the job is over. Words go by way of the script's agent, unless -1. */
static bool move(const struct coordinator *coordinator, const struct step_options *options,
		 struct strings nodes, int script, bool explains, int64_t deadline)
{
	int lock = siblings_lock(job_of(coordinator), deadline);
	const char *error = NULL;
	struct job_parts job = job_parts_read(job_of(coordinator), deadline, &error);
	bool ours = is_batch_job_of(job, options);
	bool over = ours && !text_equal(job_field(*job.at, "JobState"), "RUNNING");
	struct findings findings = { 0 };

	if (ours && !over && job_can_move(job, nodes, deadline, &error)) {
		FIND(&findings, FINDING_JOB_REQUEUED, NULL,
		     fmt("requeueing the job without %s", hostlist_brief(nodes)),
		     fmt("this is move %d of at most %d", job_moves(job) + 1, MOST_MOVES));
		/* Afterwards may be too late. */
		say(findings, script);
		tell_logs(&(struct event){ EVENT_REQUEUE, options, findings,
					   .nodelist = hostlist_fold(nodes) });
		over = job_move(job, nodes, deadline, &error);
		explains = true;
		findings.n = 0;
	}
	if (!over && error && explains)
		FIND(&findings, FINDING_JOB_STAYS, NULL,
		     fmt("the job stays on %s", hostlist_brief(nodes)), error);
	say(findings_judged(findings, NULL, &options->quiet), script);
	close(lock);
	if (over)
		sleep(STAY_SECONDS);
	return over;
}

void move_recall(const struct coordinator *coordinator, const struct step_options *options,
		 struct findings *findings)
{
	if (!coordinator->srun.restarted || !is_wanted(coordinator, options))
		return;

	const char *told = handover_swap_told(coordinator->srun.script, RECALLED);
	if (!told || strstr(told, RECALLED))
		return;

	const char *error;
	struct job_parts job =
		job_parts_read(job_of(coordinator),
			       MIN(clock_ms() + RECALL_MS, coordinator->launch.deadline), &error);
	if (job.n && job_moved_from(job))
		FIND(findings, FINDING_JOB_REQUEUED, NULL,
		     fmt("the job was requeued to get away from %s", job_moved_from(job)),
		     fmt("that was move %d of at most %d", job_moves(job), MOST_MOVES));
}

/* Other faults of a node do not cost enough for the wait, unless the site makes them fatal. */
static bool costs_rails(enum finding_code code)
{
	return code == FINDING_RAIL_DROPPED || code == FINDING_RAILS_MISSING ||
	       code == FINDING_RAILS_UNEQUAL || code == FINDING_TCP_FALLBACK ||
	       code == FINDING_FABRIC_MISSING || code == FINDING_AGREED_PORT_DOWN ||
	       code == FINDING_AGREEMENT_MISSING;
}

struct strings move_suspects(const struct coordinator *coordinator, const struct event *launch)
{
	if (!launch->findings.n || !is_wanted(coordinator, launch->options))
		return (struct strings){ 0 };

	struct findings findings = findings_judged(launch->findings, &launch->options->fail, NULL);
	KEEP(finding, findings, costs_rails(finding->code) || finding->severity == SEVERITY_ERROR);
	return blamed_nodes(findings, coordinator->roster.nodelist);
}

bool move_at_launch(const struct coordinator *coordinator, const struct event *launch,
		    struct strings nodes)
{
	int64_t deadline = clock_ms() + MOVE_PATIENCE_MS;
	struct pollfd ends[] = { { handover_call(coordinator->srun.script, CALLER_COORDINATOR),
				   POLLIN, 0 },
				 { FD_LIFELINE, POLLIN, 0 } };

	if (coordinator->phase != PHASE_OVER)
		deadline = MIN(deadline, coordinator->launch.deadline);
	if (!move(coordinator, launch->options, nodes, -1, launch->news.n, deadline)) {
		close(ends->fd);
		return false;
	}
	poll(ends, COUNT(ends), clock_left(deadline));
	return true;
}

static void move_after_failure(struct coordinator *coordinator)
{
	const struct story *story = &coordinator->story;
	struct findings findings = history_conclude(&story->history, story->tallies, true);
	/* Alone, the script's agent cannot tell a switch's fault from its own. */
	bool script_too = coordinator->server.script_end == SCRIPT_FAILED_AFTER_FAULT &&
			  !findings_codes(findings).has[FINDING_SWITCH_SUSPECTED];

	EACH(peer, coordinator->peers)
		if (peer->unreachable && !peer->ended)
			FIND(&findings, FINDING_NODE_UNREACHABLE, peer->name, .fact = "");

	struct strings nodes = blamed_nodes(findings, NULL);
	if (script_too)
		strings_add_once(&nodes, strchr(coordinator->srun.script, '/') + 1);
	if (!nodes.n)
		return;
	coordinator->move_tried = true;
	send(FD_LIFELINE, "", 1, MSG_NOSIGNAL);
	move(coordinator, story->options, nodes, coordinator->server.script, true,
	     clock_ms() + MOVE_PATIENCE_MS);
	tell_flush();
}

/* A step that is ended from outside has not failed, unless it went with a script that did. */
void move_after_step(struct coordinator *coordinator)
{
	if (is_wanted(coordinator, coordinator->story.options) &&
	    (coordinator->crashed || coordinator->server.script_end >= SCRIPT_FAILED))
		move_after_failure(coordinator);
}

/* A launcher's daemons may end well when its ranks did not, and one rank runs beside the script. */
void move_after_script(struct coordinator *coordinator)
{
	struct server *server = &coordinator->server;
	struct pollfd script = { .fd = server->script, .events = POLLIN };

	if (!coordinator->srun.launcher || coordinator->move_tried || server->script_end ||
	    script.fd < 0 || !is_wanted(coordinator, coordinator->story.options) ||
	    poll(&script, 1, SCRIPT_FOLLOWS_MS) <= 0)
		return;
	server->script_end = handover_script_ended(script.fd);
	if (server->script_end >= SCRIPT_FAILED)
		move_after_failure(coordinator);
}
