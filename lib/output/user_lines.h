// SPDX-License-Identifier: GPL-2.0-or-later
/* An event in the words that the user reads. */
#pragma once

#include "model/event.h"

/* What follows when the agreement cannot be had. */
#define POLICY_ONLY "nothing is detected, and only the policy's values are set"
#define STRICT_FAILS "plugstack.conf says \"strict\", so the step does not start"

#define TABLE_INDENT "snccl:   "

/* Its news, folded into a few lines, and any table that was asked for. None while observing. */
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
