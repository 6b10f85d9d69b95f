// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Turns what a step's nodes observe into events, so that each thing is told once for all of them.
 * The coordinator keeps the story, or else each agent its own.
 */
#pragma once

#include "model/event.h"
#include "model/observation.h"
#include "watch/history.h"

struct story {
	const struct step_options *options; /* set it before the first news is added */
	bool gathers;			    /* news waits a moment for the same from other nodes */
	bool failed;			    /* some node's tasks did not end well */

	struct findings notices; /* not yet told */
	int64_t notices_due;
	struct finding_set noticed;
	struct fault_history history;
	int64_t faults_due;
	struct traffic_reports reports;
	struct port_tallies tallies; /* of all nodes */
};

struct story story_open(bool gathers);

/* Faults and tallies are copied. Notices and reports must last as long as the story. */
void story_add(struct story *story, const char *node, const struct observation *seen, int64_t now);

/* When story_take() next has something, or NEVER. */
int64_t story_due(const struct story *story);
struct events story_take(struct story *story, int64_t now);

/* The event for faults that no node could observe of itself. */
struct event story_fault(const struct story *story, struct findings findings);

/* The step's last events. The findings say which nodes' traffic reports are missing. */
struct events story_finish(struct story *story, struct findings missing);
