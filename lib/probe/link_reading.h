// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads the state and the counters of one link from sysfs. */
#pragma once

#include "model/inventory.h"
#include "model/reading.h"

/* The root is as in sysfs.h. */
struct link_files link_files_of_port(const char *root, const struct port *port);
struct link_files link_files_of_interface(const char *root, const char *name);

/*
 * Reads the state, the GID and the two counters of lost links, and the other counters if asked to.
 * It takes no memory. It waits for firmware, perhaps for ever, so call it through timed_call.h.
 */
struct link_reading link_read(struct link_files *files, bool errors_too);

/* The counters alone. An InfiniBand port's state costs five firmware commands. */
struct link_reading link_read_counts(struct link_files *files, bool errors_too);
