// SPDX-License-Identifier: GPL-2.0-or-later
/* What a node says of its final variables, so that one place can compare, fold and print. */
#pragma once

#include "finding/finding.h"

struct reviewed_variable {
	const char *name;
	const char *value;
	const char *source;   /* "FILE:LINE", or the rule */
	const char *overrode; /* "" if it had no rival */
	bool local; /* it names this node's hardware, so it is wrong on a node that differs */
};

struct review {
	const char *node;
	bool votes; /* on rails */
	struct findings findings;
	VEC(struct reviewed_variable) variables;
};

struct reviews {
	VEC(struct review);
};
