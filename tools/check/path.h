// SPDX-License-Identifier: GPL-2.0-or-later
/* What NCCL would use on a node, and the traffic that a check sends over it. */
#pragma once

#include "nccl/node.h"
#include "probe/verbs.h"
#include "util/clock.h"

/* One node's end of a rail: an RDMA port, or an interface for TCP. */
struct endpoint {
	const char *name; /* "mlx5_0", "mlx5_0:2" or "eth0" */
	bool rdma;
	bool data;   /* false for an interface that carries only NCCL's bootstrap */
	bool steady; /* hardware moves the data */
	int mbps;    /* its line rate; 0 if unknown */
	struct address address;
	const char *error;	     /* why it cannot be used, or NULL */
	const char *contact;	     /* what a peer needs to reach it, once it is open */
	size_t rail;		     /* set once all nodes have greeted */
	struct verbs_settings verbs; /* it stays on the node */
};

struct usage {
	VEC(struct endpoint) endpoints; /* in NCCL's order: the ports, then the interfaces */
	int traffic_class;
	int service_level;
	int pkey_index;
	int subnet_prefix; /* its length, if NCCL pairs ports by subnet; else 0 */
	bool roce;
	bool isolated; /* NCCL keeps to one rail */
	bool external; /* a net plugin carries the data */
};

struct usage usage_make(const struct inventory *inventory, struct variables variables);

/* Under this process's environment, and the files that NCCL would read. */
struct usage usage_here(const struct inventory *inventory);

/* When the two ends of a test differ, the later value says more. */
enum outcome {
	OUTCOME_PENDING,
	OUTCOME_PASSED,
	OUTCOME_STALLED,   /* single messages pass, and a stream does not */
	OUTCOME_DEAD,	   /* not even a small message passes */
	OUTCOME_TOO_LARGE, /* small messages pass, and those above the MTU do not */
};

struct result {
	enum outcome outcome;
	const char *why; /* of a failure, in the kernel's or the library's words */
	double micros;	 /* a small message's round trip */
	double gbps;
	uint64_t ticket; /* of a path that has been renewed */
};

/* How long a path may make no progress. */
#define PATH_PATIENCE_MS 3000

/*
 * An open endpoint, which sends to one peer at a time. The peer's process need do nothing but be
 * joined to it in turn. A path belongs to one thread at a time, and lives as long as the process.
 */
struct path {
	const char *contact; /* how a peer reaches it */

	/* Leaves the last peer. The next one needs the contact and this ticket. It may be NULL. */
	bool (*renew)(struct path *path, uint64_t *ticket, const char **error);

	bool (*join)(struct path *path, const char *contact, uint64_t ticket, const char **error);

	/* Returns once the peer has all the bytes. */
	bool (*send)(struct path *path, uint64_t bytes, const char **error);
};

/* These return NULL on failure. */
struct path *rdma_open(const struct endpoint *endpoint, const char **error);
struct path *tcp_open(const struct endpoint *endpoint, const char **error);

/* A small message, then one above any MTU. */
struct result path_reach(struct path *path);

/* Each keeps a CPU and the link busy for a fraction of a second, and should have both to itself. */
struct result path_latency(struct path *path);
struct result path_bandwidth(struct path *path);

/* For sorting figures. */
static inline int lower_first(const void *a, const void *b)
{
	return ORDER(*(const double *)a, *(const double *)b);
}
