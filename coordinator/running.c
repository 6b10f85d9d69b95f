// SPDX-License-Identifier: GPL-2.0-or-later
/* Gathers what the agents say while their tasks run, and tells it once for all nodes. */
#include "coordinator/coordinator.h"
#include "watch/rank_groups.h"

#define UNHEARD "no agent reached srun"

/* The packet itself is freed after this turn of the loop. */
static const struct packet *lasting(const struct peer *peer, const struct packet *packet)
{
	struct arena *outer = mem_use(NULL);
	struct packet *copy = NEW(struct packet);

	packet_decode(packet_encode(*packet), peer->name, copy);
	mem_use(outer);
	return copy;
}

/* The components of a heterogeneous step have several job numbers, and the launch has the first. */
void running_name(struct coordinator *coordinator, const struct peer *peer,
		  const struct packet *packet)
{
	if (peer == coordinator->peers.at && packet->type == PACKET_OFFER)
		coordinator->story.options = &lasting(peer, packet)->options;
}

void running_take(struct coordinator *coordinator, struct peer *peer, const struct packet *packet)
{
	const struct observation *seen = &packet->seen;
	struct story *story = &coordinator->story;

	if (seen->notices.n || seen->reports.n || (observation_has_news(seen) && !story->options))
		packet = lasting(peer, packet);
	if (observation_has_news(seen) && !story->options)
		story->options = &packet->options;
	if (seen->interface) {
		struct arena *outer = mem_use(NULL);

		peer->interface = text_copy(seen->interface);
		mem_use(outer);
		unreachable_begin(coordinator, peer);
	}
	peer->reported |= seen->reports.n;
	peer->ended = seen->last;
	coordinator->crashed |= seen->crashed;
	coordinator->last_heard = clock_ms();
	story_add(story, peer->name, &packet->seen, coordinator->last_heard);
}

/* The job's other steps may have found the same mistake. */
static void tell_events(const struct coordinator *coordinator, struct events events)
{
	EACH(event, events) {
		const char *script = coordinator->srun.script;

		if (event->kind == EVENT_NOTICE && !event->options->explain && script)
			event->news = share_untold((struct reviews){ 0 }, event->news, script);
		else if (event->kind == EVENT_NOTICE && event->options->leaves_nodes_out)
			event->news = siblings_untold(event->options->job, event->news);
		tell(event);
	}
}

void running_tell(struct coordinator *coordinator)
{
	struct events events = story_take(&coordinator->story, clock_ms());

	if (!clock_left(coordinator->look_due))
		story_fault(&coordinator->story, unreachable_look(coordinator), &events);
	tell_events(coordinator, events);
	/* A launcher's daemons do not agree, and their ranks have only just started. */
	EACH(event, events)
		if (event->kind == EVENT_NOTICE && coordinator->srun.launcher &&
		    move_suspects(coordinator, event).n)
			move_at_launch(coordinator, event, move_suspects(coordinator, event));
}

/* NULL if nothing is missing: the node has reported, or started no task. */
static const char *why_missing(const struct peer *peer)
{
	if (!peer->greeted)
		return UNHEARD;
	if (peer->other_version)
		return "snccl is of another release there";
	if (!peer->reports)
		return "snccl is off there, only observes, or was asked for no report";
	if (peer->reported || peer->ended)
		return NULL;
	return peer->connection ? "the counters did not come in time" :
				  "the agent died, or its connection broke";
}

/* Where snccl only observes, or has refused the step, no report is due. */
bool report_is_due(const struct coordinator *coordinator)
{
	bool declined = false;

	EACH(peer, coordinator->peers) {
		if (peer->reported || (peer->reports && !peer->ended))
			return true;
		declined |= peer->greeted && !peer->other_version;
	}
	return coordinator->srun.report && !declined;
}

/* Which nodes the traffic report lacks, and why. */
static struct findings report_gaps(const struct coordinator *coordinator)
{
	struct findings findings = { 0 };

	if (!report_is_due(coordinator))
		return findings;
	if (!coordinator->peers.n)
		FIND(&findings, FINDING_REPORT_INCOMPLETE, NULL, UNHEARD, "there is no report");
	EACH(peer, coordinator->peers)
		if (why_missing(peer))
			FIND(&findings, FINDING_REPORT_INCOMPLETE, peer->name, why_missing(peer),
			     "the report lacks these bytes");
	return findings;
}

void running_finish(struct coordinator *coordinator)
{
	/* A node that vanished without its last word took its tasks along. */
	EACH(peer, coordinator->peers)
		coordinator->story.failed |= peer->greeted && !peer->ended;

	struct events events =
		story_finish(&coordinator->story, report_gaps(coordinator), clock_ms());
	tell_events(coordinator, events);
	EACH(event, events)
		if (coordinator->srun.script && groups_are_part(event->ranks))
			handover_pass_ranks(coordinator->server.script,
					    (struct passed_ranks){ event->ranks, event->named });
}
