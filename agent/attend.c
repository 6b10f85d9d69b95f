// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What the observers see goes to the coordinator, which folds it with what the other nodes say.
 * Without one, the agent tells its own story, on the stderr that its first task has lent it.
 */

#include <signal.h>
#include <sys/wait.h>

#include "agent/agent.h"
#include "output/tell.h"
#include "proto/handover.h"
#include "watch/story.h"

/* How long the step's end waits for the coordinator to answer, and to take the last words. */
#define FAREWELL_MS 400

/* How long a script's end waits for the last words of steps that were still running. */
#define STEPS_END_MS 1200

struct run {
	struct scene scene;
	struct observers observers;
	struct session *session;
	struct story story;	  /* used only without a coordinator */
	struct findings notices;  /* not yet passed on */
	struct handover handover; /* in a script */
	int script;		  /* in a step, the connection to that; else -1 */
	bool started;		  /* the first task has been heard from, and stderr is the user's */
	bool failed;
	bool cancelled;
	bool crashed;  /* a task failed before any was cancelled */
	bool compared; /* a script's ranks with its steps */
	bool over;
	bool hurried;
};

struct observers observers_start(const struct scene *scene)
{
	struct observers observers = { 0 };

	PUSH(observers, links_start(scene));
	PUSH(observers, ranks_start(scene));
	PUSH(observers, traffic_start(scene));
	KEEP(observer, observers, *observer);
	return observers;
}

static bool has_coordinator(const struct run *run)
{
	return run->session->state == SESSION_OPEN && run->session->welcomed;
}

static bool awaits_welcome(const struct run *run)
{
	return run->session->state == SESSION_OPEN && !run->session->welcomed;
}

static void tell_events(struct run *run, struct events events)
{
	/* When its job is cancelled, srun stops relaying what the tasks' stderr still holds. */
	bool by_script = (run->cancelled || run->hurried) && run->script >= 0;

	EACH(event, events) {
		struct strings lines = user_lines(event);

		if (!by_script || !handover_say(run->script, lines))
			tell_user(lines);
		tell_logs(event);
	}
}

static void pass_on(struct run *run, struct observation seen)
{
	const struct setup *setup = run->scene.setup;

	if (has_coordinator(run) || (run->started && !awaits_welcome(run))) {
		findings_append(&seen.notices, run->notices);
		run->notices.n = 0;
	}
	if (!seen.last && !observation_has_news(&seen))
		return;
	if (has_coordinator(run)) {
		session_send(run->session, (struct packet){ PACKET_SEEN, .options = setup->options,
							    .seen = seen });
		return;
	}
	/* The reports of many nodes, each by itself, would bury the job's output. */
	if (setup->step.in_step.nodes > 1)
		seen.reports.n = 0;
	story_add(&run->story, run->scene.node.name, &seen, clock_ms());
	tell_events(run, seen.last ? story_finish(&run->story, (struct findings){ 0 }, clock_ms()) :
				     story_take(&run->story, clock_ms()));
}

static void tell_of_nccls_choice(struct run *run, bool agreed)
{
	struct arena *outer = mem_use(NULL);

	run->compared = true;
	run->notices = handover_untold(&run->handover,
				       choose_nothing(run->scene.setup, &run->scene.node, agreed));
	mem_use(outer);
}

/* A script probes its node only once it turns out to have ranks, or is brought a choice. */
static bool probe_late(struct run *run, bool agreed)
{
	struct scene *scene = &run->scene;

	if (scene->node.inventory || scene->setup->source != FROM_JOB)
		return false;

	struct arena *outer = mem_use(NULL);
	scene->node = node_probe(scene->setup, &scene->node);
	mem_use(outer);
	if (!agreed)
		tell_of_nccls_choice(run, false);
	return true;
}

