// SPDX-License-Identifier: GPL-2.0-or-later
/* Starting and ending the agent and the coordinator. */
#pragma once

#include "slurm/handoff/handoff.h"

/* A running helper, as the process that started it knows it. */
struct helper {
	pid_t pid;
	int lifeline; /* -1 if there is none */
};

struct identity {
	uid_t uid;
	gid_t gid;
	gid_t *groups;
	int group_count;
};

struct launch {
	const char *const *argv;
	const char *const *environment;
	int fds[FD_READY - FD_LIFELINE]; /* those after the lifeline; the coordinator has one */
	const struct identity *identity; /* the agent's; NULL for the coordinator */
};

bool helper_start(struct helper *helper, const struct launch *launch);

/* Tells it that the step is over, and gives it a moment to finish. */
void helper_dismiss(struct helper *helper, int patience_ms);
