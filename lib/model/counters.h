// SPDX-License-Identifier: GPL-2.0-or-later
/* What a node's ports and interfaces have sent so far, and how a card sorts it into priorities. */
#pragma once

#include "util/text.h"

#define DSCP_COUNT 64
#define PRIORITY_COUNT 8
#define NO_PRIORITY (-1)

enum dcb_trust {
	TRUST_UNKNOWN,
	TRUST_PCP, /* the card goes by the VLAN tag, and ignores DSCP */
	TRUST_DSCP,
};

/* Zeroed, it says that nothing is known. */
struct dcb {
	const char *device; /* the card's own interface, also below a VLAN or bond */
	enum dcb_trust trust;
	bool pfc_known;
	uint8_t pfc; /* a bit for each lossless priority */
	int priorities[DSCP_COUNT];
};

/* What cannot be read. It is never taken for zero. */
#define UNKNOWN_COUNT UINT64_MAX

struct port_counters {
	const char *source; /* which counter "sent" is from; NULL if none could be read */
	uint64_t sent;	    /* RDMA bytes, and on InfiniBand those of IPoIB too */
	uint64_t packets;   /* Soft-RoCE has no other counter */
	uint64_t ipoib;
	uint64_t priorities[PRIORITY_COUNT]; /* all bytes of the cards below a RoCE port */
	struct dcb dcb;			     /* read only where priorities are counted */
};

struct interface_counters {
	uint64_t sent;
	uint64_t received;
	struct strings rests_on; /* the nearest of the inventory's interfaces below it */
};

/* One for each port and interface of an inventory. */
struct counters {
	struct port_counters *ports;
	struct interface_counters *interfaces;
};

/* The priority that packets with this DSCP get, or NO_PRIORITY if unknown or not set by DSCP. */
static inline int dcb_priority(const struct dcb *dcb, int dscp)
{
	bool known = dcb->trust == TRUST_DSCP && dscp >= 0 && dscp < DSCP_COUNT;

	return known ? dcb->priorities[dscp] : NO_PRIORITY;
}

/* A sum with an unknown part is unknown. */
static inline uint64_t count_add(uint64_t a, uint64_t b)
{
	return a >= UNKNOWN_COUNT - b ? UNKNOWN_COUNT : a + b;
}
