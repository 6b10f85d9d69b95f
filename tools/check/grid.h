// SPDX-License-Identifier: GPL-2.0-or-later
/* The node-by-rail table. */
#pragma once

#include "tools/check/result.h"

/* "ok", "slow", "dead", "mtu", "stalls", "unusable" or "untested". */
const char *grid_status(const struct check_result *result, size_t node, size_t layer);

/* Folded to at most about 20 lines, with the nodes that are not well in rows of their own. */
void grid_print(const struct check_result *result, FILE *out);
