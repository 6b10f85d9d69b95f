// SPDX-License-Identifier: GPL-2.0-or-later
/* The step that an agent serves, from the plugin's word and the job's environment. */
#pragma once

#include <stdint.h>

#include "model/fact.h"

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
	bool only_report; /* it is left alone too, and the coordinator need not be told */
};

/* A node's place in a list of nodes. */
struct place {
	const char *nodelist;
	size_t nodes;
	size_t rank; /* nodes if it is not in the list */
};

/* What a step is to its job, which decides where its settings come from. */
enum role {
	ROLE_LEFT_ALONE,    /* it has no GPUs, and gets nothing */
	ROLE_SINGLE_NODE,   /* nothing will cross the network, so the node decides alone */
	ROLE_OWN_STEP,	    /* a step on several nodes, which agree afresh */
	ROLE_JOB_AGREEMENT, /* the step in which the job's nodes agree for the next two */
	ROLE_SCRIPT,	    /* the batch script or interactive shell of a job on several nodes */
	ROLE_PARTIAL_STEP,  /* a part of something larger, as under mpirun or Ray */
};

struct job {
	struct agent_options options;
	enum role role;
	struct strings environment; /* without what snccl exported earlier; ends in a NULL */
	struct place in_step;
	struct place in_job;
	bool one_node;	/* the whole job has no other */
	bool rank_zero; /* rank 0 runs here: the step's, or in the job's agreement the script's */
	bool own_ranks; /* a partial step on one node that holds all its ranks */
	bool starts_at_first_node; /* the step's first node is the job's */
	const char *run; /* "JOB.RESTART"; the components of a heterogeneous job have the same */
	const char *script_node;     /* NULL unless a script of this run has started the step */
	const char *script_profiles; /* with commas between */
	const char *partition;
	int gpus;
	uint64_t gpu_indexes;
};

/* The environment is a block of NUL-terminated strings. */
struct job job_describe(const struct agent_options *options, const char *environment, size_t size);

/* The list may be NULL. */
struct place job_place_in(const struct job *job, const char *nodelist);

/* Whether the step agrees through srun's coordinator. */
bool job_is_coordinated(const struct job *job);

/* Whether it lives on the job's agreement. */
bool job_inherits(const struct job *job);

const char *job_variable(const struct job *job, const char *name);

/* Nodes count within the whole job if its agreement is in force, and else within the step. */
struct facts job_facts(const struct job *job, bool whole_job);

/* Sets the facts that depend on which node of the list runs rank 0, and so is node 0. */
void job_number_node(const struct job *job, bool whole_job, size_t master, struct facts *facts);

/* The tasks' limit, given slurmstepd's two. Slurm applies srun's only after the last hook. */
int64_t job_memlock(const struct job *job, int64_t soft, int64_t hard);
