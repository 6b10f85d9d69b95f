// SPDX-License-Identifier: GPL-2.0-or-later
/* What NCCL will use on a node, given its variables. This is the only place that works it out. */
#pragma once

#include "nccl/filter.h"
#include "nccl/node.h"

/* The table of a port may have no entry at either index. */
struct used_port {
	const struct port *port;
	int gid_index;	/* NO_GID on InfiniBand */
	int pkey_index; /* -1 if the port lacks the key that NCCL_IB_PKEY_VALUE names */
};

struct used_interface {
	const struct interface *interface;
	const struct address *address;
};

struct used_interfaces {
	VEC(struct used_interface);
};

struct nccl_usage {
	/* RDMA, which includes plugins that drive verbs; TCP; or EXTERNAL for any other plugin. */
	enum transport transport;

	/* In PCI order, and only for RDMA. A hung port counts, as NCCL would hang on it. */
	VEC(struct used_port) ports;
	/* NCCL_IB_HCA names these, but NCCL passes over them: they are down, or do not open. */
	VEC(const struct port *) skipped;
	int traffic_class;
	int service_level;
	bool isolated; /* NCCL_CROSS_NIC keeps each ring on one rail */

	/* The interface of the bootstrap. Its members are NULL if NCCL finds none, and fails. */
	struct used_interface bootstrap;
	/* Those that carry the data if it goes over TCP, in NCCL's order. */
	struct used_interfaces interfaces;
};

struct nccl_usage nccl_usage(const struct inventory *inventory, struct variables variables);

/* Those that a value of NCCL_SOCKET_IFNAME selects. Family 0 admits both. */
struct used_interfaces nccl_interfaces(const struct inventory *inventory, const char *list,
				       int only_family);

/* How NCCL would use one port, whether or not its list admits that port. */
struct used_port nccl_port_usage(const struct port *port, struct variables variables);

/*
 * What NCCL_NET and NCCL_IB_DISABLE leave: FABRIC_TCP, FABRIC_EXTERNAL, or FABRIC_AUTO if they
 * allow verbs. The inventory may be NULL.
 */
enum fabric nccl_fabric(const struct inventory *inventory, struct variables variables);

/* The values of NCCL_IB_GID_INDEX, _ADDR_FAMILY, _ADDR_RANGE and _ROCE_VERSION_NUM, or NULL. */
struct gid_variables {
	const char *index;
	const char *family;
	const char *range;
	const char *version;
};

struct gid_variables gid_variables_of(struct variables variables);

/* The RoCE version that the variables ask for, or 0. An index overrules it. */
int nccl_roce_version(struct gid_variables variables);

/* As in NCCL 2.21 and later, which silently takes 0 if nothing matches. The entry may be empty. */
int nccl_gid_index(const struct port *port, struct gid_variables variables);

/* A limited member, whose key lacks this bit, can talk only to full members. */
#define PKEY_FULL_MEMBER 0x8000

/* The index of a key, as a full member if the port is one. -1 if the table lacks the key. */
int nccl_pkey_index(const struct port *port, int pkey);

/* The key at an index, or 0 if that entry is empty. */
int nccl_pkey_at(const struct port *port, int index);

/*
 * net.c: whether a value of NCCL_NET or NCCL_NET_PLUGIN names a plugin with a data path of its own,
 * such as libfabric's. The others (IBext, UCX, gIB, RCCL-ANP, SPCX) drive the RDMA ports through
 * verbs.
 */
bool nccl_net_is_external(const char *name);

/* Whether a script, an nccl.conf or a policy, outside its comments, sets up any net plugin. */
bool nccl_text_names_plugin(const char *text);

/* The address in "ADDRESS:PORT" or "[ADDRESS]:PORT". False for NULL and other hosts' names. */
bool nccl_comm_id_address(const char *comm_id, struct address *address);
