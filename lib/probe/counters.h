// SPDX-License-Identifier: GPL-2.0-or-later
/* The bytes that a node's ports and interfaces have sent so far, whoever sent them. */
#pragma once

#include "model/counters.h"
#include "model/inventory.h"

/* Needs no privilege, and takes at most PROBE_PATIENCE_MS. The root is as in sysfs.h. */
struct counters counters_read(const char *root, const struct inventory *inventory);
