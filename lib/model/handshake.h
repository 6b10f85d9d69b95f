// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What the coordinator and an agent say to each other to prove the rails. One pass takes two round
 * trips: every node makes its queue pairs, and then connects each to its peer and writes to it.
 */
#pragma once

#include "model/evidence.h"
#include "util/text.h"

/* Of one node in one pass. */
#define HANDSHAKE_MAX_QPS 512

#define NO_ACKNOWLEDGEMENT "no RDMA write was acknowledged"

/* What a peer needs to connect to a queue pair, and to write to its memory. */
struct qp_address {
	int number;	 /* 0 if there is no such queue pair */
	int psn;	 /* of the first packet that it will send */
	int lid;	 /* InfiniBand only */
	int mtu;	 /* bytes */
	uint64_t gid[2]; /* the subnet prefix and the interface ID, in host byte order */
	uint64_t buffer;
	uint64_t rkey;
};

enum handshake_step {
	HANDSHAKE_NONE,
	HANDSHAKE_PREPARE, /* make new queue pairs, in place of all earlier ones */
	HANDSHAKE_WRITE,   /* connect them, and write through each */
};

struct wanted_qp {
	int offered;   /* its port's index in the node's offer */
	int gid_index; /* or NO_GID */
};

/* Zeroed, it asks nothing. */
struct handshake_question {
	enum handshake_step step;
	int pkey;		      /* to prepare: the chosen partition, or 0 */
	VEC(struct wanted_qp) wanted; /* to prepare */
	bool late;		      /* to prepare: first give a passing fault the time to end */
	bool patient;		      /* to write: this is a retest */
	VEC(struct qp_address) peers; /* to write: one for each queue pair that was wanted */
};

/* Unknown is for what says nothing about the port: a hung driver, or a limit on the process. */
struct qp_result {
	enum evidence worked;
	const char *cause; /* NULL if it worked, or if the driver gave no answer */
	bool refused;	   /* by the node's own kernel or card, whatever the peer did */
};

/* Zeroed, it says nothing. Each list has an item for each queue pair that was wanted. */
struct handshake_answer {
	enum handshake_step step;
	VEC(struct qp_result) results;
	VEC(struct qp_address) addresses; /* of HANDSHAKE_PREPARE only */
};
