// SPDX-License-Identifier: GPL-2.0-or-later
/* The coordinator's loop, and its way from phase to phase. */
#include "coordinator/coordinator.h"

#include <sys/param.h>

#include "util/clock.h"

void coordinator_expect(struct coordinator *coordinator, struct seat *seat, bool owes)
{
	coordinator->owing += (size_t)owes - seat->owes;
	seat->owes = owes;
}

void coordinator_send(struct coordinator *coordinator, struct seat *seat, struct packet packet)
{
	if (seat->guest)
		door_send(&coordinator->door, seat->guest, packet_encode(packet));
}

void coordinator_dismiss(struct coordinator *coordinator, struct seat *seat)
{
	coordinator_expect(coordinator, seat, false);
	if (!seat->guest)
		return;
	door_drop(&coordinator->door, seat->guest);
	seat->guest = NULL;
	coordinator->connected--;
}

void coordinator_trouble(struct coordinator *coordinator, enum finding_code code, const char *node,
			 const char *fact)
{
	FIND(&coordinator->troubles, code, node, fact);
}

static void send_to_each(struct coordinator *coordinator, enum phase phase)
{
	coordinator->phase = phase;
	for (size_t i = 0; i < coordinator->seats.n; i++) {
		struct packet packet = { .type = phase == PHASE_ANSWERS ? PACKET_QUESTION :
									  PACKET_CHOICE };

		if (phase == PHASE_ANSWERS)
			packet.question = agreement_question(coordinator->agreement, i);
		else
			packet.choice = coordinator->decision.choices[i];
		coordinator_expect(coordinator, &coordinator->seats.at[i], true);
		coordinator_send(coordinator, &coordinator->seats.at[i], packet);
	}
}

static void deliberate(struct coordinator *coordinator)
{
	enum agreement_state state = agreement_advance(coordinator->agreement);

	if (state == AGREEMENT_ASKS)
		send_to_each(coordinator, PHASE_ANSWERS);
	if (state != AGREEMENT_DONE)
		return;
	coordinator->decision = agreement_close(coordinator->agreement);
	if (findings_fatal(coordinator->decision.findings))
		coordinator_stop(coordinator, coordinator->decision.findings);
	else
		send_to_each(coordinator, PHASE_REVIEWS);
}

static bool can_agree(const struct coordinator *coordinator)
{
	size_t nodes = coordinator->seats.n;

	return !coordinator->troubles.n && !coordinator->terms.abstain &&
	       (coordinator->stances[STANCE_ON] == nodes ||
		coordinator->stances[STANCE_OBSERVE] == nodes);
}

static void report_silence(struct coordinator *coordinator)
{
	const char *fact =
		fmt("no answer within %.1f s", (double)(clock_ms() - coordinator->started) / 1000);

	EACH(seat, coordinator->seats)
		if (seat->owes)
			coordinator_trouble(coordinator, FINDING_NODE_SILENT, seat->name, fact);
	if (!coordinator->troubles.n)
		coordinator_trouble(coordinator, FINDING_NODE_SILENT, NULL,
				    "the deadline came before the networks were tried");
}

static void advance(struct coordinator *coordinator)
{
	const struct findings none = { 0 };

	if (!coordinator->seats.n || coordinator->phase >= PHASE_GONE)
		return;
	if (coordinator->stop_at != NEVER) {
		if (!clock_left(coordinator->stop_at))
			coordinator_stop(coordinator, none);
	} else if (!coordinator->owing && coordinator->phase == PHASE_REVIEWS) {
		coordinator_go(coordinator);
	} else if (!coordinator->owing && !can_agree(coordinator)) {
		coordinator_stop(coordinator, none);
	} else if (!coordinator->owing) {
		if (!coordinator->agreement)
			coordinator->agreement = agreement_open(coordinator->offers);
		deliberate(coordinator);
	}
	if (coordinator->phase < PHASE_GONE && !clock_left(coordinator->deadline)) {
		report_silence(coordinator);
		coordinator_stop(coordinator, none);
	}
}

/* A node that comes after the deadline must still learn whether the others started or failed. */
static bool finished(struct coordinator *coordinator)
{
	bool all_answered = coordinator->greeted == coordinator->seats.n ||
			    coordinator->stances[STANCE_LEFT_ALONE];

	if (coordinator->phase < PHASE_GONE)
		return false;
	if (all_answered)
		door_shut(&coordinator->door);
	return all_answered && !coordinator->connected;
}

static int64_t next_alarm(const struct coordinator *coordinator)
{
	if (coordinator->phase >= PHASE_GONE)
		return coordinator->tell_at;
	return MIN(coordinator->deadline, coordinator->stop_at);
}

bool coordinator_run(const char *token, bool strict)
{
	struct coordinator coordinator = {
		.door = { .token = token,
			  .owner = &coordinator,
			  .heard = coordinator_heard,
			  .left = coordinator_left },
		.strict = strict,
		.deadline = NEVER,
		.stop_at = NEVER,
		.tell_at = NEVER,
		.terms = { .job = "", .step = "", .profiles = "" },
	};

	if (!door_open(&coordinator.door))
		return false;
	while (!coordinator.door.step_over && !finished(&coordinator)) {
		coordinator.door.awaited =
			coordinator.phase < PHASE_GONE ? coordinator.owing : coordinator.connected;
		door_serve(&coordinator.door, next_alarm(&coordinator));
		if (!coordinator.door.step_over)
			advance(&coordinator);
		if (!clock_left(coordinator.tell_at))
			coordinator_tell_notices(&coordinator);
	}

	/* Tasks that could not start have ended the step, and their reason may still be unread. */
	while (coordinator.phase == PHASE_GONE && coordinator.connected &&
	       door_serve(&coordinator.door, 0))
		continue;
	coordinator_tell_notices(&coordinator);
	return true;
}
