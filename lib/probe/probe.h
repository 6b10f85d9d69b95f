// SPDX-License-Identifier: GPL-2.0-or-later
/* Asks the kernel and libibverbs what this node has. */
#pragma once

#include "model/inventory.h"
#include "model/reading.h"
#include "model/traffic.h"

/* How long a device may take to answer. Sick firmware blocks for a minute, through sysfs too. */
#define PROBE_PATIENCE_MS 2000

/*
 * Never fails and never takes much longer than PROBE_PATIENCE_MS: it reports what it could see. The
 * RDMA devices stay open, for verbs.h.
 */
struct inventory probe_node(const char *node);

/*
 * The same, with sys, proc and dev taken from below a folder. Netlink and libibverbs still show
 * the running system. Where the whole node is late, as when the kernel's network lock is held or
 * the providers are slow to load, it waits for up to longest_ms. After either call a thread may be
 * left, so do not free the arena.
 */
struct inventory probe_tree(const char *root, const char *node, int longest_ms);

/* Adds the Slurm address and the GPUs of the step that this process runs in, if there is one. */
void probe_add_step(struct inventory *inventory);

/* Slurm's name for this node if it is known, else the short host name. */
const char *probe_node_name(void);

/* Each needs no privilege, and takes at most PROBE_PATIENCE_MS. The root is as in sysfs.h. */
struct counters counters_read(const char *root, const struct inventory *inventory);
struct dcb dcb_read(const char *interface);

/* From the kernel's answer to DCB_CMD_IEEE_GET. */
struct nlmsghdr;
struct dcb dcb_decode(struct nlmsghdr *answer, const char *driver);

/* The present bits of enum other_steps. It takes no memory, so it may be asked for weeks. */
unsigned int other_steps_read(const char *root, const char *node, const char *job,
			      const char *step);

/* link_reading.c */
struct link_files link_files_of_port(const char *root, const struct port *port);
struct link_files link_files_of_interface(const char *root, const char *name);

/*
 * Reads the state, the GID and the two counters of lost links, and the other counters if asked to.
 * It takes no memory. It waits for firmware, perhaps for ever, so call it through timed_call.h.
 */
struct link_reading link_read(struct link_files *files, bool errors_too);

/* The counters alone. An InfiniBand port's state costs five firmware commands. */
struct link_reading link_read_counts(struct link_files *files, bool errors_too);
