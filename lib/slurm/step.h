// SPDX-License-Identifier: GPL-2.0-or-later
/* The step that an agent serves, from the plugin's word and the job's environment. */
#pragma once

#include "util/text.h"

/* What the plugin says. Unlike the environment, the user cannot forge it, but for the profiles. */
struct agent_options {
	const char *node;
	const char *config;
	const char *default_profiles;
	const char *profiles; /* may be NULL */
	const char *job;
	const char *step;  /* NULL for a batch script or an interactive shell */
	const char *tasks; /* on this node */
	int64_t deadline;  /* when the tasks stop waiting */
	bool explain;
	bool observe;
	bool strict;
	bool rank_zero; /* Slurm runs the first task of the step, or of its component, here */
	bool left_alone;
	bool daemons;	    /* its tasks are a launcher's */
	const char *script; /* the file of a batch script; else NULL */
};

/* A node's place in a list of nodes. */
struct place {
	const char *nodelist;
	size_t nodes;
	size_t rank;	   /* nodes if it is not in the list */
	const char *first; /* node; NULL if there is none */
};

/* What the script of a job on several nodes tells its steps, in SCRIPT_VARIABLE. */
struct script {
	const char *node;	      /* NULL unless a script of this job has started the step */
	int64_t started;	      /* in nanoseconds since 1970 */
	bool spans_job;		      /* it shows that every node will run ranks */
	const char *default_profiles; /* plugstack's, at that time */
};

struct job_step {
	struct agent_options options;
	struct strings environment; /* without what snccl exported earlier; ends in a NULL */
	struct place in_step;
	struct place in_job;
	bool one_node;		   /* the whole job has no other */
	bool starts_at_first_node; /* the step's first node is the job's */
	const char *tool;	   /* "env" or "check", if the step is one of snccl's own */
	const char *leader;	   /* the job's number, or that of its first component */
	struct script script;
	const char *id;	     /* "12_3" for a task of an array, and else that JOB */
	const char *cluster; /* from cluster_word() */
	int restarts;
	const char *partition;
	int gpus;
	uint64_t gpu_indexes;
};

/* The environment is a block of NUL-terminated strings. */
struct job_step step_describe(const struct agent_options *options, const char *environment,
			      size_t size);

/* The value for SCRIPT_VARIABLE. */
const char *script_text(const char *leader, struct script script);

/* A cluster's name, which may be NULL, as a word of small letters, digits and dashes. */
const char *cluster_word(const char *name);
#define UNKNOWN_CLUSTER "unknown"

/* A list that is NULL or makes no sense reads as one that the node is not in. */
struct place place_among(const char *nodelist, const char *node);

/* The node may be NULL. */
bool place_holds(const struct place *place, const char *node);

const char *step_variable(const struct job_step *step, const char *name);

/* A variable of one component of a heterogeneous job, such as its SLURM_JOB_ID; or NULL. */
const char *component_variable(const char *const *environment, const char *name, int component);
#define MAX_COMPONENTS 128

/* The tasks' limit, given slurmstepd's two. Slurm applies srun's only after the last hook. */
int64_t step_memlock(const struct job_step *step, int64_t soft, int64_t hard);
