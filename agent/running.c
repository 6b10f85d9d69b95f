// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The agent while its tasks run. What it has to say goes to the coordinator, which folds it with
 * what the other nodes say. Without one, it writes to the stderr that its first task has lent it.
 */
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "agent/agent.h"
#include "agent/watcher.h"
#include "output/fault_teller.h"
#include "output/tell.h"
#include "proto/handover.h"
#include "slurm/handoff/lifeline.h"
#include "util/clock.h"

/* A step that is over by then is spared the packet. */
#define ANNOUNCE_MS 250

/* Not at once, as the slurmstepd of the step before may still be on its way out. */
#define FIRST_SAMPLE_MS 1000

/* How long the step's end waits for the coordinator to answer, and to take the last words. */
#define FAREWELL_MS 400

/* How long a script's end waits for the last words of steps that were still running. */
#define STEPS_END_MS 1200

struct run {
	struct agent *agent;
	struct handover handover; /* in a script */
	int script;		  /* in a step, the connection to that; else -1 */
	struct fault_teller teller;
	struct arena choice_memory; /* holds a choice that a step has passed on */
	int64_t announce_at;
	int64_t sample_at;
	bool started; /* the first task has been heard from, and stderr is the user's */
	bool failed;
	bool cancelled;
	bool over;
	bool hurried;
};

void agent_notify(struct agent *agent, struct findings findings)
{
	findings_append(&agent->notices, findings);
}

/* The steps of snccl's own tools run no program of the user's. */
bool agent_watches(const struct agent *agent)
{
	return !agent->policy.no_watch && !job_variable(&agent->job, TOOL_VARIABLE);
}

static bool has_coordinator(const struct run *run)
{
	return run->agent->session.state == SESSION_OPEN && run->agent->session.welcomed;
}

static bool awaits_welcome(const struct run *run)
{
	return run->agent->session.state == SESSION_OPEN && !run->agent->session.welcomed;
}

static void send_notice(struct agent *agent, struct findings findings)
{
	session_send(&agent->session, (struct packet){ PACKET_NOTICE, .options = agent->options,
						       .review.findings = findings });
}

static void pass_on_notices(struct run *run)
{
	struct agent *agent = run->agent;

	if (!agent->notices.n || !(has_coordinator(run) || (run->started && !awaits_welcome(run))))
		return;
	if (has_coordinator(run))
		send_notice(run->agent, agent->notices);
	else
		tell(lines_of_findings(&run->agent->options, agent->notices));
	agent->notices = (struct findings){ 0 };
}

static const char *interface_to_srun(const struct agent *agent)
{
	EACH(interface, agent->node.inventory->interfaces)
		EACH(address, interface->addresses)
			if (address_same_host(*address, agent->session.own_address))
				return interface->name;
	return NULL;
}

/* From then on, the coordinator tells the user if this node stops answering. */
static void announce_watching(struct run *run)
{
	struct agent *agent = run->agent;
	const char *interface = agent->watcher ? interface_to_srun(agent) : NULL;

	if (interface)
		session_send(&agent->session,
			     (struct packet){ PACKET_WATCHING, .options = agent->options,
					      .interface = interface });
	run->announce_at = NEVER;
}

static void sample(struct run *run)
{
	struct agent *agent = run->agent;
	struct faults news =
		agent->watcher ? watcher_sample(agent->watcher, clock_ms()) : (struct faults){ 0 };

	if (news.n && has_coordinator(run)) {
		session_send(&agent->session,
			     (struct packet){ PACKET_FAULTS, .options = agent->options,
					      .faults = news });
	} else if (news.n) {
		history_add_news(&run->teller.history, agent->node.name, news);
		fault_teller_tell_news(&run->teller);
	}
}

