// SPDX-License-Identifier: GPL-2.0-or-later
/* What an agent leaves for the tasks, in the form that handoff.h describes. */
#pragma once

#include "env/node.h"

struct step_result {
	struct variables variables;
	const char *agreement; /* for AGREEMENT_VARIABLE; may be NULL */
	bool for_env;
	struct strings say;
	struct strings log;
	bool fail;

	/* If the tasks are to check that they can use the chosen ports. */
	const struct inventory *inventory;
	const struct choice *choice;
	unsigned int fatal_trouble;
};

/* Replaces any earlier result, in one write. */
void result_leave(const struct step_result *result);

/* Lets the tasks start. */
void result_release(void);
