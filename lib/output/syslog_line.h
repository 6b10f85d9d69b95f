// SPDX-License-Identifier: GPL-2.0-or-later
/* What the admin's log remembers of a step: JSON lines in syslog, which "snccl fleet" reads. */
#pragma once

#include <jansson.h>

#include "model/event.h"

/* Lines without a version are those of the first release, and count as version 1. */
#define SYSLOG_LINE_VERSION 2

/*
 * A launch's line, and further ones if its faults do not fit; or the lines for faults during the
 * run, or for the ranks of a step that did not end well. Other events have none.
 */
struct strings syslog_lines(const struct event *event, const char *user);

/* The line of a launch, a state or an end, with its lists of faults and ranks still empty. */
json_t *event_json(const struct event *event, const char *user);

/* {"transport", "ports", "interfaces"} */
json_t *json_choice(const struct choice *choice);
