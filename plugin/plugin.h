// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The SPANK plugin starts the two helpers and applies their result. It links only libc, and
 * parses no user's file and no network message, so it cannot take down slurmstepd or srun.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include <slurm/spank.h>

#include "handoff/handoff.h"

/* From plugstack.conf. */
struct arguments {
	const char *default_profiles;
	const char *config;
	enum {
		PLUGIN_ON,
		PLUGIN_OBSERVE,
		PLUGIN_OFF
	} mode;
	bool all_steps;
	bool strict;
	int timeout_ms;
	const char *invalid; /* the first that made no sense, which switches the plugin off */
};

/* From the command line. */
struct options {
	char *profiles;
	bool explain;
	bool report;
};

/* A running helper, as the process that started it knows it. */
struct helper {
	pid_t pid;
	int lifeline;  /* -1 if there is none */
	bool detached; /* it is no child of this process */
};

/* What slurmstepd sets up for a step, and each of its tasks inherits. */
struct step {
	enum {
		STEP_UNTOUCHED,
		STEP_LEFT_ALONE,
		STEP_SERVED
	} part;
	bool reports;
	struct helper agent;
	int result;
	int ready;
	int64_t deadline;
	uint32_t tasks_ended;
};

/* arguments.c */
struct arguments arguments_parse(int count, char **words);

/* submit.c: in srun, sbatch and salloc */
bool submit_accepts(const struct arguments *arguments, const char *profiles);
void coordinator_start(const struct arguments *arguments);
void collector_start(const struct arguments *arguments);

/* step.c: in slurmstepd, as root */
void step_start(spank_t spank, const struct arguments *arguments, const struct options *options,
		struct step *step);
void step_task_ended(spank_t spank, struct step *step);
void step_end(struct step *step);
const char *job_variable(spank_t spank, const char *name);

/* task.c: in each task, as the user */
void task_prepare(spank_t spank, const struct arguments *arguments, const struct options *options,
		  const struct step *step);

/* result.c */
struct result {
	const char *start; /* NULL if the agent left none */
	const char *end;
};

#define EACH_RECORD(record, result)                                           \
	for (const char *(record) = (result).start; (record) != (result).end; \
	     (record) += strlen(record) + 1)

struct result result_read(int fd);
struct task_view result_check_needs(spank_t spank, struct result result);
void result_export(spank_t spank, struct result result, bool rdma_usable);
void exports_undo(spank_t spank);

/* cgroup.c: cgroup.procs of the cgroup where Slurm keeps what belongs to no step, or -1 */
int cgroup_open_waiting_room(void);

/* spawn.c */
struct identity {
	uid_t uid;
	gid_t gid;
	gid_t *groups;
	int group_count;
	int cgroup; /* the cgroup.procs to join, or -1 */
};

struct launch {
	const char *const *argv;
	const char *const *environment;
	int fds[FD_READY - FD_LIFELINE]; /* those after the lifeline */
	int fd_count;
	const struct identity *identity; /* the agent's; NULL for the coordinator */
};

bool helper_start(struct helper *helper, const struct launch *launch);

/* Tells it that the step is over, and gives it a moment to finish. */
void helper_dismiss(struct helper *helper, int patience_ms);
