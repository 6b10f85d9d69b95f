// SPDX-License-Identifier: GPL-2.0-or-later
/* What NCCL would use on a node, in the form in which a check tests it and sends it on. */
#pragma once

#include "nccl/winner.h"
#include "probe/verbs.h"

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

struct endpoints {
	VEC(struct endpoint);
};

struct usage {
	struct endpoints endpoints; /* in NCCL's order: the ports, then the interfaces */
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
