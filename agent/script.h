// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Making the job's agreement. The script's agent asks the script's task for it. That task runs
 * "snccl env", and so one step on all nodes, whose agent on the script's node reports the result.
 */
#pragma once

#include "agent/outcome.h"
#include "agent/setup.h"
#include "nccl/winner.h"

/* The part of a result that is for a job's script, or for the step that agrees for it. */
struct job_result {
	const char *script;    /* for SCRIPT_VARIABLE; may be NULL */
	const char *site;      /* for POLICY_VARIABLE; may be NULL */
	const char *agreement; /* for AGREEMENT_VARIABLE; may be NULL */
	bool agree;	       /* the task is to make the job's agreement */
	bool reports;	       /* the task is to report to "snccl env" */
	bool runs_anyway;      /* even if the step is refused, which the report then says */
	bool too_large;	       /* to be handed on, so the script gets only the policy's values */
	struct named_values portable; /* what the script gets in place of its node's own values */
	struct strings say;	      /* if it fails */
};

/* For the script, before any agreement. */
struct job_result script_serve(const struct setup *setup, bool agree);

/* What a node adds to its review. The inventory is NULL until it has a choice. */
struct contribution script_contribution(const struct setup *setup,
					const struct inventory *inventory,
					struct variables variables);

/* For each node of the step that has made the agreement. */
struct job_result script_report(const struct setup *setup, const struct outcome *outcome,
				bool refused);
