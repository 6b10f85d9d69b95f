// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the nodes that differ from the rest in one value. */
#pragma once

#include "model/finding.h"

struct vote {
	const char *node;
	const char *value;
};

struct votes {
	VEC(struct vote);
};

/*
 * Reports the nodes that differ from the most common value, as "WHAT is VALUE, not USUAL as on
 * the other nodes". On a tie, the highest value counts as the usual one.
 */
void report_minority(struct votes votes, const char *what, enum finding_code code,
		     const char *effect, struct findings *findings);
