// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads NCCL's and RCCL's debug output: what each host used, what failed, and what to do. */
#pragma once

#include "nccl/variable.h"

struct logs;

struct log_line {
	const char *file; /* NULL if there is no such line */
	size_t number;
	const char *text; /* NCCL's message, without its prefixes */
};

/* The hosts that agree on one topic. */
struct log_fact {
	const char *topic;
	struct strings hosts; /* empty if its lines name no host */
	const char *value;    /* NULL if the log does not show it */
	const char *hint;     /* then, what to turn on */
	struct log_line line; /* from the first of the hosts */
};

struct log_finding {
	enum advice_level level;
	const char *code;
	struct strings hosts; /* as above */
	const char *problem;
	const char *remedy;
	struct log_line line;
};

struct log_report {
	struct strings hosts;
	VEC(struct log_fact) facts;	  /* by topic, the largest group first */
	VEC(struct log_finding) findings; /* causes before their consequences */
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

/* Every code that a finding can have, ending in one without a name. */
const struct code *logs_codes(void);
