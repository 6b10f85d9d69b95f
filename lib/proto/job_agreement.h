// SPDX-License-Identifier: GPL-2.0-or-later
/* The agreement of a whole job, as the value of one environment variable. */
#pragma once

#include "model/choice.h"
#include "model/contribution.h"
#include "proto/codec.h"

/* The kernel refuses to run a program with a variable of 128 KiB. */
#define JOB_AGREEMENT_MAX_SIZE 120000

/* Nodes that have the same ports, and were given the same choice. */
struct node_group {
	const char *nodes;    /* a host list */
	struct strings ports; /* as in a contribution */
	struct choice choice;
};

struct job_agreement {
	const char *run; /* see struct job; a requeued or newly submitted job inherits nothing */
	const char *nodelist; /* of all components, in the order that master_node counts in */
	const char *profiles; /* those that it was made with */
	const char *refusal;  /* why there are no groups; NULL if the nodes agreed */
	const char *told;     /* see told.h */
	VEC(struct node_group) groups;
	struct named_values portable; /* what the script gets in place of its node's own values */
};

/* Folds groups of one node each that are alike. NULL if it is too large all the same. */
const char *job_agreement_encode(struct job_agreement agreement);

/* False if the text is damaged, or from another release. */
bool job_agreement_decode(const char *text, struct job_agreement *agreement);

/* NULL if the node is in none. */
const struct node_group *job_agreement_group(const struct job_agreement *agreement,
					     const char *node);

void code_contribution(struct codec *codec, struct contribution *contribution);
