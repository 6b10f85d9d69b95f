// SPDX-License-Identifier: GPL-2.0-or-later
/* Thousands of nodes on loopback. Each job prints one line of JSON, or fails with a reason. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/address.h"

#define RAILS 8
#define PATIENCE_MS 60000

enum wiring {
	WIRING_ISOLATED,
	WIRING_ROUTED, /* with a subnet for each leaf switch */
	WIRING_INFINIBAND,
};

/* The real coordinator, and simulated agents. */
void crowd_agree(const char *snccl, int nodes, enum wiring wiring, bool handshake);

/* The real code for connection attempts at both ends, with all nodes dialling the first at once. */
void crowd_dial(int nodes);

/* An address of 127/8 for each node, so that they do not compete for one range of ports. */
struct address loopback_for(int node);

void require(bool condition, const char *what);
