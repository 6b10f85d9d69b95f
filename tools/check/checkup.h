// SPDX-License-Identifier: GPL-2.0-or-later
/* All that one "snccl check" found, and what follows from it. */
#pragma once

#include "tools/check/protocol.h"

struct participant {
	const char *name;
	struct greeting hello; /* without endpoints if it never came */
	const char *lost;      /* why it left the check, or NULL */
};

enum gravity {
	GRAVITY_UNKNOWN, /* something could not be checked */
	GRAVITY_WARNING,
	GRAVITY_PROBLEM,
};

struct check_remark {
	const char *code; /* stable: "rail-dead" */
	enum gravity gravity;
	struct strings nodes;
	const char *fact;
	const char *remedy; /* may be NULL */
	bool blames;	    /* leaving these nodes out avoids it */
	bool names_nodes;   /* the fact does that itself */
};

struct check_remarks {
	VEC(struct check_remark);
};

/* Of nccl-tests. */
struct bus_speed {
	long bytes; /* of the message that did best; 0 if it was not run */
	int ranks;
	double gigabytes; /* a second */
};

struct checkup {
	VEC(struct participant) members; /* sorted by name */
	struct usage usual;		 /* what most nodes chose */
	struct survey survey;
	struct layer_verdict *verdicts; /* by layer; NULL if no traffic was sent */
	int rounds;
	struct bus_speed bus;
	struct check_remarks remarks;
};

#define REMARK(checkup, ...) PUSH((checkup)->remarks, (struct check_remark){ .code = __VA_ARGS__ })

static inline struct strings one_string(const char *text)
{
	struct strings list = { 0 };

	PUSH(list, text);
	return list;
}

/* From the hellos: finds the usual usage, and sets up the survey for the nodes that share it. */
void checkup_prepare(struct checkup *checkup);

/* Whether the node has the usual ports, and is still there. */
bool checkup_takes_part(const struct checkup *checkup, size_t node);

/* Takes a line of srun's if it is one of the plugin's findings. */
bool checkup_take_finding(struct checkup *checkup, const char *line);

/* These add remarks: on the members' host checks, and on the finished survey. */
void checkup_judge_hosts(struct checkup *checkup);
void checkup_judge_traffic(struct checkup *checkup);

/* Joins remarks that differ only in their nodes, and puts the gravest first. */
void checkup_fold(struct checkup *checkup);

size_t checkup_count(const struct checkup *checkup, enum gravity gravity);
struct strings checkup_excluded(const struct checkup *checkup);

/* The sum of the line rates of the rails that carry data; 0 if one is unknown. */
double checkup_line_gbps(const struct checkup *checkup);

/* A figure with about three digits. */
const char *figure(double value);

/* For people. It fits one screen however many nodes there are. */
void checkup_print(const struct checkup *checkup, FILE *out);
void checkup_print_json(const struct checkup *checkup, FILE *out);
