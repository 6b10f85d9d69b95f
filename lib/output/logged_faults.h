// SPDX-License-Identifier: GPL-2.0-or-later
/* Which nodes and ports a step's findings point to, as syslog records them. */
#pragma once

#include <jansson.h>

#include "model/finding.h"

/*
 * An array of {"code", "nodes", "ports", "blamed"}, each short enough for a line of syslog. The
 * node list is the step's, and may be NULL.
 */
json_t *logged_faults(struct findings findings, const char *nodelist);
