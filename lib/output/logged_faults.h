// SPDX-License-Identifier: GPL-2.0-or-later
/* Which nodes and ports a step's findings point to. The node list is the step's, or NULL. */
#pragma once

#include <jansson.h>

#include "model/finding.h"

/* The nodes whose own fault hurt the step, sorted. A switch or the job's settings blame none. */
struct strings blamed_nodes(struct findings findings, const char *nodelist);

/* An array of {"code", "nodes", "ports", "blamed"}, each short enough for a line of syslog. */
json_t *logged_faults(struct findings findings, const char *nodelist);
