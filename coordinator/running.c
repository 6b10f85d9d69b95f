// SPDX-License-Identifier: GPL-2.0-or-later
/* Gathers what the agents say while their tasks run, and tells it once for all nodes. */
#include <sys/param.h>

#include "coordinator/coordinator.h"
#include "output/tell.h"
#include "util/clock.h"

/* Tasks in containers start at different times, so their trouble is gathered for a while. */
#define GATHER_NOTICES_MS 1000

/* The packet itself is freed after this turn of the loop. */
static const struct packet *lasting(const struct peer *peer, const struct packet *packet)
{
	struct arena *outer = mem_use(NULL);
	struct packet *copy = NEW(struct packet);

	packet_decode(packet_encode(*packet), peer->name, copy);
	mem_use(outer);
	return copy;
}

static void take_notices(struct coordinator *coordinator, const struct packet *packet)
{
	struct arena *outer = mem_use(NULL);

	findings_append(&coordinator->notices, packet->review.findings);
	mem_use(outer);
	coordinator->notice_options = &packet->options;
	coordinator->notices_due = MIN(coordinator->notices_due, clock_ms() + GATHER_NOTICES_MS);
}

void running_take(struct coordinator *coordinator, struct peer *peer, const struct packet *packet)
{
	struct fault_teller *teller = &coordinator->teller;

	if ((packet->faults.n || packet->type == PACKET_WATCHING) && !teller->options)
		teller->options = &lasting(peer, packet)->options;
	if (packet->type == PACKET_WATCHING) {
		struct arena *outer = mem_use(NULL);

		peer->interface = text_copy(packet->interface);
		mem_use(outer);
		unreachable_begin(coordinator, peer);
	} else if (packet->type == PACKET_NOTICE) {
		take_notices(coordinator, lasting(peer, packet));
	} else if (packet->type == PACKET_REPORT) {
		peer->report = &lasting(peer, packet)->report;
	} else if (packet->type == PACKET_FAULTS) {
		history_add_news(&teller->history, peer->name, packet->faults);
		coordinator->faults_due =
			MIN(coordinator->faults_due, clock_ms() + WATCH_GATHER_MS);
	} else {
		history_add_last(&teller->history, peer->name, packet->faults);
		teller->failed |= packet->failed;
		peer->ended = true;
	}
}

/* A notice that comes after others of its code were told would only repeat them. */
static void tell_notices(struct coordinator *coordinator)
{
	struct findings notices = coordinator->notices;

	KEEP(notice, notices, !coordinator->told.has[notice->code]);
	EACH(notice, notices)
		coordinator->told.has[notice->code] = true;
	if (notices.n)
		tell(lines_of_findings(coordinator->notice_options, notices));
	coordinator->notices.n = 0;
	coordinator->notices_due = NEVER;
}

int64_t running_next_alarm(const struct coordinator *coordinator)
{
	return MIN(coordinator->look_due, MIN(coordinator->notices_due, coordinator->faults_due));
}

void running_tell(struct coordinator *coordinator)
{
	if (!clock_left(coordinator->notices_due))
		tell_notices(coordinator);
	if (!clock_left(coordinator->faults_due)) {
		fault_teller_tell_news(&coordinator->teller);
		coordinator->faults_due = NEVER;
	}
	if (!clock_left(coordinator->look_due))
		unreachable_look(coordinator);
}

void running_finish(struct coordinator *coordinator)
{
	tell_notices(coordinator);
	if (report_is_due(coordinator))
		report_tell(coordinator);
	/* A node that vanished without its last word took its tasks along. */
	EACH(peer, coordinator->peers)
		coordinator->teller.failed |= peer->greeted && !peer->ended;
	fault_teller_finish(&coordinator->teller);
}