/* Samples the observers that are due by then. */
static void observe(struct run *run, int64_t then)
{
	struct observation seen = { 0 };

	EACH(observer, run->observers)
		if ((*observer)->due <= then)
			(*observer)->sample(*observer, &run->scene, &seen);
	EACH(rank, seen.ranks) {
		if (rank->role == PROCESS_RANK && probe_late(run, false))
			EACH(observer, run->observers)
				(*observer)->due = 0;
		/* The script has unset the ports that were agreed for it. */
		if (rank->has_no_ports && run->scene.setup->duties.leads_job && !run->compared &&
		    run->scene.choice && run->scene.choice->ports.n)
			tell_of_nccls_choice(run, true);
	}
	pass_on(run, seen);
}

/* A task in trouble waits for the words to print, which are none if the coordinator has them. */
static void hear_view(struct run *run, struct task_view view)
{
	struct event event = { EVENT_NOTICE, &run->scene.setup->options,
			       .news = task_findings(&run->scene.node, view) };
	struct strings lines = { 0 };

	if (!view.trouble)
		return;
	if (has_coordinator(run))
		pass_on(run, (struct observation){ .notices = event.news });
	else
		lines = user_lines(&event);
	PUSH(lines, "");

	const char *words = strings_join(lines, "\n");
	send(FD_LIFELINE, words, strlen(words) + 1, MSG_NOSIGNAL);
}

static void hear_task(struct run *run, const struct task_news *news)
{
	int status = news->event == TASK_ENDED ? news->status : 0;

	run->failed |= status;
	run->cancelled |=
		WIFSIGNALED(status) && (WTERMSIG(status) == SIGTERM || WTERMSIG(status) == SIGKILL);
	run->crashed |= run->failed && !run->cancelled;
	EACH(observer, run->observers)
		if ((*observer)->hear)
			(*observer)->hear(*observer, news);
}

static void hear_plugin(struct run *run)
{
	union {
		struct task_news news;
		struct task_view view;
	} said;
	int lent;
	ssize_t size = lifeline_receive(FD_LIFELINE, &said, sizeof(said), &lent);

	if (size == sizeof(said.view))
		hear_view(run, said.view);
	if (size == sizeof(said.news))
		hear_task(run, &said.news);
	if (lent >= 0) {
		dup2(lent, STDERR_FILENO);
		close(lent);
		run->started = true;
	}
	run->over |= size <= 0;
}

static void hear_coordinator(struct run *run, short events)
{
	struct packet packet;

	session_serve(run->session, events);
	while (session_take(run->session, &packet))
		run->hurried |= packet.type == PACKET_HURRY;
	if (awaits_welcome(run) && !clock_left(run->session->deadline))
		session_close(run->session, SESSION_UNREACHABLE);
}

/* The steps of a script change its scene: they bring it a choice, and take over its links. */
static void hear_steps(struct run *run)
{
	struct scene *scene = &run->scene;
	const struct choice *choice = handover_serve(&run->handover);
	bool taken_over = handover_count(&run->handover, CALLER_AGENT);
	bool launches = handover_count(&run->handover, CALLER_LAUNCHER);
	bool probed = (choice || launches) && probe_late(run, choice);

	story_add_passed(&run->story, run->handover.passed);
	run->handover.passed = (struct passed_ranks){ 0 };
	if (choice && scene->node.inventory && node_has(&scene->node, choice))
		scene->choice = choice;
	else if (taken_over == scene->taken_over && !probed)
		return;
	scene->taken_over = taken_over;
	observe(run, NEVER);
}

/* With nothing more to say, it lets the coordinator end. */
static void leave_if_idle(struct run *run)
{
	bool task_may_speak = run->scene.choice && run->scene.setup->sets && !run->started;

	if (!has_coordinator(run) || task_may_speak || run->observers.n)
		return;
	pass_on(run, (struct observation){ .last = true });
	if (!run->session->link.out.size)
		session_close(run->session, SESSION_STEP_OVER);
}

