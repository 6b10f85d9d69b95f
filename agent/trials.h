// SPDX-License-Identifier: GPL-2.0-or-later
/* An agent's answers to the coordinator's questions: routes, TCP connections and the handshake. */
#pragma once

#include <poll.h>

#include "decide/variables/variables.h"
#include "model/question.h"

/* One listener, and the attempts. */
#define TRIALS_MAX_POLLED (1 + MAX_TRIALS * TRIAL_PEERS)

/* Starts to listen for other nodes' attempts, and notes the port in the offer. */
struct trials *trials_open(const struct node *node, struct offer *offer);

/* Closes the sockets, and starts to free the verbs objects. */
void trials_close(struct trials *trials);

/* No wait takes more than half of the time that is left, so the agreement always ends in time. */
void trials_begin(struct trials *trials, const struct question *question, int time_left_ms);

/* Fills in what to poll for, and brings the deadline forward to when it must next be served. */
size_t trials_wanted(const struct trials *trials, struct pollfd *polled, int64_t *deadline);

/* Serves what poll() reported. True if there is an answer to send. */
bool trials_serve(struct trials *trials, const struct pollfd *polled, struct answer *answer);

/* handshake.c: it touches no device until it is asked to. */
struct responder *responder_open(const struct node *node, const struct offer *offer);

/* Starts to free every verbs object, and does not wait for the firmware. */
void responder_close(struct responder *responder);

void responder_begin(struct responder *responder, const struct handshake_question *question,
		     int longest_wait_ms);

/* When it is next to be served: NEVER unless a question is waiting for its answer. */
int64_t responder_due(const struct responder *responder);

/* It never waits. Once the answer is ready it is filled in, and from then on this is true. */
bool responder_serve(struct responder *responder, struct handshake_answer *answer);
