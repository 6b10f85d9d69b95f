// SPDX-License-Identifier: GPL-2.0-or-later
/* The ports and interfaces that NCCL would use on a node, given its variables. */
#pragma once

#include "env/winner.h"
#include "model/inventory.h"

/* One node's end of a rail: an RDMA port, or an interface for TCP. */
struct endpoint {
	const char *name; /* "mlx5_0", "mlx5_0:2" or "eth0" */
	bool rdma;
	bool data;   /* false for an interface that carries only NCCL's bootstrap */
	bool steady; /* hardware moves the data */
	int mbps;    /* its line rate; 0 if unknown */
	struct address address;
	const char *error; /* why it cannot be used, or NULL */
	const char *card;  /* what a peer needs to reach it, once it is open */

	/* These stay on the node. */
	const struct port *port;
	int gid_index;
};

struct endpoints {
	VEC(struct endpoint);
};

struct usage {
	struct endpoints endpoints; /* in NCCL's order: the ports, then the interfaces */
	int traffic_class;
	int service_level;
	int pkey_index;
	bool roce;
	bool isolated; /* NCCL keeps to one rail */
	bool external; /* a net plugin carries the data */
};

struct usage usage_make(const struct inventory *inventory, struct variables variables);

/* Under this process's environment, and the files that NCCL would read. */
struct usage usage_here(const struct inventory *inventory);
