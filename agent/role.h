// SPDX-License-Identifier: GPL-2.0-or-later
/* What a step is to its job, and the duties that follow, which setup_make() may narrow. */
#pragma once

#include "model/choice.h"
#include "model/policy.h"
#include "slurm/step.h"

enum role {
	ROLE_LEFT_ALONE,    /* it has no GPUs, and gets nothing */
	ROLE_SINGLE_NODE,   /* nothing will cross the network, so the node decides alone */
	ROLE_OWN_STEP,	    /* a step on several nodes, which agree afresh */
	ROLE_JOB_AGREEMENT, /* the step in which the job's nodes agree for those below */
	ROLE_SCRIPT,	    /* the batch script or interactive shell of a job on several nodes */
	ROLE_DAEMONS,	    /* those of a launcher, whose other ranks run outside the step */
	ROLE_ONE_NODE,	    /* a step on one node of a larger job, which may be a part of a whole */
	ROLE_OWN_RANKS,	    /* the same, but it holds all its ranks */
	ROLE_ASYNC_STEP,    /* a step on several nodes, whose srun started no coordinator */
	ROLE_COUNT,
};

/* Where a node's choice comes from. agent/choose.c has a function for each. */
enum source {
	FROM_NOWHERE,
	FROM_NODE, /* it decides alone */
	FROM_STEP, /* the step's nodes agree */
	FROM_JOB,  /* it takes the job's agreement */
};

struct duties {
	enum source source;
	bool watches;	/* its links and ranks, taking over from the script's agent */
	bool probes;	/* the node's hardware, before the tasks start */
	bool spans_job; /* its nodes are numbered within the job, and have the job's master */
	bool is_part; /* other steps may hold its other ranks, so it has the policy that they had */
	bool follows; /* the variables that the script has changed, as the script's own ranks do */
	bool leads_job; /* its task starts the step in which the job's nodes agree */
	bool shares;	/* it is that step, and hands the agreement to the script */
};

extern const struct duties role_duties[ROLE_COUNT];

/* The agreement is the job's, and may be NULL. */
enum role role_of(const struct job_step *step, const struct policy *policy,
		  const struct job_agreement *agreement);
