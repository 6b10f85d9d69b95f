// SPDX-License-Identifier: GPL-2.0-or-later
/* What one node has, as the probe found it. No string is NULL: what is unknown is "". */
#pragma once

#include "util/address.h"

/* A copy of a node's routing rules and tables, as a saved inventory holds it. */

#define MOST_RULES 4096
#define MOST_ROUTES 16384 /* a multipath route counts once for each path */
#define MAIN_TABLE 254
#define LOCAL_TABLE 255

enum rule_action {
	RULE_LOOKUP,
	RULE_GOTO,
	RULE_DROP, /* blackhole, unreachable or prohibit */
};

struct routing_rule {
	uint32_t priority;
	struct address from; /* with a prefix of 0 for "all", so that it always has the family */
	struct address to;   /* no address for "all" */
	const char *oif;     /* "" for any */
	bool inverted;
	enum rule_action action;
	uint32_t target;     /* the table, or the priority to go to */
	int shortest_prefix; /* a route with a shorter one is passed over: suppress_prefixlength + 1
			      */
};

enum route_type {
	ROUTE_UNICAST,
	ROUTE_LOCAL,
	ROUTE_DROP,  /* blackhole, unreachable or prohibit */
	ROUTE_THROW, /* go on with the next rule */
};

struct route_entry {
	struct address to;
	struct address from; /* only IPv6 routes can have one */
	uint32_t table;
	uint32_t metric;
	enum route_type type;
	struct strings exits; /* the interface of each path that is alive */
};

enum routing_gap {
	ROUTING_NO_GAP,
	ROUTING_TOO_LARGE,
	ROUTING_NO_ANSWER,
};

/* It is whole or empty. Both lists are in the kernel's order. */
struct routing {
	VEC(struct routing_rule) rules;
	VEC(struct route_entry) routes;
	enum routing_gap gap; /* why it is empty, if a copy was tried */
};

#define MEMLOCK_UNLIMITED (-1)
#define NO_CLASS (-1)
#define NO_NUMA (-1)
#define MOST_CABLES 2	     /* of one device; its further ports stand for planes or functions */
#define MOST_RATE 1000000    /* Gb/s */
#define HIGHEST_GPU_INDEX 63 /* that a step can be told apart by */

enum link_layer {
	LINK_OTHER, /* EFA and iWARP, which NCCL's verbs transport cannot drive */
	LINK_INFINIBAND,
	LINK_ROCE,
};

enum port_state {
	PORT_DOWN,
	PORT_INIT, /* it has a link, and waits for the subnet manager */
	PORT_ACTIVE,
};

enum port_access {
	ACCESS_OK,
	ACCESS_DENIED,	    /* the device file is missing, or does not open for this user */
	ACCESS_NO_PROVIDER, /* the kernel has the device, but libibverbs does not list it */
	ACCESS_HUNG,	    /* no answer in time, so state, rate and GIDs may be unknown */
};

struct pci {
	const char *address;	/* "0000:1a:00.0"; "" for a software device */
	struct strings bridges; /* from the root port down to the device's parent */
	const char *root;	/* the host bridge above those: "pci0000:00" */
	int numa;		/* its NUMA node, or NO_NUMA */
	uint32_t id;		/* vendor << 16 | device; 0 if unknown */
	struct strings inner;	/* those bridges that only begin a second level inside one switch */
};

struct gid {
	int index;
	int version;		/* of RoCE: 1 or 2 */
	struct address address; /* with the prefix that it has on its interface */
	const char *interface;	/* may be a VLAN or bond above the port */
};

struct port {
	const char *device; /* "mlx5_0" */
	int number;
	struct pci pci;
	const char *physical_function; /* of a VF whose card is visible: that PCI address */
	const char *driver;	       /* "mlx5_core", "bnxt_en", "ionic", "rxe" */
	const char *firmware;
	const char *device_file; /* "/dev/infiniband/uverbs0" */
	const char *interface;	 /* its Ethernet or IPoIB interface, or the bond that this is in */
	struct strings members;	 /* of that bond */
	bool switch_management;	 /* its card's VPD, which only root may read, says SMDL=SW_MNG */
	enum link_layer link_layer;
	enum port_state state;
	enum port_access access;
	int rate;	      /* Gb/s; 0 if unknown, and without a link, whatever the kernel says */
	bool lost_link;	      /* it is down, and has counted a lost link since the boot */
	int mtu;	      /* the active RDMA MTU in bytes; 0 if unknown */
	int forced_class;     /* a traffic class that sysfs imposes, or NO_CLASS */
	VEC(struct gid) gids; /* RoCE only, by index, without the empty entries */
	VEC(int) pkeys;	      /* InfiniBand only: the table up to its last key, with 0 in a hole */
	const struct probed_port *probed; /* NULL unless this process has its device open */
};

