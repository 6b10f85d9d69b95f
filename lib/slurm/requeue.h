// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Requeues a batch job without some of its nodes, with Slurm's own commands and as the job's user.
 * The job is never held. Slurm lets a requeued job wait two minutes, in which its list of excluded
 * nodes can be changed. If that is not done, the job merely may get the same nodes again.
 */
#pragma once

#include "util/text.h"

#define MOST_MOVES 3

/* The job, or a part of a heterogeneous one: "Key=value" for each field, and then a NULL. */
struct job_parts {
	VEC(struct strings);
};

/* From the output of "scontrol show job ID", which may list the other tasks of an array too. */
struct job_parts job_parts_parse(struct strings lines, const char *id);

/* Has no parts if Slurm does not answer by the deadline. */
struct job_parts job_parts_read(const char *id, int64_t deadline, const char **error);

/* NULL if Slurm shows none. */
const char *job_field(struct strings part, const char *key);

/* How often earlier runs have moved the job. */
int job_moves(struct job_parts job);

/* The nodes that were left behind on the way to this run, or NULL. */
const char *job_moved_from(struct job_parts job);

/* The "sbatch --test-only" that asks for a place for one part, away from those nodes. */
struct strings job_trial(struct strings part, struct strings avoided);

/* Whether the job may move, and Slurm has somewhere else for it. */
bool job_can_move(struct job_parts job, struct strings nodes, int64_t deadline, const char **error);

/* The shell script that does it. */
const char *job_move_script(struct job_parts job, struct strings nodes);

/* Past the deadline it fails, though Slurm may yet get to it. */
bool job_move(struct job_parts job, struct strings nodes, int64_t deadline, const char **error);