/* A task in trouble waits for the words to print, which are none if the coordinator has them. */
static void hear_view(struct run *run, struct task_view view)
{
	struct findings findings = agent_task_findings(run->agent, view);
	struct strings lines = { 0 };

	if (!view.trouble)
		return;
	if (!has_coordinator(run))
		lines = lines_of_findings(&run->agent->options, findings);
	else if (findings.n)
		send_notice(run->agent, findings);
	PUSH(lines, "");

	const char *words = strings_join(lines, "\n");
	send(FD_LIFELINE, words, strlen(words) + 1, MSG_NOSIGNAL);
}

static void hear_plugin(struct run *run)
{
	union {
		char event;
		struct task_view view;
	} said;
	int lent;
	ssize_t size = lifeline_receive(FD_LIFELINE, &said, sizeof(said), &lent);

	if (size == sizeof(said.view))
		hear_view(run, said.view);
	if (lent >= 0) {
		dup2(lent, STDERR_FILENO);
		close(lent);
	}
	run->started |= size == 1 && said.event == TASK_STARTS;
	run->failed |= size == 1 && said.event == TASK_FAILED;
	run->cancelled |= size == 1 && said.event == TASK_CANCELLED;
	run->over |= size <= 0;
}

static void hear_coordinator(struct run *run, short events)
{
	struct session *session = &run->agent->session;
	struct packet packet;

	session_serve(session, events);
	while (session_take(session, &packet))
		run->hurried |= packet.type == PACKET_HURRY;
	if (awaits_welcome(run) && !clock_left(session->deadline))
		session_close(session, SESSION_UNREACHABLE);
}

/* After its steps the script's watcher starts afresh, and so knows nothing of what they told. */
static void hear_steps(struct run *run)
{
	struct agent *agent = run->agent;
	struct arena memory = { 0 };
	struct arena *outer = mem_use(&memory);
	const struct choice *choice = handover_serve(&run->handover);

	mem_use(NULL);
	if (choice && !agent->node.inventory)
		agent_probe(agent);
	mem_use(outer);

	bool taken_over = handover_count(&run->handover, CALLER_AGENT);
	choice = choice && agent_has(agent, choice) ? choice : NULL;
	if (choice || taken_over) {
		sample(run);
		watcher_free(agent->watcher);
		agent->watcher = NULL;
	}
	mem_free(choice ? &run->choice_memory : &memory);
	if (choice) {
		run->choice_memory = memory;
		agent->choice = choice;
	}
	if (!agent->watcher && !taken_over && agent_watches(agent)) {
		agent->watcher = watcher_start("", &agent->node, agent->choice);
		if (run->handover.taken_over)
			watcher_take_links_as_found(agent->watcher);
	}
}

/* With nothing more to say, it lets the coordinator end. */
static void leave_if_idle(struct run *run)
{
	struct agent *agent = run->agent;
	bool task_may_speak = agent->choice && agent->policy.mode == MODE_ON && !run->started;

	if (!has_coordinator(run) || task_may_speak || agent->watcher || agent->measurement)
		return;
	session_send(&agent->session, (struct packet){ .type = PACKET_END });
	if (!agent->session.link.out.size)
		session_close(&agent->session, SESSION_STEP_OVER);
}

static int64_t next_alarm(const struct run *run)
{
	if (awaits_welcome(run))
		return run->agent->session.deadline;
	return run->agent->watcher || run->agent->measurement ?
		       MIN(run->announce_at, run->sample_at) :
		       NEVER;
}

static void take_turn(struct run *run)
{
	pass_on_notices(run);
	leave_if_idle(run);

	struct pollfd polled[] = { session_polled(&run->agent->session),
				   { .fd = FD_LIFELINE, .events = POLLIN },
				   { .fd = run->handover.poller, .events = POLLIN },
				   { .fd = run->script, .events = POLLIN } };
	poll(polled, COUNT(polled), clock_left(next_alarm(run)));
	hear_coordinator(run, polled[0].revents);
	if (polled[3].revents) {
		run->hurried |= handover_script_ended(run->script);
		run->script = run->hurried ? run->script : -1;
	}
	if (polled[2].revents)
		hear_steps(run);
	else if (polled[1].revents)
		hear_plugin(run);
	if (awaits_welcome(run))
		return;
	if (!clock_left(run->announce_at))
		announce_watching(run);
	if (clock_left(run->sample_at))
		return;
	sample(run);
	if (run->agent->measurement)
		agent_note_other_steps(run->agent);
	run->sample_at = clock_ms() + watcher_pause_ms(run->agent->watcher);
}

