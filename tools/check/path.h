// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * An open endpoint, which sends to one peer at a time. The peer's process need do nothing but be
 * joined to it in turn. A path belongs to one thread at a time, and lives as long as the process.
 */
#pragma once

#include "tools/check/schedule.h"
#include "tools/check/usage.h"

/* How long a path may make no progress. */
#define PATH_PATIENCE_MS 3000

struct path {
	const char *contact; /* how a peer reaches it */

	/* Leaves the last peer. The next one needs the contact and this ticket. It may be NULL. */
	bool (*renew)(struct path *path, uint64_t *ticket, const char **error);

	bool (*join)(struct path *path, const char *contact, uint64_t ticket, const char **error);

	/* Returns once the peer has all the bytes. */
	bool (*send)(struct path *path, uint64_t bytes, const char **error);
};

/* These return NULL on failure. */
struct path *rdma_open(const struct endpoint *endpoint, const char **error);
struct path *tcp_open(const struct endpoint *endpoint, const char **error);

/* A small message, then one above any MTU. */
struct result path_reach(struct path *path);

/* Each keeps a CPU and the link busy for a fraction of a second, and should have both to itself. */
struct result path_latency(struct path *path);
struct result path_bandwidth(struct path *path);
