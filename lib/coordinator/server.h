// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The coordinator's port, which any user of the cluster can reach. Until a connection has shown the
 * key it is a stranger: it holds a few bytes of memory, and gives up its descriptor when one is
 * needed.
 */
#pragma once

#include <stdint.h>
#include <sys/queue.h>

#include "proto/link.h"

struct guest {
	struct link link;
	void *seat; /* the owner's to set */
	bool has_key;
	bool blocked; /* its socket is full */
	TAILQ_ENTRY(guest) queue;
};

TAILQ_HEAD(guests, guest);

struct door {
	const char *token;
	void *owner;
	void (*heard)(void *owner, struct guest *guest, char *line);
	void (*left)(void *owner, struct guest *guest); /* by itself, not through door_drop() */
	size_t awaited; /* how many have yet to speak; the owner's to set */

	int poller;
	int listener;
	struct guests strangers; /* oldest first */
	struct guests dropped;
	bool behind; /* the last round left something waiting */
	bool step_over;
};

/* The caller has filled in the first four members. */
bool door_open(struct door *door);

/* Serves whatever happens next, or returns at the deadline. False if nothing happened. */
bool door_serve(struct door *door, int64_t deadline);

void door_send(struct door *door, struct guest *guest, const char *line);
void door_drop(struct door *door, struct guest *guest);

/* Frees the port, which srun may need. Guests that have shown the key stay. */
void door_shut(struct door *door);
