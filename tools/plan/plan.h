// SPDX-License-Identifier: GPL-2.0-or-later
/* A whole step decided in one process, from inventories: no Slurm, no hardware, no wire. */
#pragma once

#include "decide/agreement.h"
#include "decide/variables/variables.h"

struct plan {
	const struct node *nodes;
	size_t count;
	struct decision decision;
	struct variables *variables; /* for each node */
	struct reviews reviews;
	struct findings findings; /* judged by the policies' "fail" and "quiet" */
};

/*
 * Every node is taken to have the policy's net plugins. If a node has no inventory, or a finding
 * is fatal, the variables are the policy values only.
 */
struct plan plan_make(const struct node *nodes, size_t count);

/* The same, from a decision that is already made. With none, there are policy values only. */
struct plan plan_from(const struct node *nodes, size_t count, const struct decision *decision);

/* Leaves the variables, review, choice and roles of one node. False if it has no such node. */
bool plan_narrow(struct plan *plan, const char *node);

/* Values stay text in every form. */
struct format {
	const char *name;
	void (*begin)(const struct plan *plan, FILE *out); /* may be NULL */
	/* NULL for a report, which begin() writes whole, with the findings. */
	void (*assign)(const struct variable *variable, FILE *out);
	const char *head, *tail; /* before and after the assignments; may be NULL */
};

/* Returns the variables that one file cannot hold, as the nodes' values differ. */
struct strings plan_write(const struct plan *plan, const struct format *format, FILE *out);

/* It ends with a zeroed row. */
extern const struct format plan_formats[];

/* A node of such a step, without any user's settings. */
struct node replay_node(const struct inventory *inventory, const struct policy *policy);

/* What the node offers in the step that saved its inventory. */
struct offer replay_offer(const struct node *node);

/* Puts the handshake's present questions to the real nodes, and fills in the answers. */
struct wire {
	void (*shake)(struct wire *wire, const struct agreement *agreement,
		      const struct node *nodes, size_t count, struct handshake_answer *answers);
};

/*
 * Each node answers from its saved routes, or without any as if it had only on-link ones, so a
 * connection succeeds wherever a route leads. With no wire, there is no handshake.
 */
struct decision replay_agreement(const struct node *nodes, size_t count, struct wire *wire);
