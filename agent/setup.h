// SPDX-License-Identifier: GPL-2.0-or-later
/* All that is settled before the agent looks at its node: the policy, and what it has to do. */
#pragma once

#include "agent/role.h"
#include "model/event.h"
#include "policy/site.h"

struct setup {
	struct job_step step;
	struct policy policy;
	struct findings troubles; /* with the policy or the profile; any rules out detection */
	const struct job_agreement *agreement; /* NULL unless this job has made one */
	struct step_options options;
	struct duties duties; /* those of its role */

	/* What the policy and the step's size leave of those duties. */
	enum source source;
	bool sets; /* variables, which a step that is left alone or only observed does not */
	bool probes;
	bool watches;
	bool measures;	       /* its traffic, for a report */
	bool starts_agreement; /* the job's */
	const char *script;    /* for SCRIPT_VARIABLE, if the step is a job's script; else NULL */
	const char *site;      /* for POLICY_VARIABLE; may be NULL */
	bool rank_zero; /* rank 0 runs here: the step's, or in the job's agreement the script's */
};

/* What the agent has read for its setup. */
struct readings {
	const struct site *site;    /* NULL if the step needs no policy */
	const struct site *earlier; /* if the files have changed since the job's script started */
	const char *script;	    /* the text of a batch script; else NULL */
	int64_t time;		    /* in nanoseconds since 1970, from before the files were read */
};

/* It does no I/O, beyond reading a profile that the site has not needed yet. */
struct setup setup_make(const struct job_step *step, struct readings readings);

/* The facts about the step. With a choice, nodes are numbered from its master. */
struct facts setup_facts(const struct setup *setup, const struct choice *choice);

/* A finding on why this node has no detected values, which "strict" makes an error. */
struct finding setup_trouble(const struct setup *setup, enum finding_code code, const char *fact);

/* A batch script's need for the job's agreement, in rising order. */
enum need {
	NEED_NONE,
	NEED_SOME_NODES, /* it starts steps on one node, or reads a value that must be agreed */
	NEED_ALL_NODES,	 /* it names a launcher, or starts such steps in a loop */
};

/* need.c. The settings are the policy's. */
enum need need_of(const char *script, struct settings settings);
