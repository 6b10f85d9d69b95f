// SPDX-License-Identifier: GPL-2.0-or-later
/* What the agreement cannot know from the offers, and asks each node to find out. */
#pragma once

#include "model/handshake.h"
#include "util/address.h"

#define MAX_ROUTE_TARGETS 64
#define MAX_NETWORKS 64
#define MAX_TRIALS (2 * MAX_NETWORKS) /* each may be tried again with full-size segments */

enum trial_peer {
	PEER_NEXT,
	PEER_FIRST,
	TRIAL_PEERS,
};

/* Open a TCP connection to each peer, and look up which interface that traffic leaves by. */
struct trial {
	int network;
	const char *interface;		     /* where it ought to leave */
	struct address address[TRIAL_PEERS]; /* family 0 where there is no such peer */
	int port[TRIAL_PEERS];
	bool full_size; /* the data will go over TCP, so full-size segments must pass too */
};

struct question {
	int time_left_ms;		/* until the first node's tasks stop waiting */
	struct addresses route_targets; /* which of these can each offered GID reach? */
	VEC(struct trial) trials;
	struct handshake_question handshake;
};

enum attempt {
	ATTEMPT_PENDING,
	ATTEMPT_OK,
	ATTEMPT_SMALL_ONLY, /* it connects, but full-size segments are lost */
	ATTEMPT_FAILED,
};

struct trial_result {
	int network;
	enum attempt attempt[TRIAL_PEERS];
	const char *wrong_exit; /* NULL if the traffic leaves by the right interface */
	bool full_size;		/* as in the trial */
};

/* A node answers each question once, and again whenever pending attempts end. */
struct answer {
	VEC(uint64_t) routes; /* for each offered GID in order, a bit for each target */
	VEC(struct trial_result) trials;
	struct handshake_answer handshake;
};
