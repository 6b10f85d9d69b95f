// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * "snccl fleet": what snccl's lines in syslog say of a cluster. A sick node hurts many jobs in the
 * same way, so each distinct fault or override is parsed once, as a cause. A job's lines may lie in
 * several files, in any order, and more than once, so each step and each cause that hit it is noted
 * in a few numbers. Sorted, the notes of a job stand together, and equal ones are repeats.
 */
#pragma once

#include <sys/param.h>

#include "tools/fleet/entry.h"
#include "util/hash.h"
#include "util/hostlist.h"
#include "util/index.h"
#include "util/lines.h"
#include "watch/history.h"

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

/* Any user can write to syslog. 8,192 nodes with 8 ports each take two thirds of this. */
#define MOST_BYTES ((size_t)64 << 20)

/* PUSH() for the long lists here. They are on the heap, as an arena keeps what a list outgrows. */
#define APPEND(vec, ...)                                                  \
	((vec).at = heap_make_room((vec).at, (vec).n, sizeof(*(vec).at)), \
	 (vec).at[(vec).n++] = (__VA_ARGS__))

static inline void *heap_make_room(void *items, size_t count, size_t size)
{
	return count & (count - 1) ? items : mem_checked(reallocarray(items, 2 * count + 1, size));
}

struct cause {
	const char *code;   /* NULL for overrides */
	VEC(uint32_t) rows; /* any that is no node's, and then each node's followed by its ports' */
	struct period seen;
	uint16_t ports; /* how many a fault names */
	bool broken;
	bool blamed;
	bool lost_link; /* which a switch can cause */
	bool witness;	/* its nodes lost the link at about the time of its line */
};

/* A step's "what" has these bits, and above them a hash that tells the job's steps apart. */
#define CLASS_MASK 7U
#define SCRIPT_BIT 8U
#define FLAG_BITS 4

/* Sorting takes as much memory again, so the notes are dealt out over several lists. */
#define LISTS 32

struct note {
	uint32_t key;	/* the job; for a lost link, its port_key() */
	uint32_t where; /* a hit's or loss's moment; the hash of a step's only node, or 0 */
	uint32_t what;	/* see above; a hit's cause; the row of the port that was lost */
};

static inline uint32_t port_key(const char *name)
{
	return hash_bytes(name, strlen(name) + 1);
}

struct notes {
	VEC(struct note);
};

/* A user that the journal names as a line's writer. */
struct writer {
	uint32_t name; /* the hash of the name that its last line gave */
	bool lies;
	size_t bytes; /* that its faults take */
};

/* What is kept of the lines. Give it "now", and leave the rest zero. */
struct fleet {
	int64_t now;
	struct envelope record; /* one of several lines, as far as it has been read */
	struct arena record_arena;
	VEC(struct writer) writers;
	struct index uids; /* numbers the writers */
	VEC(struct cause) causes;
	struct index texts; /* numbers the causes */
	struct rows rows;
	struct index names; /* numbers the rows */
	size_t bytes;	    /* about what the causes and rows take */
	struct notes steps[LISTS];
	struct notes hits[LISTS];
	struct notes losses[LISTS]; /* in the order of their keys */
	struct fleet_summary summary;
};

/* By a fault's JSON object, or an entry's overrides. NULL if broken, or new and without room. */
struct cause *causes_find(struct fleet *fleet, struct span text, bool room);
struct cause *causes_overrides(struct fleet *fleet, const struct entry *entry, bool room);

/* The number of the row of this kind, name and detail, which is added if it is new. */
uint32_t causes_row(struct fleet *fleet, struct row like);

/* Counts the jobs, the steps and each row's jobs, and frees the notes. */
void notes_count(struct fleet *fleet);

/* Its context is the fleet. It refuses nothing, as a broken line is only counted. */
line_taker fleet_take_line;

/* Nothing can be read afterwards. */
struct fleet_summary fleet_finish(struct fleet *fleet);

void fleet_print(const struct fleet_summary *summary, FILE *out);
void fleet_print_json(const struct fleet_summary *summary, FILE *out);
void fleet_print_prometheus(const struct fleet_summary *summary, FILE *out);
