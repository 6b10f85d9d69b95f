// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What the classify stage works on. Nodes of one model have their ports in the same PCI places.
 * Laid over each other, they show what that model has when all is well, so that no node's fault
 * changes which ports count as rails.
 */
#pragma once

#include "decide/rails/stages.h"

enum slot_state {
	SLOT_LIVE, /* on some node it has a link, and on RoCE an address that leads somewhere */
	SLOT_LINK_LOCAL, /* RoCE with a link, and an address on no node */
	/* These are out. */
	SLOT_USELESS, /* it has a link, but leads nowhere or fails the policy */
	SLOT_LOST,    /* it was meant to work: it has an address, or has had a link */
	SLOT_IDLE,    /* it is down everywhere, and may never have been cabled */
};

/* One port of a model. */
struct slot {
	const struct offered_port *port; /* of the node that shows the most GPUs */
	enum slot_state state;
	int rate;		       /* the highest on any node; 0 if none is known */
	uint64_t switch_gpus;	       /* those that share a PCI switch with it */
	enum front_end front_end_card; /* on most nodes */
	bool usual;		       /* at least half the nodes have it */
	bool joined;		       /* to the rails by routes, on some node */
	struct verdict verdict;

	/* On how many nodes it is so */
	size_t present;
	size_t linked;
	size_t sound; /* it has a link that the policy accepts */
	size_t leading;
	size_t addressed;
	size_t was_cabled;
	size_t on_front_end[FRONT_END_SLURM + 1];
};

static inline bool same_hardware(const struct offered_port *a, const struct offered_port *b)
{
	return a->link_layer == b->link_layer && text_equal(a->driver, b->driver);
}

/* What some slots come to on a usual node. Add them in their order. */
struct slot_count {
	size_t ports;
	size_t cards;
	uint64_t switch_gpus;
	const char *last_card;
};

void count_slot(struct slot_count *count, const struct slot *slot);

/* A card's first port, as against a second one that few sites cable. */
bool is_first_of_card(const struct slot *slot);

/* It is out, but looks like a part of a fabric. InfiniBand needs no address to work. */
bool is_lost_fabric_port(const struct slot *slot);

/* The slots of a model that have one link layer, driver, rate and state. */
struct kind {
	const struct slot *example; /* NULL if there is no such kind */
	VEC(struct slot *) slots;
	struct slot_count count;
	bool front_end; /* all its ports are on Ethernet cards of the front end */
	double worth;
};

struct layout {
	VEC(struct slot) slots;
	struct index places; /* of the slots */
	VEC(const struct step_node *) nodes;
	size_t gpus;
	VEC(struct kind) kinds;
	struct kind rails;
};

struct layouts {
	VEC(struct layout);
};

struct layouts layouts_of(const struct rail_table *table);

static inline const struct slot *slot_of(const struct layout *layout, const struct step_port *port)
{
	return &layout->slots.at[port->slot];
}

/*
 * kind.c: finds each model's kinds, and that of its rails. Returns the link layer whose best kinds
 * are worth the most over the whole step, or LINK_OTHER if no port works.
 */
enum link_layer choose_kinds(struct layouts layouts);

bool is_of_rails_kind(const struct layout *layout, const struct slot *slot);
