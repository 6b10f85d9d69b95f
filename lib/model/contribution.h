// SPDX-License-Identifier: GPL-2.0-or-later
/* What a node tells the coordinator for the sake of the job as a whole. */
#pragma once

#include "util/text.h"

struct named_value {
	const char *name;
	const char *value; /* NULL if the variable is left out */
	bool stated;	   /* the policy spells it out, so it is never left out */
};

struct named_values {
	VEC(struct named_value);
};

/* Zeroed, it is that of an ordinary step. */
struct contribution {
	const char *told; /* what the job has been told, from one node of a step; see told.h */

	/* The rest is filled in only in the step that makes the job's agreement. */
	bool reports;		      /* this node is to get the agreement */
	struct strings ports;	      /* all that NCCL could use there: "mlx5_0:1" */
	struct strings interfaces;    /* all that have an address */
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
