// SPDX-License-Identifier: GPL-2.0-or-later
/* The coordinator's loop. */
#include "coordinator/coordinator.h"

#include <malloc.h>

/* Of the time that srun waits at its end, this much is kept for printing. */
#define PRINTING_MS 1000

/* A node that comes after the deadline must still learn whether the others started or failed. */
static bool expects_greetings(const struct coordinator *coordinator)
{
	/* Of the nodes that are left alone, only the first greets, unless they all report. */
	if (coordinator->modes[NODE_LEFT_ALONE] && !coordinator->srun.report)
		return false;
	return !coordinator->greeted || coordinator->greeted < coordinator->peers.n;
}

/* Serves whatever happens next. False if nothing did before the deadline or an alarm. */
static bool take_turn(struct coordinator *coordinator, int64_t deadline)
{
	bool launching = coordinator->phase != PHASE_OVER;
	struct arena *outer = mem_use(&coordinator->arena);

	deadline = MIN(deadline, MIN(coordinator->look_due, story_due(&coordinator->story)));
	if (launching && !coordinator->server.step_over)
		deadline = MIN(deadline,
			       MIN(coordinator->launch.deadline, coordinator->launch.stop_at));

	bool served = server_serve(&coordinator->server, deadline);
	if (!expects_greetings(coordinator))
		server_stop_listening(&coordinator->server);
	if (launching && !coordinator->server.step_over)
		launch_advance(coordinator);
	running_tell(coordinator);
	mem_use(outer);
	if (coordinator->phase != PHASE_OVER)
		return served;
	mem_free(&coordinator->arena);
	if (launching) {
		coordinator->launch = (struct launch){ 0 };
		malloc_trim(0);
	}
	return served;
}

/* An agent greets before its step can end, so only those that have are waited for. */
static void gather_the_rest(struct coordinator *coordinator)
{
	int64_t deadline = clock_ms() + SRUN_WAITS_MS(coordinator->srun.report) - PRINTING_MS;

	while (clock_left(deadline) && take_turn(coordinator, 0))
		continue;
	EACH(peer, coordinator->peers) {
		if (peer_awaits_verdict(coordinator, peer)) {
			peer->ended = true;
			peer_dismiss(coordinator, peer);
		}
		peer_send(coordinator, peer, (struct packet){ .type = PACKET_HURRY });
	}
	/* What the observers had found so far is still worth its line in syslog. */
	if (coordinator->phase != PHASE_OVER && coordinator->modes[NODE_OBSERVE] &&
	    !coordinator->modes[NODE_ON])
		verdict_stop(coordinator, (struct findings){ 0 });
	while (clock_left(deadline) && coordinator->connected)
		take_turn(coordinator, deadline);
}

bool coordinator_run(const char *token, struct srun_options srun)
{
	struct coordinator coordinator = {
		.server = { token, &coordinator, peer_heard, .listener = FD_LISTENER },
		.srun = srun,
		.launch = { .deadline = NEVER, .stop_at = NEVER },
		.story = story_open(true),
		.look_due = NEVER,
	};

	ignore_signals_for_tasks();
	if (!server_open(&coordinator.server))
		return false;
	while (!coordinator.server.step_over && coordinator.phase != PHASE_OVER)
		take_turn(&coordinator, NEVER);
	if (srun.script)
		server_end_with_script(&coordinator.server, srun.script, srun.launcher);
	/* Last words wait for srun's end, or they could land amid the tasks' output. */
	while (!coordinator.server.step_over &&
	       (expects_greetings(&coordinator) || coordinator.connected ||
		coordinator.story.history.entries.n || report_is_due(&coordinator)))
		take_turn(&coordinator, NEVER);
	gather_the_rest(&coordinator);
	running_finish(&coordinator);
	tell_flush();
	move_after_step(&coordinator);
	shutdown(FD_LIFELINE, SHUT_RDWR); /* srun need wait no longer */
	tell_linger();
	move_after_script(&coordinator);
	siblings_linger();
	return true;
}
