// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds what snccl said in a line that a syslog daemon or journalctl wrote. */
#pragma once

#include "tools/fleet/span.h"

enum line_kind {
	LINE_READ,
	LINE_BROKEN,  /* it is snccl's, but cannot be understood */
	LINE_FOREIGN, /* another program's */
	LINE_KIND_COUNT,
};

/* The members of log/syslog_line.c's object, as JSON text. Those that a line lacks are empty. */
struct entry {
	struct span job;
	struct span step;
	struct span event;
	struct span written; /* "time" */
	struct span user;
	struct span outcome;
	struct span choice;
	struct span findings;
	struct span rails;
	struct span overrides;
	struct span faults;
	int64_t time; /* the log's, or else the entry's own; 0 if neither has one */
};

/* The entry points into the line, which may be changed. "now" is in seconds since 1970. */
enum line_kind entry_read(char *line, size_t length, int64_t now, struct entry *entry);
