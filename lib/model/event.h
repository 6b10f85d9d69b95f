// SPDX-License-Identifier: GPL-2.0-or-later
/* Something that snccl tells of a step. output/tell.h gives each to every sink. */
#pragma once

#include "model/choice.h"
#include "model/rank.h"
#include "model/review.h"
#include "model/role.h"
#include "model/step_options.h"
#include "model/tally.h"
#include "model/traffic.h"

enum event_kind {
	EVENT_LAUNCH,
	EVENT_NOTICE,  /* more on the launch, which only the tasks or single nodes could find */
	EVENT_FAULT,   /* of a link or node, while the step runs */
	EVENT_TRAFFIC, /* for --nccl-report */
	EVENT_REQUEUE, /* the job is to leave the nodes of its list */
	EVENT_STATE,   /* for the record: all that has happened since the launch */
	EVENT_END,     /* the same, as the last event of a step */
};

struct event {
	enum event_kind kind;
	const struct step_options *options; /* may be NULL for traffic */
	struct findings findings;	    /* for the logs: all, with the quiet ones */
	struct findings news;		    /* for the user: judged, and not told before */

	/* Of a launch. */
	const char *nodelist;
	bool refused;
	const struct choice *choice; /* a voter's; NULL if the step got policy values only */
	struct reviews reviews;	     /* may be empty */
	struct step_roles roles;
	int64_t milliseconds;

	struct traffic_reports reports;

	/* Of a state or an end. */
	int64_t began; /* in milliseconds since 1970, like the ranks' times */
	struct rank_groups ranks;
	struct port_tallies tallies;
	bool failed;
	bool named; /* a rank has just been */
};

struct events {
	VEC(struct event);
};
