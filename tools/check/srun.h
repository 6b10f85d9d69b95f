// SPDX-License-Identifier: GPL-2.0-or-later
/* How a tool asks Slurm for a step with one task on each node, given a user's srun options. */
#pragma once

#include "util/child.h"

struct srun {
	const char *tool;    /* "check" or "survey" */
	struct strings argv; /* all but the program */
	struct strings environment;
	bool in_job;
	struct strings job_nodes; /* of the job that it joins; none if squeue did not tell */
	bool opted_out;		  /* its profile is "none" */
};

/*
 * Unless they need the job's GPUs, the steps run beside those that the job has already. False for
 * an option that would take srun's stdin or stdout away.
 */
bool srun_prepare(struct srun *srun, struct strings options, bool needs_gpus, const char **error);

/* Starts a step, with further options and the program. The variable, NAME=VALUE, may be NULL. */
struct child *srun_start(const struct srun *srun, struct strings words, const char *variable,
			 const char **error);

/* On stderr: a line that the next one replaces, on a terminal only, and a line that stays. */
void show_progress(const char *text);
void show_line(const char *line);
