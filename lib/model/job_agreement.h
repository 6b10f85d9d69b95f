// SPDX-License-Identifier: GPL-2.0-or-later
/* The agreement of a whole job, and what each node contributes to it. */
#pragma once

#include "model/choice.h"

struct named_value {
	const char *name;
	const char *value; /* NULL if the variable is left out */
	bool stated;	   /* the policy spells it out, so it is never left out */
};

struct named_values {
	VEC(struct named_value);
};

/* What a node tells the coordinator for the sake of the job. Zeroed, it is an ordinary step's. */
struct contribution {
	const char *told; /* what the job has been told, from one node of a step; see told.h */

	/* The rest is filled in only in the step that makes the job's agreement. */
	bool reports;		      /* this node is to get the agreement */
	struct strings ports;	      /* all that NCCL could use there: "mlx5_0:1" */
	struct strings interfaces;    /* all that have an address */
	struct strings no_rails;      /* those of the ports; only the coordinator knows them */
	struct named_values hardware; /* its variables that name ports, interfaces or indexes */
};

/* NULL if there is no entry of that name. */
static inline const struct named_value *named_value_in(struct named_values values, const char *name)
{
	EACH(each, values)
		if (text_equal(each->name, name))
			return each;
	return NULL;
}

/* Nodes that have the same ports, and were given the same choice. */
struct node_group {
	const char *nodes;    /* a host list */
	struct strings ports; /* as in a contribution */
	struct choice choice;
};

struct job_agreement {
	const char *leader;   /* as in struct job_step; a job submitted from it inherits nothing */
	const char *nodelist; /* of all components, in the order that master_node counts in */
	const char *profiles; /* those that it was made with */
	const char *refusal;  /* why there are no groups; NULL if the nodes agreed */
	const char *told;     /* see told.h */
	bool tentative;	      /* nobody asked for it, and some of its nodes may never run a rank */
	VEC(struct node_group) groups;
	struct named_values portable; /* what the script gets in place of its node's own values */
};

/* NULL if the node is in none. */
const struct node_group *job_agreement_group(const struct job_agreement *agreement,
					     const char *node);
