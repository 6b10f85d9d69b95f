// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The one rule that names the ranks which hold a job up. It judges one moment, so it cannot tell a
 * hang from a checkpoint: the caller must know that the job is stuck.
 */
#pragma once

#include <stdint.h>

#include "util/vec.h"

enum rank_state {
	RANK_SILENT,  /* nothing is known of it, or it has left its communicators */
	RANK_COUNTED, /* it gave its counts */
	RANK_WAITING, /* it is known to wait where no count shows it, as in a send or a receive */
	RANK_GONE,    /* it has ended, is stopped or does not answer */
};

struct rank_status {
	enum rank_state state;
	const char *host; /* NULL if it is not known */
};

/* How many collectives a rank has launched in one communicator. */
struct rank_count {
	size_t rank;	 /* its place in the job's ranks, and not in the communicator */
	uint64_t rooted; /* broadcasts and reduces, which some ranks can finish without the rest */
	uint64_t unrooted; /* the others */
};

/* It lists only the ranks that gave their counts. */
struct communicator {
	VEC(struct rank_count);
};

struct job_progress {
	VEC(struct rank_status) ranks;
	VEC(struct communicator) communicators;
};

enum lag_doubt {
	DOUBT_NONE,
	DOUBT_ROOTED, /* a broadcast or a reduce explains it, so the network may as well be at fault
		       */
	DOUBT_CROWD,  /* they are too many or too scattered to be the cause */
};

struct laggards {
	VEC(size_t) ranks;     /* in rising order; none if all are level, or wait for each other */
	enum rank_state state; /* of them all; RANK_COUNTED means that they are behind */
	enum lag_doubt doubt;  /* blame them only if there is none */
	size_t waiting;	       /* how many ranks they hold up */
	uint64_t behind;       /* by how many collectives, at most */
};

/*
 * Prefers the ranks that are gone, then those that are silent, then those that are behind. A rank
 * that waits in a receive looks behind unless it is RANK_WAITING. A caller that cannot know this
 * should say so.
 */
struct laggards laggards_find(const struct job_progress *job);
