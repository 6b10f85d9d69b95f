// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads NCCL's and RCCL's debug output: what each host used, what failed, and what to do. */
#pragma once

#include "finding/finding.h"

struct logs;

/* The hosts that agree on one topic. */
struct log_fact {
	const char *topic;
	struct strings hosts;  /* empty if its lines name no host */
	const char *value;     /* NULL if the log does not show it */
	const char *hint;      /* then, what to turn on */
	struct file_line line; /* from the first of the hosts */
};

struct log_report {
	struct strings hosts;
	VEC(struct log_fact) facts; /* by topic, the largest group first */
	struct findings findings;   /* one for each host; causes before their consequences */
};

struct logs *logs_new(void);

/*
 * Takes memory only for what it learns about a host, and keeps the name as it is given. Fails on
 * a read error, an endless line or too many hosts.
 */
bool logs_read(struct logs *logs, const char *name, FILE *in, const char **error);

/* Whether no line so far came from NCCL or spoke of a failure. */
bool logs_empty(const struct logs *logs);

struct log_report logs_report(const struct logs *logs);

/* The hosts of the findings from "*next" on that differ only in their host. Moves past them. */
struct strings logs_next_hosts(struct findings findings, size_t *next);

/* "note", "warning" or "error". */
const char *logs_level(enum severity severity);