/* Until the coordinator has answered the greeting, and all that was sent has left. */
static void drain(struct run *run)
{
	struct session *session = &run->agent->session;
	int64_t deadline = clock_ms() + FAREWELL_MS;

	while ((awaits_welcome(run) || session->link.out.size) && clock_left(deadline)) {
		struct pollfd polled = session_polled(session);

		poll(&polled, 1, clock_left(deadline));
		hear_coordinator(run, polled.revents);
	}
}

static void say_last_words(struct run *run)
{
	struct agent *agent = run->agent;
	struct packet end = { PACKET_END, .options = agent->options,
			      .failed = run->failed || run->hurried };
	struct traffic_reports reports = { 0 };

	if (agent->watcher)
		end.faults = watcher_finish(agent->watcher, clock_ms());
	if (agent->measurement && !run->handover.taken_over)
		PUSH(reports, agent_report(agent));
	drain(run);
	if (awaits_welcome(run))
		session_close(&agent->session, SESSION_UNREACHABLE);
	pass_on_notices(run);
	if (has_coordinator(run)) {
		EACH(report, reports)
			session_send(&agent->session,
				     (struct packet){ PACKET_REPORT, .report = *report });
		session_send(&agent->session, end);
		drain(run);
		return;
	}
	/* The reports of many nodes, each by itself, would bury the job's output. */
	if (reports.n && agent->job.in_step.nodes == 1)
		tell(lines_of_report(reports, (struct findings){ 0 }));
	history_add_last(&run->teller.history, agent->node.name, end.faults);
	run->teller.failed = end.failed;
	/* When its job is cancelled, srun stops relaying what the tasks' stderr still holds. */
	if ((run->cancelled || run->hurried) && run->script >= 0)
		run->teller.script = &run->script;
	fault_teller_finish(&run->teller);
}

static void meet_script_or_steps(struct run *run)
{
	const struct agent *agent = run->agent;
	const struct job *job = &agent->job;
	const char *script = fmt("%s/%s", job->options.job, job->options.node);

	if (!job->options.step) {
		if (agent->policy.mode != MODE_OFF)
			run->handover = handover_open(script);
	} else if (job->role == ROLE_JOB_AGREEMENT && agent->choice) {
		handover_pass_choice(script, agent->choice);
	} else if (agent->watcher || agent->measurement) {
		run->script = handover_call(script, CALLER_AGENT);
	}
}

void agent_attend(struct agent *agent)
{
	struct run run = { agent,
			   .handover.poller = -1,
			   .script = -1,
			   .teller.options = &agent->options,
			   .announce_at = clock_ms() + ANNOUNCE_MS,
			   .sample_at = clock_ms() + FIRST_SAMPLE_MS };
	struct arena scratch = { 0 };

	meet_script_or_steps(&run);
	mem_use(&scratch);
	hear_coordinator(&run, 0);
	while (!run.over && !run.hurried) {
		take_turn(&run);
		mem_free(&scratch);
	}
	mem_use(NULL);

	int64_t deadline = clock_ms() + STEPS_END_MS;
	say_last_words(&run);
	handover_end(&run.handover, deadline);
	if (run.script >= 0)
		close(run.script);
	session_close(&agent->session, SESSION_STEP_OVER);
	/* slurmstepd waits for every copy of a task's stderr to close. */
	dup2(STDIN_FILENO, STDERR_FILENO);
	/* After reaping a child that it does not know, slurmstepd sleeps for 100 ms. */
	while (!run.over)
		hear_plugin(&run);
	/* A thread that is stuck in a sick driver would keep it open past the exit. */
	shutdown(FD_LIFELINE, SHUT_RDWR);
}
