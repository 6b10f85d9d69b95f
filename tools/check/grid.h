// SPDX-License-Identifier: GPL-2.0-or-later
/* The node-by-rail table. */
#pragma once

#include "tools/check/checkup.h"

/* "ok", "slow", "dead", "mtu", "stalls", "unusable" or "untested". */
const char *grid_status(const struct checkup *checkup, size_t node, size_t layer);

/* Folded to at most about 20 lines, with the nodes that are not well in rows of their own. */
void grid_print(const struct checkup *checkup, FILE *out);
