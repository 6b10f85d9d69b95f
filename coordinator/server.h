// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The coordinator's port, which any user of the cluster can reach. Until a connection has shown the
 * key it holds only a few bytes of memory, and gives up its descriptor when one is needed.
 */
#pragma once

#include <sys/queue.h>

#include "proto/handover.h"
#include "proto/link.h"

struct connection {
	struct link link;
	void *peer; /* the owner's to set */
	bool authenticated;
	bool blocked; /* its socket is full */
	TAILQ_ENTRY(connection) queue;
};

TAILQ_HEAD(connections, connection);

struct server {
	const char *token;
	void *owner;
	void (*heard)(void *owner, struct connection *connection, char *line);
	void (*left)(void *owner, struct connection *connection); /* not after server_drop() */

	int poller;
	int listener;
	struct connections unauthenticated; /* oldest first */
	struct connections dropped;
	int script; /* the connection to the agent of the script that started srun */
	enum script_end script_end;
	bool step_over;
};

/* The caller has filled in the first four members. */
bool server_open(struct server *server);

/* If that script runs on this node, its end will count as the step's. See handover.h. */
void server_end_with_script(struct server *server, const char *script, bool launcher);

/* Serves whatever happens next, or returns at the deadline. False if nothing happened. */
bool server_serve(struct server *server, int64_t deadline);

void server_send(struct server *server, struct connection *connection, const char *line);
void server_drop(struct server *server, struct connection *connection);

/* Frees the port, which srun may need. Authenticated connections stay. */
void server_stop_listening(struct server *server);