struct interface {
	const char *name;
	bool carrier;
	bool hardware;	    /* it is a device, or a bond, VLAN or bridge above one */
	bool default_route; /* of either family */
	bool source_rule;   /* a routing rule selects by it or its address, or it is in a VRF */
	int arp_ignore;	    /* the value in force: the higher of its own and "all" */
	bool arp_by_route;  /* its VRF, arp_filter or rp_filter stops ARP for others' addresses */
	int speed;	    /* Mb/s; 0 if unknown */
	int mtu;
	struct addresses addresses; /* in kernel order, link-local ones too */
};

enum gpu_vendor {
	GPU_NVIDIA,
	GPU_AMD,
};

struct gpu {
	int index; /* Slurm's number for it: the order of the device files */
	enum gpu_vendor vendor;
	struct pci pci;
};

struct inventory {
	const char *node;
	VEC(struct port) ports;		  /* in PCI order, then by port number */
	VEC(struct interface) interfaces; /* those that are up with an address, in kernel order */
	VEC(struct gpu) gpus;		  /* in PCI order */
	const char *gpu_driver;		  /* its version */
	const char *external_fabric;	  /* "efa", "slingshot" or "" */
	int64_t memlock;		  /* bytes, or MEMLOCK_UNLIMITED */
	int interfaces_left_out;	  /* virtual ones, on a node crowded with containers */

	/* What "snccl show" adds so that a step can be replayed. A launch leaves it empty. */
	struct routing routing;
	struct address slurm_address; /* the node's end of Slurm's traffic; family 0 if unknown */
	VEC(int) step_gpus;	      /* the indexes of the step's GPUs; none if it has them all */
};

/* These return NULL for what the node does not have. */
const struct port *inventory_port(const struct inventory *inventory, const char *device,
				  int number);
const struct interface *inventory_interface(const struct inventory *inventory, const char *name);
const struct gid *port_gid(const struct port *port, int index);

/* From a list such as "0,4-7", or "all". False, with no change, unless the node has each. */
bool inventory_set_step_gpus(struct inventory *inventory, const char *list);
size_t inventory_step_gpu_count(const struct inventory *inventory);

/* Whether a set of GPUs, with a bit for each, holds this number. */
bool gpu_set_has(uint64_t set, long number);

/*
 * The GPUs that Slurm means by these numbers, as a set in PCI order. Slurm numbers GPUs in PCI
 * order under AutoDetect, and otherwise by device file. Where the two readings pick different GPUs,
 * there is no telling which are meant, and the set is empty.
 */
uint64_t inventory_numbered_gpus(const struct inventory *inventory, uint64_t numbers);

/* The address that NCCL would use on an interface, or NULL. Family 0 prefers IPv4. */
const struct address *interface_address(const struct interface *interface, int family);

/* Whether it answers ARP only for its own addresses, though others are in its subnet. */
bool interface_answers_own_arp(const struct interface *interface);

/* "mlx5_0:1", as in NCCL's lists. The short name, for people, leaves out a ":1". */
const char *port_name(const char *device, int number);
const char *port_short_name(const char *device, int number);

/* In Gb/s, and more to be trusted than its own rate. 0 without a link, or if it is unknown. */
int port_rate(const struct inventory *inventory, const struct port *port);

/* NCCL would use this port unless a filter kept it out. */
bool port_usable(const struct port *port);

/* "InfiniBand", "RoCE" or "other". */
const char *link_layer_name(enum link_layer link_layer);

/*
 * Whether a device's or interface's name can stand in one of NCCL's lists, a message or a shell
 * line as it is. The kernel allows more, such as commas; snccl chooses no such device.
 */
bool device_name_valid(const char *name);

/* Places on the PCI bus, as plain values. */

/* "0000:1a:00.0". The domain may have more digits. */
bool pci_address_valid(const char *text);

/* Whether the two are functions of one card. In a virtual machine, cards may show apart. */
bool pci_same_card(const struct pci *a, const struct pci *b);

/* How far apart two devices are, as NCCL ranks it. */
enum distance {
	DISTANCE_SWITCH,      /* PIX: one PCI switch joins them */
	DISTANCE_SWITCHES,    /* PXB: several do */
	DISTANCE_HOST_BRIDGE, /* PHB: through the CPU, below one host bridge */
	DISTANCE_NUMA,	      /* PHB too: through the CPU, within one NUMA node */
	DISTANCE_BEYOND,      /* SYS: between NUMA nodes, or not on the bus at all */
};

enum distance pci_distance(const struct pci *a, const struct pci *b);

/* Puts ports and GPUs in PCI order, with software devices last. */
void inventory_sort(struct inventory *inventory);
