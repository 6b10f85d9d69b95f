// SPDX-License-Identifier: GPL-2.0-or-later
/* What an agent leaves for the tasks, in the form that handoff.h describes. */
#pragma once

#include "decide/variables/variables.h"

struct step_result {
	struct variables variables;
	struct strings say;
	struct strings log;
	bool fail;

	/* For a job's script, and the step that agrees for it. */
	const char *script;    /* for SCRIPT_VARIABLE; may be NULL */
	const char *agreement; /* for AGREEMENT_VARIABLE; may be NULL */
	bool agree;	       /* the task is to make the job's agreement */
	bool reports;	       /* the task is to report to "snccl env" */
	bool runs_anyway;

	/* If the tasks are to check that they can use the chosen ports. */
	const struct inventory *inventory;
	const struct choice *choice;
	unsigned int fatal_trouble;
};

/* Whether the tasks get the variable from snccl, and not from the user or from NCCL's files. */
bool result_sets(const struct variable *variable);

/* Gives a variable another value than its winner's, or none. The array is replaced, not changed. */
void result_override(struct variables *variables, const char *name, const char *value,
		     const char *reason);

/* Replaces any earlier result, in one write. */
void result_leave(const struct step_result *result);

/* Lets the tasks start. */
void result_release(void);
