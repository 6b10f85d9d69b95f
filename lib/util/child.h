// SPDX-License-Identifier: GPL-2.0-or-later
/* One of Slurm's commands as a child process, spoken to in lines. */
#pragma once

#include "util/text.h"

/* A longer line is cut into lines of this length. */
#define CHILD_LONGEST_LINE 65536

struct child;

/* This process's variables, but for those that match a pattern, as "SINFO_* TZ=*". */
struct strings environment_without(const char *patterns);

/* NULL on failure. The child gets SIGTERM when this process ends, however it ends. */
struct child *child_start(struct strings argv, struct strings environment, const char **error);

/* Never blocks: the line goes out while child_line() waits. */
void child_say(struct child *child, const char *line);

/* The next line of its stdout or stderr. NULL at the deadline, or once both have ended. */
char *child_line(struct child *child, int64_t deadline);

bool child_ended(const struct child *child);

/* Ends its stdin. */
void child_dismiss(struct child *child);

/* Ends it if its output has not ended, and returns its exit status as a shell would. */
int child_reap(struct child *child);

struct child_end {
	int status;
	bool late;	    /* it was ended at the deadline */
	const char *output; /* its stdout, which may hold any byte */
	size_t size;
	struct strings errors; /* the lines of its stderr that were not relayed */
	size_t relayed;
};

/*
 * Runs a child without input to its end, and gathers all that it prints. The lines of its stderr
 * that start with "relay", which may be NULL, are passed on at once.
 */
struct child_end child_complete(struct strings argv, struct strings environment, int64_t deadline,
				const char *relay);

/*
 * Runs a short command to its end, and gives the lines of its stdout and then of its stderr. False
 * if it fails or takes too long. It sees no variable with the prefix, such as a user's "SINFO_".
 */
bool child_run(struct strings argv, const char *prefix, int patience_ms, struct strings *lines,
	       const char **error);
