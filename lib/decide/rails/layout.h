// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Nodes of one model have their ports in the same PCI places. Laid over each other, they show what
 * that model has when all is well, so that no node's fault changes which ports count as rails.
 */
#pragma once

#include "decide/rails/routes.h"

enum slot_state {
	SLOT_LIVE, /* on some node it has a link, and on RoCE an address that leads somewhere */
	SLOT_LINK_LOCAL, /* RoCE with a link, and an address on no node */
	SLOT_LONE,	 /* only one node has an address here, so it leads nowhere */
	SLOT_UNROUTED,	 /* several have, and none leads to another */
	SLOT_DOWN,	 /* on no node does it have a link that the policy accepts */
};

/* One port of a model. */
struct slot {
	const struct offered_port *port; /* of the node that shows the most GPUs */
	enum slot_state state;
	int rate;	      /* the highest on any node */
	uint64_t switch_gpus; /* those that share a PCI switch with it */
	bool front_end;	      /* on most nodes */
	bool front_end_card;

	/* Numbers of nodes. */
	size_t present;
	size_t linked;
	size_t addressed;
};

struct layout {
	VEC(struct slot) slots;
	VEC(const struct step_node *) nodes;
	const size_t *slot_of; /* by port ID */
	size_t gpus;
};

struct layouts {
	VEC(struct layout);
};

struct layouts layouts_of(const struct step_ports *ports, const struct routes *routes);

/* A card's first port, as against a second one that few sites cable. */
bool is_first_of_card(const struct slot *slot);

/* It is down on every node, but it is InfiniBand or has an address, and so was meant to work. */
static inline bool is_down_fabric_port(const struct slot *slot)
{
	return slot->state == SLOT_DOWN && !slot->rate && !slot->front_end_card &&
	       (slot->addressed ||
		(slot->port->link_layer == LINK_INFINIBAND && is_first_of_card(slot)));
}

static inline bool same_hardware(const struct offered_port *a, const struct offered_port *b)
{
	return a->link_layer == b->link_layer && text_equal(a->driver, b->driver);
}
