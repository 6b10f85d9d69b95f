// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns the readings of one link, as they come, into its fault and its tally. */
#include "watch/history.h"

/* The pause doubles each time, so that a link which flaps for a week takes about 14 lines. */
#define FIRST_PAUSE_MS 30000

/* After so long without a loss, the next is news at once. */
#define FORGIVEN_AFTER_MS 3600000

struct link_track track_start(struct link_files files)
{
	struct link_track track = { files,
				    .known.state = files.bond ? LINK_STATE_UNKNOWN : LINK_STATE_UP,
				    .fault = { files.name, .bond = files.bond } };

	for (int i = 0; i < COUNTER_COUNT; i++)
		track.known.counts[i] = track.growth[i] = UNKNOWN_COUNT;
	return track;
}

static void add_losses(struct link_track *track, const struct link_reading *reading, int64_t now,
		       uint64_t time)
{
	uint64_t before = MAX(track->losses_counted, track->losses_seen);

	track->losses_counted += link_losses(&track->files, &track->known, reading);
	if (reading->state != LINK_STATE_UNKNOWN) {
		track->losses_seen +=
			track->known.state == LINK_STATE_UP && reading->state != LINK_STATE_UP;
		track->known.state = reading->state;
	}

	uint64_t losses = MAX(track->losses_counted, track->losses_seen);
	if (losses > before) {
		if (now - track->lost_at >= FORGIVEN_AFTER_MS)
			track->pause = 0;
		track->lost_at = now;
		track->fault.count = losses;
		track->fault.time = time;
	}
	if (losses && track->files.bond)
		track->fault.kind = LINK_FAULT_MEMBER;
	else if (losses)
		track->fault.kind = track->known.state == LINK_STATE_GONE ? LINK_FAULT_VANISHED :
				    track->known.state == LINK_STATE_DOWN ? LINK_FAULT_DOWN :
									    LINK_FAULT_FLAP;
}

/* A link that was lost has errors as a matter of course, so they add nothing to its fault. */
static void add_errors(struct link_track *track, enum link_counter counter, uint64_t count,
		       int64_t now, uint64_t time)
{
	const struct counter_rule *rule = &counter_rules[counter];
	struct error_window *window = &track->windows[counter];
	uint64_t growth = counter_growth(track->known.counts[counter], count);
	struct fault *fault = &track->fault;

	if (!growth)
		return;
	if (!window->growth || now - window->opened >= (int64_t)rule->window_seconds * 1000)
		*window = (struct error_window){ .opened = now };
	window->growth += growth;
	if (fault->kind == LINK_FAULT_NONE && window->growth > rule->limit) {
		*fault = (struct fault){ fault->device, LINK_FAULT_ERRORS, counter, window->growth,
					 .time = time };
	} else if (fault->kind == LINK_FAULT_ERRORS && fault->counter == counter) {
		fault->count += growth;
		fault->time = window->growth > rule->limit ? time : fault->time;
	}
}

/* Call it before the state is added. A link that is lost may take its addresses along. */
static void add_gid(struct link_track *track, const struct link_reading *reading, uint64_t time)
{
	if (reading->gid_lost && !track->known.gid_lost && track->known.state == LINK_STATE_UP &&
	    track->fault.kind < LINK_FAULT_GID)
		track->fault = (struct fault){ track->fault.device, LINK_FAULT_GID, .time = time };
	track->known.gid_lost |= reading->gid_lost;
}

static uint64_t sum_of_known(uint64_t a, uint64_t b)
{
	return a == UNKNOWN_COUNT || b == UNKNOWN_COUNT ? MIN(a, b) : a + b;
}

void track_add(struct link_track *track, const struct link_reading *reading, int64_t now,
	       uint64_t time)
{
	add_gid(track, reading, time);
	add_losses(track, reading, now, time);
	for (int i = FIRST_ERROR_COUNTER; i < FIRST_TALLIED_COUNTER; i++)
		add_errors(track, i, reading->counts[i], now, time);
	for (int i = 0; i < COUNTER_COUNT; i++) {
		uint64_t *known = &track->known.counts[i];

		if (reading->counts[i] == UNKNOWN_COUNT)
			continue;
		if (*known != UNKNOWN_COUNT)
			track->growth[i] = sum_of_known(track->growth[i],
							counter_growth(*known, reading->counts[i]));
		*known = reading->counts[i];
	}
}

struct port_tally track_tally(const struct link_track *track)
{
	struct port_tally tally = { .name = track->files.name };
	bool full[TALLY_COUNT] = { false };

	for (int i = 0; i < TALLY_COUNT; i++)
		tally.counts[i] = UNKNOWN_COUNT;
	for (int i = FIRST_TALLIED_COUNTER; i < COUNTER_COUNT; i++) {
		enum port_count which = counter_rules[i].tally;

		tally.counts[which] = sum_of_known(tally.counts[which], track->growth[i]);
		full[which] |= counter_is_full(i, track->known.counts[i]);
	}
	for (int i = 0; i < TALLY_COUNT; i++)
		if (full[i] && !tally.counts[i])
			tally.counts[i] = UNKNOWN_COUNT;
	return tally;
}

bool track_take_news(struct link_track *track, int64_t now)
{
	const struct fault *fault = &track->fault;
	bool again = fault->count > track->told.count && now - track->told_at >= track->pause;

	if (fault->kind < FIRST_URGENT_FAULT || (fault->kind <= track->told.kind && !again))
		return false;
	track->told.kind = MAX(track->told.kind, fault->kind);
	track->told.count = fault->count;
	track->told_at = now;
	track->pause = MAX(2 * track->pause, FIRST_PAUSE_MS);
	return true;
}
