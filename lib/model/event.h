// SPDX-License-Identifier: GPL-2.0-or-later
/* Something that snccl tells of a step. output/tell.h gives each to every sink. */
#pragma once

#include "model/choice.h"
#include "model/finding.h"
#include "model/offer.h"
#include "model/rank.h"
#include "model/reading.h"
#include "model/review.h"
#include "model/traffic.h"

/* Which step this is, and what its policy and command line ask of whoever reports on it. */
struct step_options {
	const char *job;
	const char *step;
	const char *profiles;
	struct finding_set fail;
	struct finding_set quiet;
	const char *partition; /* may be NULL */

	/* For the record. The two names are safe in a file's name. */
	const char *id; /* what users call the job: "12_3" in an array, or its first component's */
	const char *cluster;
	int restarts;
	const char *record; /* the policy's value; NULL for none */
	bool several_nodes; /* in the step, or in a script's job */
	bool larger_job;    /* the job has other nodes than this one */

	bool observing;	 /* findings go to syslog only */
	bool for_script; /* it finds the settings of a script, and runs nothing of the user's */
	bool for_check;	 /* "snccl check" runs it, and reads its findings */
	bool leaves_nodes_out; /* of its job, on which other steps may run ranks */
	bool has_policy_file;
	bool explain;
	bool requeues; /* the policy has the job moved off sick nodes */
	bool abstain;  /* the policy is unusable, so there can be no agreement */
};

/* What one node has seen of a running step. Observers fill it in, and watch/story.h reads it. */
struct observation {
	struct findings notices; /* on the launch, found after it; they are judged already */
	const char *interface;	 /* once, if it watches: the one by which the node reaches srun */
	struct faults faults;	 /* the new ones, and in the last observation all */
	struct traffic_reports reports; /* one at most, in the last */
	struct port_tallies
		tallies;    /* in the last, of each watched port; none after a mere moment */
	struct ranks ranks; /* all of the node's, after any change and in the last */
	int64_t time;	    /* with those: now, on the clock that their times are of */
	bool last;
	bool failed;  /* some task did not end well */
	bool crashed; /* one failed before any was ended from outside */
};

static inline bool observation_has_news(const struct observation *seen)
{
	return seen->notices.n || seen->interface || seen->faults.n || seen->reports.n ||
	       seen->tallies.n || seen->ranks.n;
}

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
