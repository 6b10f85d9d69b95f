// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Turns what a step's nodes observe into events, so that each thing is told once for all of them.
 * The coordinator keeps the story, or else each agent its own.
 */
#pragma once

#include "model/event.h"
#include "watch/history.h"

/* The latest news of a node's ranks, on the story's clock. */
struct node_ranks {
	struct ranks ranks;
	size_t room;
	int64_t offset; /* from the node's clock */
};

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

	int64_t epoch; /* added to a time of clock_ms(), it gives one since 1970 */
	int64_t began;
	struct findings kept; /* for the record: what has been told, but for the links' faults */
	struct index node_numbers;
	VEC(struct node_ranks) nodes;
	int64_t state_due;

	/* Of a script, which judges its own ranks together with those of its steps. */
	bool is_script;
	struct arena passed_arena;
	struct passed_ranks passed;
	int64_t judged; /* the ranks that had ended by then */
	bool unjudged;	/* there is news of them */
};

struct story story_open(bool gathers);

/* Notices, reports and the name must last as long as the story. */
void story_add(struct story *story, const char *node, const struct observation *seen, int64_t now);

/* When story_take() next has something, or NEVER. */
int64_t story_due(const struct story *story);
struct events story_take(struct story *story, int64_t now);

/* Adds the event for any faults that no node could observe of itself. */
void story_fault(struct story *story, struct findings findings, struct events *events);

/* For a script: the ranks of a step that has ended, and that none of its steps runs any more. */
void story_add_passed(struct story *story, struct passed_ranks passed);
struct events story_between_steps(struct story *story, int64_t now);

/* The step's last events. The findings say which nodes' traffic reports are missing. */
struct events story_finish(struct story *story, struct findings missing, int64_t now);
