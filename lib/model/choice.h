// SPDX-License-Identifier: GPL-2.0-or-later
/* What the agreement gives each node of a step, or of a whole job. */
#pragma once

#include "util/address.h"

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

/* One node's. Zeroed, it says nothing about anything. */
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

struct named_value {
	const char *name;
	const char *value; /* NULL if the variable is left out */
	bool stated;	   /* the policy spells it out, so it is never left out */
};

struct named_values {
	VEC(struct named_value);
};

/* What a node tells the coordinator for the sake of the job. Zeroed, it is an ordinary step's. */
struct contribution {
	const char *told; /* what the job has been told, from one node of a step; see told.h */

	/* The rest is filled in only in the step that makes the job's agreement. */
	bool reports;		      /* this node is to get the agreement */
	struct strings ports;	      /* all that NCCL could use there: "mlx5_0:1" */
	struct strings interfaces;    /* all that have an address */
	struct strings no_rails;      /* those of the ports; only the coordinator knows them */
	struct named_values hardware; /* its variables that name ports, interfaces or indexes */
};

/* NULL if there is no entry of that name. */
static inline const struct named_value *named_value_in(struct named_values values, const char *name)
{
	EACH(each, values)
		if (text_equal(each->name, name))
			return each;
	return NULL;
}

/* Nodes that have the same ports, and were given the same choice. */
struct node_group {
	const char *nodes;    /* a host list */
	struct strings ports; /* as in a contribution */
	struct choice choice;
};

/* The agreement of a whole job. */
struct job_agreement {
	const char *leader;   /* as in struct job_step; a job submitted from it inherits nothing */
	const char *nodelist; /* of all components, in the order that master_node counts in */
	const char *profiles; /* those that it was made with */
	const char *refusal;  /* why there are no groups; NULL if the nodes agreed */
	const char *told;     /* see told.h */
	bool tentative;	      /* nobody asked for it, and some of its nodes may never run a rank */
	VEC(struct node_group) groups;
	struct named_values portable; /* what the script gets in place of its node's own values */
};

/* NULL if the node is in none. */
const struct node_group *job_agreement_group(const struct job_agreement *agreement,
					     const char *node);
