// SPDX-License-Identifier: GPL-2.0-or-later
/* RDMA ports as sysfs shows them. */
#pragma once

#include "model/inventory.h"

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

/* What the kernel knows without asking firmware. Every port starts as ACCESS_HUNG. */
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
