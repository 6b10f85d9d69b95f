// SPDX-License-Identifier: GPL-2.0-or-later
/* Watches the links that a step uses on one node. Its memory does not grow. */
#pragma once

#include "decide/variables/variables.h"
#include "model/reading.h"

/*
 * Begins the first reading, and does not wait for it. NULL if there is nothing to watch, as
 * when the node has no inventory. The choice may be NULL. The root is as in sysfs.h.
 */
struct watcher *watcher_start(const char *root, const struct node *node,
			      const struct choice *choice);

/* Forgets all that it has seen, and takes a link that is down by now for no news. */
void watcher_restart(struct watcher *watcher);

/* How long to wait before the next sample: WATCH_EVERY_MS at most. */
int watcher_pause_ms(const struct watcher *watcher);

/*
 * Call this after each pause, with clock_ms(). It returns the links whose loss is news, which
 * is nearly always none.
 */
struct faults watcher_sample(struct watcher *watcher, int64_t now);

/* Takes a last full reading, and returns all that has gone wrong since the start. */
struct faults watcher_finish(struct watcher *watcher, int64_t now);

/* Of each RDMA port, up to the last full reading. */
struct port_tallies watcher_tallies(const struct watcher *watcher);

/* Does not wait. If a card has still not answered, the few kilobytes stay. It accepts NULL. */
void watcher_free(struct watcher *watcher);