static void take_turn(struct run *run)
{
	if (!awaits_welcome(run))
		observe(run, clock_ms());
	if (run->story.is_script && handover_count(&run->handover, CALLER_NONE) == HANDOVER_CALLERS)
		tell_events(run, story_between_steps(&run->story, clock_ms()));
	if (story_due(&run->story) <= clock_ms())
		tell_events(run, story_take(&run->story, clock_ms()));
	leave_if_idle(run);

	struct observer *hasty = NULL;
	int64_t due = NEVER;
	EACH(observer, run->observers) {
		hasty = (*observer)->news ? *observer : hasty;
		due = MIN(due, (*observer)->due);
	}

	struct pollfd polled[] = { session_polled(run->session),
				   { .fd = FD_LIFELINE, .events = POLLIN },
				   { .fd = run->handover.poller, .events = POLLIN },
				   { .fd = run->script, .events = POLLIN },
				   { .fd = hasty ? hasty->news : -1, .events = POLLIN } };
	poll(polled, COUNT(polled), clock_left(awaits_welcome(run) ? run->session->deadline : due));
	hear_coordinator(run, polled[0].revents);
	if (hasty && polled[4].revents)
		hasty->due = 0;
	if (polled[3].revents) {
		run->hurried |= handover_script_ended(run->script);
		run->script = run->hurried ? run->script : -1;
	}
	if (polled[2].revents)
		hear_steps(run);
	else if (polled[1].revents)
		hear_plugin(run);
}

/* Until the coordinator has answered the greeting, and all that was sent has left. */
static void drain(struct run *run)
{
	int64_t deadline = clock_ms() + FAREWELL_MS;

	while ((awaits_welcome(run) || run->session->link.out.size) && clock_left(deadline)) {
		struct pollfd polled = session_polled(run->session);

		poll(&polled, 1, clock_left(deadline));
		hear_coordinator(run, polled.revents);
	}
}

static void say_last_words(struct run *run)
{
	struct observation seen = { .last = true,
				    .failed = run->failed || run->hurried,
				    .crashed = run->crashed };
	int64_t deadline = clock_ms() + STEPS_END_MS;

	EACH(observer, run->observers)
		(*observer)->finish(*observer, &run->scene, &seen);
	handover_end(&run->handover,
		     !run->crashed				   ? SCRIPT_ENDED :
		     run->story.history.entries.n || seen.faults.n ? SCRIPT_FAILED_AFTER_FAULT :
								     SCRIPT_FAILED,
		     deadline);
	story_add_passed(&run->story, run->handover.passed);
	drain(run);
	if (awaits_welcome(run))
		session_close(run->session, SESSION_UNREACHABLE);
	pass_on(run, seen);
	drain(run);
}

static void meet_script_or_steps(struct run *run, const struct result *result)
{
	const struct setup *setup = run->scene.setup;
	const char *script = fmt("%s/%s", setup->options.job, run->scene.node.name);

	if (!setup->step.options.step) {
		if (setup->policy.mode != MODE_OFF)
			run->handover = handover_open(script);
		if (!result->job.agree)
			handover_untold(&run->handover, result->launch.news);
	} else if (setup->duties.shares && run->scene.choice) {
		handover_pass_choice(script, *run->scene.choice);
	} else if (run->observers.n) {
		run->script = handover_call(script, CALLER_AGENT);
	}
}

void attend(struct scene scene, struct observers observers, const struct result *result,
	    struct session *session)
{
	struct run run = { scene,
			   observers,
			   session,
			   story_open(false),
			   .notices = result->notices,
			   .handover.poller = -1,
			   .script = -1 };
	struct arena scratch = { 0 };

	/* Without a coordinator, a step on many nodes would leave a file for each. */
	struct step_options options = scene.setup->options;
	if (scene.setup->step.in_step.rank)
		options.record = NULL;
	run.story.options = &options;
	run.story.is_script = !scene.setup->step.options.step;
	meet_script_or_steps(&run, result);
	mem_use(&scratch);
	hear_coordinator(&run, 0);
	while (!run.over && !run.hurried) {
		take_turn(&run);
		mem_free(&scratch);
	}
	mem_use(NULL);

	say_last_words(&run);
	close(run.script);
	session_close(session, SESSION_STEP_OVER);
	tell_flush();
	/* slurmstepd waits for every copy of a task's stderr to close. */
	dup2(STDIN_FILENO, STDERR_FILENO);
	/* After reaping a child that it does not know, slurmstepd sleeps for 100 ms. */
	while (!run.over)
		hear_plugin(&run);
}
