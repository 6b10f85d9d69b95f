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
	const char *folder;
	struct ports listed; /* by number, never none, and all ACCESS_HUNG */
	struct listing *listing;
	struct timed_call *call;

	/* The call's own, until it is done. */
	struct ports ports;
	VEC(struct ibv_gid_entry) gids; /* without storage unless verbs has given the tables */
};

struct hcas {
	VEC(struct hca);
};

/* port.c: what the kernel knows without asking firmware. */
struct hcas hcas_list(const char *root);

/* From the number that verbs and sysfs share. */
enum port_state port_state_from(long number);

/* Adds to its ports what verbs has not told. This may block. */
void hca_read_details(const struct hca *hca);

/* Names each port's interface and the members of its bond. The GIDs must be read by now. */
void hca_find_interfaces(const struct hca *hca, struct ports ports);

/* rdma.c: asks all devices at once, each in its own thread. No other may read the environment. */
struct hcas rdma_start(const char *root);

/* Adds the ports. The network gives each GID its interface's name and prefix. */
void rdma_finish(struct hcas hcas, const struct node_network *network, int64_t deadline,
		 struct inventory *inventory);
