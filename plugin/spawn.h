// SPDX-License-Identifier: GPL-2.0-or-later
/* Starting and ending the agent and the coordinator. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "slurm/handoff/handoff.h"

/* A running helper, as the process that started it knows it. */
struct helper {
	pid_t pid;
	int lifeline; /* -1 if there is none */
};

/* cgroup.c: cgroup.procs of the cgroup where Slurm keeps what belongs to no step, or -1 */
int cgroup_open_waiting_room(void);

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
