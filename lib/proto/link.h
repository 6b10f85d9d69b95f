// SPDX-License-Identifier: GPL-2.0-or-later
/* Lines over a non-blocking socket. An idle link holds no buffer, so thousands cost little. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define LINK_MAX_LINE ((size_t)1 << 20)

struct buffer {
	char *bytes;
	size_t size;
};

struct link {
	int fd; /* -1 once closed */
	struct buffer in;
	struct buffer out;
	bool ended; /* nothing more will arrive, though lines may be left to take */
};

/* Reads what has arrived. It ends the link rather than hold more than the limit. */
void link_receive(struct link *link, size_t limit);

/* The next whole line without its newline, or NULL. */
char *link_take_line(struct link *link);

void link_queue(struct link *link, const char *line);

/* Sends as much as the socket takes. A peer that has gone shows on receiving, not here. */
void link_flush(struct link *link);

void link_close(struct link *link);

/*
 * Makes a socket's close a reset. That costs the peer far less and leaves nothing in TIME_WAIT, but
 * drops what is not yet delivered.
 */
void reset_on_close(int fd);

/* Any user of the host can bind an abstract name, or connect to one. */
bool socket_is_own_users(int fd);

/*
 * Listens on an abstract name, which needs no folder and goes with its process, or else connects to
 * one that is this user's. Returns a non-blocking socket for whole messages, or -1.
 */
int local_socket(const char *name, bool listens);
