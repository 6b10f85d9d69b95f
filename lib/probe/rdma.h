// SPDX-License-Identifier: GPL-2.0-or-later
/* The RDMA ports, as sysfs and libibverbs show them. */
#pragma once

#include <infiniband/verbs.h>

#include "probe/network.h"

/* Opening a device and querying a port take many commands to its firmware, so both are kept. */
struct probed_port {
	struct ibv_context *context; /* the ports of a device share it */
	struct ibv_port_attr attributes;
	int64_t queried_at;
};

struct ports {
	VEC(struct port);
};

/* One RDMA device, which may be a port of a card, a whole card, a bond or software. */
struct hca {
	const char *root;
	const char *name;
	const char *folder;
	struct ports ports; /* by number, never none */
};

struct hcas {
	VEC(struct hca);
};

/* port.c: what the kernel knows without asking firmware. Every port starts as ACCESS_HUNG. */
struct hcas hcas_list(const char *root);

/* From the number that verbs and sysfs share. */
enum port_state port_state_from(long number);

/* Names each port's interface and the members of its bond. The GIDs must be read by now. */
void hca_find_interfaces(const struct hca *hca, struct ports ports);

/* Whether the Vital Product Data marks it as leading to NVSwitches. This may block. */
bool hca_manages_switches(const struct hca *hca);

/* These may block. The first two are for a device that verbs cannot ask. */
void port_read_state(const struct hca *hca, struct port *port);
void port_read_gids(const struct hca *hca, struct port *port);
void port_read_details(const struct hca *hca, struct port *port); /* rate, class and pkeys */

/* Asks all devices at once, each in its own thread. No other may read the environment. */
struct rdma *rdma_start(const char *root);

/* The PCI bridges above the devices, which are known from the start. */
struct strings rdma_bridges(const struct rdma *rdma);

/* The network gives each GID its interface's name and prefix. It may be asked again. */
struct ports rdma_finish(struct rdma *rdma, const struct node_network *network, int64_t deadline);
