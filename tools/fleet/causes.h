// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What is kept of the lines. A sick node hurts many jobs in the same way, so each distinct fault or
 * override is parsed once, as a cause. A job's lines may lie in several files, in any order, and
 * more than once, so each step and each cause that hit it is noted in a few numbers. Sorted, the
 * notes of a job stand together, and equal ones are repeats.
 */
#pragma once

#include "tools/fleet/fleet.h"
#include "util/hash.h"
#include "util/index.h"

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

/* Zeroed, it is empty. */
struct causes {
	VEC(struct cause);
	struct index texts; /* numbers the causes */
	struct rows rows;
	struct index names; /* numbers the rows */
	size_t bytes;	    /* about what all this takes */
};

/* Each takes JSON text from an entry. NULL if that is broken, or new and there is no room. */
struct cause *causes_fault(struct causes *causes, struct span fault, bool room);
struct cause *causes_overrides(struct causes *causes, const struct entry *entry, bool room);

/* The number of the row of this kind, name and detail, which is added if it is new. */
uint32_t causes_row(struct causes *causes, struct row like);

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

struct noted {
	struct causes causes;
	struct notes steps[LISTS];
	struct notes hits[LISTS];
	struct notes losses[LISTS]; /* in the order of their keys */
};

/* Counts the jobs, the steps and each row's jobs into the summary, and frees the notes. */
void notes_count(struct noted *noted, struct fleet_summary *summary);
