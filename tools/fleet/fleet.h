// SPDX-License-Identifier: GPL-2.0-or-later
/* "snccl fleet": what snccl's lines in syslog say of a cluster. */
#pragma once

#include "tools/fleet/entry.h"
#include "util/lines.h"

/* What a step ran on. Of a job's several scripts, the one that is last here counts. */
enum step_class {
	STEP_OTHER, /* nothing was detected, or the fabric is not one of verbs */
	STEP_ALL_RAILS,
	STEP_FEWER_RAILS,
	STEP_TCP,
	STEP_REFUSED,
	STEP_CLASS_COUNT,
};

enum tally_kind {
	TALLY_NODE,    /* a node */
	TALLY_PORT,    /* a node, and its port */
	TALLY_SHARED,  /* a host list that is not to blame, and its ports */
	TALLY_SETTING, /* a user, and the NAME=value that cost rails */
	TALLY_KIND_COUNT,
};

/* In seconds since 1970; both are 0 if no line had a time. */
struct period {
	int64_t first;
	int64_t last;
};

/* The jobs that something has hurt. All its text is printable. */
struct tally {
	enum tally_kind kind;
	const char *name;
	const char *detail;
	struct strings codes;
	size_t jobs;
	struct period seen;
};

struct tallies {
	VEC(struct tally);
};

struct fleet_summary {
	size_t lines[LINE_KIND_COUNT];
	struct period seen;
	size_t jobs;
	size_t steps[STEP_CLASS_COUNT];
	size_t unnamed; /* lines of the first release, whose faults name no node */
	struct tallies ranked[TALLY_KIND_COUNT]; /* by jobs, the most first */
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

/* As JSON and Prometheus have them. */
extern const char *const step_class_names[STEP_CLASS_COUNT];
extern const char *const line_kind_names[LINE_KIND_COUNT];
