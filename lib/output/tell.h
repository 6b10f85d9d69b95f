// SPDX-License-Identifier: GPL-2.0-or-later
/* All that a step's helpers say goes through here, to sinks that cannot hold them up. */
#pragma once

#include "model/event.h"

/* To stderr, and to the logs. */
void tell(const struct event *event);

/* The two halves of that, for an event that reaches the user by some other way. */
void tell_user(struct strings lines);
void tell_logs(const struct event *event);

/* Waits a moment for the sinks, which is enough for any that is not stalled. */
void tell_flush(void);

/* For a helper that nobody waits for: gives stalled sinks a last chance, and ends stderr. */
void tell_linger(void);

/* What follows when the agreement cannot be had. */
#define POLICY_ONLY "nothing is detected, and only the policy's values are set"
#define STRICT_FAILS "plugstack.conf says \"strict\", so the step does not start"

#define TABLE_INDENT "snccl:   "

/* user_lines.c: its news in a few lines, and any table that was asked for. None if observing. */
struct strings user_lines(const struct event *event);

/*
 * A step of "snccl check" prints each finding as a line of JSON where any other step prints
 * messages, so they arrive even if the step is refused.
 */
struct strings finding_lines(struct findings findings);

/* Adds what the line holds, whatever srun has put before it. False for any other line. */
bool finding_lines_read(const char *line, struct findings *findings);

/* traffic_table.c: a screenful of printable lines, however many nodes there are. */
struct strings report_lines(struct traffic_reports reports);
