// SPDX-License-Identifier: GPL-2.0-or-later
/* The node's interfaces, addresses and routes. Only addresses and routing rules are ever dumped. */
#pragma once

#include <stdatomic.h>

#include "model/inventory.h"

/* Of interfaces with neither hardware nor the default route, the inventory holds this many. */
#define MOST_VIRTUAL_INTERFACES 16

struct interface_indexes {
	VEC(int);
};

struct held_address {
	int holder; /* the interface's index */
	struct address address;
	const char *label; /* IPv4 only, else NULL */
	bool tentative;
};

struct kernel_link {
	int index;
	VEC(const struct held_address *) held;
	bool routable;		    /* one of those is */
	bool wanted;		    /* it is worth a closer look */
	bool from_rule;		    /* a routing rule selects a table by one of its addresses */
	struct interface interface; /* without its speed */
	struct strings devices;	    /* itself, or the hardware below it */
	atomic_int speed;	    /* those before a link that blocks still count */
};

/* Give it the root, and leave the rest zero. */
struct netdevs {
	const char *root;
	bool surveyed;
	struct strings on_hardware;
};

struct node_network {
	struct netdevs netdevs;
	VEC(struct held_address) addresses;
	VEC(struct kernel_link) links; /* those that are up with an address, in kernel order */
	int left_out;
	struct strings hung_cards; /* their PCI addresses */
};

/*
 * These two fill in a node_network. Either may block while another process waits for sick firmware
 * with the kernel's network lock held.
 */
void network_read(void *data);
void network_read_speeds(void *data);

/* "" if there is none. */
const char *network_name(const struct node_network *network, int index);

/* The address with the prefix that it has on that interface. */
struct address network_prefixed(const struct node_network *network, const char *interface,
				struct address address);

/* The first address of a host's name, or none if the name service has not answered in time. */
struct address network_look_up(const char *host, int patience_ms);

/* netdev.c: the interface itself if it is a device, else those below this bond, VLAN or bridge. */
struct strings netdev_devices(struct netdevs *netdevs, const char *name);

/* All interfaces that have any such, found at the first call. */
struct strings netdevs_on_hardware(struct netdevs *netdevs);

/* route.c */
struct router {
	struct nl_sock *socket;
	const char *name; /* of the interface that was last asked about, with its index */
	int index;
};

/* Never NULL: without netlink, every lookup finds nothing. */
struct router *router_open(void);
void router_close(struct router *router);

/* 0 if there is no such interface. */
int router_index_of(struct router *router, const char *name);

/* The interface by which an unbound socket, like NCCL's, would reach the address, or NULL. */
const char *route_exit(struct router *router, struct address to);

/* The address that such a socket would send from, or none. */
struct address route_source(struct router *router, struct address to);

/* Whether a real route leads from this address, through this interface, to the other. */
bool route_through(struct router *router, const char *interface, struct address from,
		   struct address to);

/* The interfaces by which the default route of either family leaves. */
struct interface_indexes route_defaults(struct router *router);

/* full_size.c */
void full_size_listen(int listener);

/* Answers the connections that are waiting, without blocking. */
void full_size_answer(int listener);

/* The caller's side, on a socket that has connected and does not block. */
void full_size_send(int fd);

/* Adds what has arrived to the count. True once there is nothing more to wait for. */
bool full_size_receive(int fd, size_t *received);

/* After a wait in vain: whether a segment was lost. Otherwise the peer's process is only slow. */
bool full_size_lost(int fd, size_t received);
