// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs the stages of stages.h, and asks the nodes for the routes and the traffic that they need. */
#pragma once

#include "decide/agreement.h"

struct rails *rails_open(struct voters voters);

/* True: ask every voter its question, feed in the answers, and call again. False: it is done. */
bool rails_advance(struct rails *rails);

/* Fills in the rails' part of the question. */
void rails_question(const struct rails *rails, size_t voter, struct question *question);
void rails_answer(struct rails *rails, size_t voter, const struct answer *answer);

/* The likely transport, which is certain once it is done. */
enum transport rails_transport(const struct rails *rails);

/* It has a choice for each voter, and no votes. */
struct decision rails_close(const struct rails *rails);

/* roles.c: as far as one node can tell by itself. */
struct node_roles roles_alone(const struct offer *offer);

/* "compute", "front-end", "storage", "management", "unused" or "excluded". */
const char *role_name(enum port_role role);

/* A table of each port's role, reason and fate, with one row for all nodes where they are alike. */
void roles_explain(struct step_roles roles, const char *indent, FILE *out);

/* An error if the node by itself has fewer rails than expect-rails, whichever user asks. */
struct findings roles_short_alone(const struct offer *offer);

/* ports.c: the GPUs that are at most this far from the port, as a bit for each. */
uint64_t gpus_within(const struct offered_port *port, enum distance distance);

/* Its rate may be unknown all the same. */
static inline bool has_link(const struct offered_port *port)
{
	return port->rate || (port->fault != FAULT_DOWN && port->fault != FAULT_HUNG);
}

static inline const char *offered_name(const struct offered_port *port)
{
	return port_short_name(port->device, port->number);
}

#define PORT_FAULTS (FAULT_NO_PEER + 1)

struct fault_text {
	const char *one;
	const char *several;
	const char *remedy; /* for when every node has the fault, so that none can be left out */
};

extern const struct fault_text fault_texts[PORT_FAULTS];

/* "is down" */
const char *fault_words(enum port_fault fault);

/* Machines are built with as many rails for each GPU, or as many GPUs for each rail. */
bool divides_evenly(size_t rails, size_t gpus);
