// SPDX-License-Identifier: GPL-2.0-or-later
/* Asks the kernel and libibverbs what this node has. */
#pragma once

#include "model/inventory.h"

/* How long a device may take to answer. Sick firmware blocks for a minute, through sysfs too. */
#define PROBE_PATIENCE_MS 2000

/* Never fails and never takes much longer than PROBE_PATIENCE_MS: it reports what it could see. */
struct inventory probe_node(const char *node);

/*
 * The same, with sys, proc and dev taken from below a folder. Netlink and libibverbs still show
 * the running system. After either call a thread may be left, so do not free the arena.
 */
struct inventory probe_tree(const char *root, const char *node);

/* Adds the Slurm address and the GPUs of the step that this process runs in, if there is one. */
void probe_add_step(struct inventory *inventory);

/* Slurm's name for this node if it is known, else the short host name. */
const char *probe_node_name(void);
