// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads the output of jobs that use NCCL or RCCL: what each host used, what failed, and what to do.
 *
 *	line.c     lines into messages, each with its process
 *	message.c  what a message tells, by the table in signature.c
 *	names.c    which host names are real, and which a torn line made up
 *	jobs.c     which processes form a job
 *	host.c     a job's processes merged into hosts, without the values that were torn
 *	used.c     what each host used, and the groups of hosts that agree
 *	report.c   the table of that, and the findings of the rules in job.h
 */
#pragma once

#include "model/finding.h"
#include "util/lines.h"

struct logs;

/* The hosts that agree on one topic. */
struct log_fact {
	const char *topic;
	struct strings hosts;  /* empty if its lines name no host */
	const char *value;     /* NULL if the log does not show it */
	const char *hint;      /* then, what to turn on */
	struct file_line line; /* from the first of the hosts */
};

/* On one job. A finding stands for all hosts of which the same is said: they are its devices. */
struct log_report {
	struct file_line start; /* without a text */
	struct strings hosts;
	VEC(struct log_fact) facts; /* by topic, the largest group first */
	struct findings findings;   /* causes before their consequences */
};

struct log_reports {
	VEC(struct log_report);
};

struct logs *logs_new(void);

/*
 * Its context is the logs. It takes memory only for what it learns about a process, keeps the
 * file's name as it is given, and refuses a log of too many hosts.
 */
line_taker logs_take_line;

/* In the order in which the jobs start. None if no line came from NCCL or spoke of a failure. */
struct log_reports logs_report(struct logs *logs);

/* Sorts them, and leaves out repeats. */
struct strings hosts_once(struct strings hosts);

/* A code's meaning without its capital and its full stop. */
const char *meaning_as_clause(enum finding_code code);
