// SPDX-License-Identifier: GPL-2.0-or-later
/* An agent's connection to the coordinator. */
#pragma once

#include "agent/setup.h"
#include "agent/trials.h"
#include "proto/hello.h"
#include "proto/link.h"
#include "proto/packet.h"

enum session_state {
	SESSION_OPEN,
	/* The rest say why no more packets will come. */
	SESSION_UNANNOUNCED, /* srun started no coordinator */
	SESSION_NO_PORT,     /* it could not, as its ports were nearly used up */
	SESSION_UNREACHABLE,
	SESSION_LOST,
	SESSION_LATE,
	SESSION_OTHER_VERSION,
	SESSION_STEP_OVER,
};

struct session {
	enum session_state state;
	struct link link;
	const char *token;
	int64_t deadline;
	bool observing;	    /* it may finish its agreement, even if the tasks are quicker */
	int64_t step_ended; /* when; 0 while it runs */
	bool welcomed;
	int round;
	struct address own_address; /* this node's end of the connection */
	struct trials *trials;	    /* set it, and the session answers questions by itself */
};

/*
 * Greets the coordinator, if srun has started one. A node that takes no part in an agreement does
 * so too, or it would be waited for, but it does not wait for the connection.
 */
struct session session_open(const struct setup *setup);

void session_send(struct session *session, struct packet packet);

/* Ends the session, for this reason unless it had ended already. */
void session_close(struct session *session, enum session_state why);

/* For a caller with a loop of its own: what to poll, what to do then, and any packet that came. */
struct pollfd session_polled(const struct session *session);
void session_serve(struct session *session, short events);
bool session_take(struct session *session, struct packet *packet);

/* For the agreement, this waits. It gives up at the deadline, or when the step ends. */
bool session_receive(struct session *session, struct packet *packet);

/* Waits a moment before giving up on a coordinator that went away, as the step may be ending. */
bool session_step_ends(struct session *session);
