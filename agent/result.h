// SPDX-License-Identifier: GPL-2.0-or-later
/* The stage that works out what the tasks get, and what is to be told. It does no I/O. */
#pragma once

#include "agent/outcome.h"
#include "agent/script.h"
#include "decide/variables/variables.h"
#include "model/event.h"
#include "proto/siblings.h"

struct result {
	struct variables variables;
	struct strings say; /* for the user, from the node's first task */
	struct strings log; /* for slurmd's log */
	bool fail;
	const char *standing_by; /* why snccl sets nothing; NULL if it does */
	struct job_result job;

	/* If the tasks are to check that they can use the chosen ports. */
	const struct inventory *inventory;
	const struct choice *choice;
	unsigned int fatal_trouble;

	/* Where no coordinator has told the launch. */
	struct event launch;
	bool logs;		 /* this node is to log it */
	struct findings notices; /* for the coordinator to fold with other nodes' and steps' */
	enum step_ports
		compared; /* how the coordinator is to compare it with the job's other steps */
};

struct result result_make(const struct setup *setup, const struct node *node,
			  const struct outcome *outcome);

/* The policy's values, with a warning that the agent was lost. */
struct result result_fallback(const struct setup *setup, const struct node *node);

/* What rules out detection on this node, before it has looked for a choice. */
struct findings result_troubles(const struct setup *setup, const struct node *node);

/* The node's variables, given a choice or NULL. */
struct variables result_variables(const struct setup *setup, const struct node *node,
				  const struct choice *choice);
