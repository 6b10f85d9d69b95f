// SPDX-License-Identifier: GPL-2.0-or-later
/* All that one "snccl check" found, and what follows from it. */
#pragma once

#include "tools/check/protocol.h"

/* A node of the check. */
struct check_peer {
	const char *name;
	struct greeting hello; /* without endpoints if it never came */
	const char *lost;      /* why it left the check, or NULL */
	bool usual;	       /* it has the ports that most nodes have */
};

/* Of nccl-tests. */
struct bus_speed {
	long bytes; /* of the message that did best; 0 if it was not run */
	int ranks;
	double gigabytes; /* a second */
};

struct check_result {
	VEC(struct check_peer) peers; /* sorted by name */
	struct usage usual;	      /* what most nodes chose */
	struct endpoints rails;	      /* what most nodes have on each */
	struct schedule schedule;
	struct layer_verdict *verdicts; /* by layer; NULL if no traffic was sent */
	int rounds;
	struct bus_speed bus;
	struct findings blamed;	  /* errors that leaving their node out avoids */
	struct findings findings; /* all others */
};

static inline struct findings *check_list(struct check_result *result, bool blames)
{
	return blames ? &result->blamed : &result->findings;
}

static inline struct strings one_string(const char *text)
{
	struct strings list = { 0 };

	PUSH(list, text);
	return list;
}

/* From the greetings: finds the usual usage, and sets up the schedule for the nodes that share it.
 */
void check_prepare(struct check_result *result);

/* Whether the node has the usual ports, and is still there. */
bool check_takes_part(const struct check_result *result, size_t node);

/* NULL if the node has no port on that rail, as on a mesh without a switch. */
const struct endpoint *check_endpoint(const struct check_result *result, size_t node, size_t rail);

/* The sum of the line rates of the rails that carry data; 0 if one is unknown. */
double check_line_gbps(const struct check_result *result);

/* These add findings: from those of the launch, the peers' host checks, and the finished schedule.
 */
void check_judge_launch(struct check_result *result, struct findings launch);
void check_judge_hosts(struct check_result *result);
void check_judge_traffic(struct check_result *result);

/* A figure with about three digits. */
const char *figure(double value);
