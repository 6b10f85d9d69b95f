// SPDX-License-Identifier: GPL-2.0-or-later
/* What a node says of its final variables, so that one place can compare, fold and print. */
#pragma once

#include "model/choice.h"
#include "model/finding.h"

struct reviewed_variable {
	const char *name;
	const char *value;
	const char *source;   /* "FILE:LINE", or the rule */
	const char *overrode; /* "" if it had no rival */
	bool overrides;	      /* the user's value beat detection or policy */
};

struct review {
	const char *node;
	bool votes;	   /* on rails */
	int rails;	   /* how many ports NCCL will use with these variables */
	const char *pkeys; /* the partitions that its rails will use; may be NULL */
	struct findings findings;
	VEC(struct reviewed_variable) variables;
	struct contribution contribution;
};

struct reviews {
	VEC(struct review);
};
