// SPDX-License-Identifier: GPL-2.0-or-later
/* What the agreement gives one node. Zeroed, it says nothing about anything. */
#pragma once

#include "util/address.h"
#include "util/text.h"

#define NO_GID (-1)
#define CHOICE_MAX_INTERFACES 16 /* NCCL reads no more */

enum transport {
	TRANSPORT_UNKNOWN, /* NCCL is left to choose its own ports */
	TRANSPORT_RDMA,
	TRANSPORT_TCP,	      /* by policy, or for lack of any port */
	TRANSPORT_FORCED_TCP, /* NCCL must be kept from the ports that some nodes have */
	TRANSPORT_EXTERNAL,
};

struct chosen_port {
	const char *device;
	int number;
	int gid_index; /* NO_GID on InfiniBand, and where a port has only link-local GIDs */
};

struct choice {
	enum transport transport;
	const char *rails_reason;
	VEC(struct chosen_port) ports; /* in PCI order; none on a node that has no vote */
	int rails_present;	       /* how many rails each node would use if all worked */
	bool isolated;
	bool needs_pxn;	    /* RCCL crosses isolated rails without it */
	int subnet_routing; /* if NCCL must pair ports by subnet, not index: the prefix length */
	struct address gid_range; /* holds every chosen GID of the step */
	bool class_forced;	  /* by sysfs, on every chosen port of the step */
	int forced_class;
	int pkey; /* a partition that works where the key at index 0 does not; else 0 */
	const char *net_plugin; /* may be NULL */

	const char *network_reason;
	struct strings interfaces; /* best first; none if no network was agreed */
	int family;
	bool needs_family; /* by name alone, they would select an IPv4 network that is not proven */
	struct address subnet; /* holds every node's address; family 0 on a routed network */
	struct address master; /* the address on that network of the node where rank 0 runs */
	struct addresses unreachable; /* of the first node: those that a trial failed to reach */
	int master_port;
	int master_node; /* that node's place in the step */
};

/* "rdma", "tcp", "external" or "unknown". */
const char *transport_name(enum transport transport);

/* "mlx5_0:1,mlx5_3:1" */
char *choice_ports(const struct choice *choice);
