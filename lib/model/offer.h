// SPDX-License-Identifier: GPL-2.0-or-later
/* What a node brings to the agreement: its inventory, seen through its policy. */
#pragma once

#include "model/evidence.h"
#include "model/inventory.h"
#include "model/policy.h"

#define OFFER_MAX_PORTS 128
#define OFFER_MAX_GIDS 4   /* of one port */
#define OFFER_MAX_PKEYS 16 /* of one port */
#define OFFER_MAX_GPUS 64
#define OFFER_MAX_INTERFACES 128

enum port_fault {
	FAULT_NONE,
	/* The node sees these by itself. */
	FAULT_DOWN,
	FAULT_INIT,
	FAULT_DENIED,
	FAULT_NO_PROVIDER,
	FAULT_HUNG,
	FAULT_BELOW_MIN_RATE,
	FAULT_NO_PKEY,
	/* Only the agreement finds these. */
	FAULT_SLOW,
	FAULT_NO_ADDRESS,
	FAULT_SAME_ADDRESS,
	FAULT_NO_ROUTE,
	FAULT_DEAD,    /* it is active, and fails the handshake */
	FAULT_NO_PEER, /* no other port of its rail has an address, which is not this one's fault */
};

/* Why a node knows by itself that a port is no rail. */
enum exclusion {
	NOT_EXCLUDED,
	EXCLUDED_BY_NAME,    /* by hcas, exclude-hcas or /etc/nccl.conf */
	EXCLUDED_BY_NETWORK, /* by rdma-network, which may be a fault and not a wish */
	EXCLUDED_BY_FABRIC,
	EXCLUDED_AS_SIBLING, /* another function of the same physical port stands for it */
	EXCLUDED_AS_NVSWITCH,
};

/* What a port carries for the front end. Slurm's traffic is the surer sign. */
enum front_end {
	NOT_FRONT_END,
	FRONT_END_DEFAULT_ROUTE,
	FRONT_END_SLURM,
};

struct offered_gid {
	int index;
	struct address address;
};

struct offered_port {
	const char *device;
	int number;
	const char *pci;
	const char *driver;
	enum link_layer link_layer;
	enum port_fault fault;
	int rate; /* Gb/s; 0 without a link, or if it is unknown */
	int mtu;
	int forced_class;
	enum exclusion exclusion;
	bool named;	 /* the policy's hcas names it exactly, which makes it a rail */
	bool listed;	 /* the node's NCCL_IB_HCA outranks detection, and admits it */
	bool was_cabled; /* it is down, but has an address or has counted a lost link */
	enum front_end front_end;
	enum front_end front_end_card; /* its own, or that of another Ethernet port of its card */
	VEC(uint8_t) to_gpus; /* an enum distance for each of the node's GPUs, in PCI order */
	VEC(int) pkeys;	      /* the start of its table */
	bool gid_overridden;  /* the first of its GIDs is the one that given variables select */
	VEC(struct offered_gid) gids; /* routable, of the RoCE version in use, and admitted */
};

/* NCCL can only name an interface and a family, and then takes its first address. */
struct offered_interface {
	const char *name;
	struct address address;
	int speed;
	int mtu;
	int preference; /* its place in the policy's "interfaces", from 1; 0 with no such list */
	int arrival;	/* its place in kernel order; it stays on the node */
	bool carrier;	/* without it, it serves only to explain why a network is incomplete */
	bool hardware;
	bool default_route;
	bool slurm;    /* Slurm's own traffic uses it */
	bool further;  /* a given list admits it after the first, so only data over TCP uses it */
	bool has_ipv4; /* of any kind, offered or not */
};

struct offer {
	const char *node;
	int gpus;	    /* how many the step has on this node */
	uint64_t step_gpus; /* which, as a bit for each in PCI order; 0 if that is unknown */
	bool amd;
	const char *gpu_driver;

	enum fabric fabric;
	const char *adapter; /* the inventory's external fabric; NULL if it has none */
	bool adapter_needed; /* the policy itself says "fabric = external" */
	enum rail_wiring wiring;
	int min_rails;
	int expect_rails;
	struct strings lacking; /* what hcas names and the node lacks, if it expects rails */
	bool pkey_named;	/* the policy chooses the partition */
	bool ports_named;	/* the policy has an hcas */
	bool ports_overridden;	/* NCCL_IB_HCA outranks detection */
	bool handshake;		/* it will take part in one */
	VEC(struct offered_port) ports; /* in PCI order */

	bool interface_overridden; /* NCCL_SOCKET_IFNAME outranks detection, and selects these */
	VEC(struct offered_interface) interfaces;
	int trial_port;	 /* where its agent listens for other nodes' connection attempts */
	bool rank_zero;	 /* the step's first task runs here */
	int master_port; /* 0 unless rank 0 runs here, and a variable needs one */

	struct strings wanted_net_plugins; /* the policy's list */
	struct strings net_plugins;	   /* those of the list that it has */
	const char *loaded_net_plugin;	   /* the one that NCCL would load unasked, or NULL */
};

struct offers {
	VEC(struct offer);
};

/* The index of the node where rank 0 runs. Where no node says so, it is the first. */
static inline size_t master_node(struct offers offers)
{
	EACH(offer, offers)
		if (offer->rank_zero)
			return offer - offers.at;
	return 0;
}

/* The offers that have a say in the rails, sorted by node so that the step's order decides nothing.
 */
struct voters {
	VEC(const struct offer *);
};

/* What each RDMA port of a node is for, and what became of it in a step. */
enum port_role {
	ROLE_EXCLUDED,
	ROLE_COMPUTE, /* a rail, whether or not it works */
	ROLE_FRONT_END,
	ROLE_STORAGE,
	ROLE_MANAGEMENT,
	ROLE_UNUSED,
};

struct port_fate {
	const struct offered_port *port;
	enum port_role role;
	const char *reason;
	enum port_fault fault;
	enum evidence proven; /* by the handshake */
	bool used;
};

struct node_roles {
	const char *node;
	VEC(struct port_fate) ports; /* as in its offer */
};

struct step_roles {
	VEC(struct node_roles);
};
