// SPDX-License-Identifier: GPL-2.0-or-later
#include "watch/track.h"

#include <sys/param.h>

/* The pause doubles each time, so that a link which flaps for a week takes about 14 lines. */
#define FIRST_PAUSE_MS 30000

/* After so long without a loss, the next is news at once. */
#define FORGIVEN_AFTER_MS 3600000

struct link_track track_start(struct link_files files)
{
	struct link_track track = { files, .known.state = LINK_STATE_UP,
				    .fault.device = files.name };

	for (int i = 0; i < COUNTER_COUNT; i++)
		track.known.counts[i] = UNKNOWN_COUNT;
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
	if (losses)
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
					 time };
	} else if (fault->kind == LINK_FAULT_ERRORS && fault->counter == counter) {
		fault->count += growth;
		fault->time = window->growth > rule->limit ? time : fault->time;
	}
}

void track_add(struct link_track *track, const struct link_reading *reading, int64_t now,
	       uint64_t time)
{
	add_losses(track, reading, now, time);
	for (int i = FIRST_ERROR_COUNTER; i < COUNTER_COUNT; i++)
		add_errors(track, i, reading->counts[i], now, time);
	for (int i = 0; i < COUNTER_COUNT; i++)
		if (reading->counts[i] != UNKNOWN_COUNT)
			track->known.counts[i] = reading->counts[i];
}

bool track_take_news(struct link_track *track, int64_t now)
{
	const struct fault *fault = &track->fault;
	bool again = fault->count > track->told.count && now - track->told_at >= track->pause;

	if (fault->kind < LINK_FAULT_FLAP || (fault->kind <= track->told.kind && !again))
		return false;
	track->told.kind = MAX(track->told.kind, fault->kind);
	track->told.count = fault->count;
	track->told_at = now;
	track->pause = MAX(2 * track->pause, FIRST_PAUSE_MS);
	return true;
}
