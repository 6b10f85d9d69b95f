// SPDX-License-Identifier: GPL-2.0-or-later
/* The node's interfaces and addresses. Only addresses and routing rules are ever dumped. */
#pragma once

#include "model/inventory.h"

/* Of interfaces with neither hardware nor the default route, the inventory holds this many. */
#define MOST_VIRTUAL_INTERFACES 16

struct held_address {
	int holder; /* the interface's index */
	struct address address;
	const char *label; /* IPv4 only, else NULL */
	bool tentative;
};

struct kernel_link {
	int index;
	struct interface interface; /* without its speed */
	struct strings devices;	    /* itself, or the hardware below it */
};

struct node_network {
	VEC(struct held_address) addresses;
	VEC(struct kernel_link) links; /* those that are up with an address, in kernel order */
	int left_out;
};

/* May block while another process waits for sick firmware with the kernel's network lock held. */
struct node_network network_read(const char *root);

/* "" if there is none. */
const char *network_name(const struct node_network *network, int index);

/* The address with the prefix that it has on that interface. */
struct address network_prefixed(const struct node_network *network, const char *interface,
				struct address address);

/* The first address of a host's name, or none if the name service has not answered in time. */
struct address network_look_up(const char *host, int patience_ms);
