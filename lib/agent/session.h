// SPDX-License-Identifier: GPL-2.0-or-later
/* An agent's connection to the coordinator. */
#pragma once

#include "agent/trials.h"
#include "proto/hello.h"
#include "proto/link.h"
#include "proto/packet.h"
#include "slurm/job.h"

/* Why no more packets will come. */
enum session_end {
	SESSION_OPEN,
	SESSION_UNANNOUNCED, /* srun started no coordinator */
	SESSION_UNREACHABLE,
	SESSION_LOST,
	SESSION_LATE,
	SESSION_OTHER_VERSION,
	SESSION_STEP_OVER,
};

struct session {
	struct link link;
	const char *token;
	int64_t deadline;
	bool outlasts_step; /* an observer finishes its agreement, even if the tasks are quicker */
	bool welcomed;
	bool answered; /* the coordinator has read all that was sent, as it has spoken since */
	enum session_end end;
	struct address own_address; /* this node's end of the connection */
	struct trials *trials;	    /* set it, and the session answers questions by itself */
};

/* Connects and greets. */
struct session session_open(const struct job *job, enum stance stance);

/* The same to the collector, even if the step is over by now. */
struct session session_open_report(const struct job *job, enum stance stance);

void session_send(struct session *session, struct packet packet);

/* False once the session has ended. */
bool session_receive(struct session *session, struct packet *packet);

/* Waits a moment before giving up on a coordinator that went away, as the step may be ending. */
void session_linger(struct session *session);

bool session_alive(struct session *session);
void session_close(struct session *session);
