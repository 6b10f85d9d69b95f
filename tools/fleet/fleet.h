// SPDX-License-Identifier: GPL-2.0-or-later
/* "snccl fleet": what snccl's lines in syslog say of a cluster. */
#pragma once

#include "tools/fleet/entry.h"
#include "util/lines.h"

/* What a step ran on. Of a job's several scripts, the one that is last here counts. */
enum step_class {
	STEP_OTHER,    /* nothing was detected, or the fabric is not one of verbs */
	STEP_ONE_NODE, /* its job uses no network */
	STEP_ALL_RAILS,
	STEP_FEWER_RAILS,
	STEP_TCP,
	STEP_REFUSED,
	STEP_CLASS_COUNT,
};

enum row_kind {
	ROW_NODE,    /* a node */
	ROW_PORT,    /* a node, and its port */
	ROW_SHARED,  /* a host list that is not to blame, and its ports */
	ROW_SETTING, /* a user, and the NAME=value that cost rails */
	ROW_KIND_COUNT,
};

/* In seconds since 1970; both are 0 if no line had a time. */
struct period {
	int64_t first;
	int64_t last;
};

static inline void period_add(struct period *period, int64_t time)
{
	if (time && (!period->first || time < period->first))
		period->first = time;
	if (time > period->last)
		period->last = time;
}

/* The jobs that something has hurt. All its text is printable. */
struct row {
	enum row_kind kind;
	uint32_t company; /* the fewest nodes of any fault that names it */
	const char *name;
	const char *detail;
	struct strings codes;
	size_t jobs;
	struct period seen;
	uint32_t last_job;
	uint32_t excused_job; /* the last that a switch hurt through this port */
};

struct rows {
	VEC(struct row);
};

struct fleet_summary {
	size_t lines[LINE_KIND_COUNT];
	struct period seen;
	size_t jobs;
	size_t steps[STEP_CLASS_COUNT];
	size_t unnamed; /* lines of the first release, whose faults name no node */
	size_t no_room; /* lines that count as broken, as the memory for faults was used up */
	struct rows ranked[ROW_KIND_COUNT]; /* by jobs, the most first */
};

struct fleet;

struct fleet *fleet_new(int64_t now);

/* Its context is the fleet. It refuses nothing, as a broken line is only counted. */
line_taker fleet_take_line;

/* Nothing can be read afterwards. */
struct fleet_summary fleet_finish(struct fleet *fleet);

void fleet_print(const struct fleet_summary *summary, FILE *out);
void fleet_print_json(const struct fleet_summary *summary, FILE *out);
void fleet_print_prometheus(const struct fleet_summary *summary, FILE *out);
