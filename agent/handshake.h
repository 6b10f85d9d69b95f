// SPDX-License-Identifier: GPL-2.0-or-later
/* A node's side of the handshake. Calls that reach a driver run in threads, and stall nothing. */
#pragma once

#include "decide/variables/variables.h"
#include "model/handshake.h"
#include "model/offer.h"

struct responder;

/* It touches no device until it is asked to. */
struct responder *responder_open(const struct node *node, const struct offer *offer);

/* Starts to free every verbs object, and does not wait for the firmware. */
void responder_close(struct responder *responder);

void responder_begin(struct responder *responder, const struct handshake_question *question,
		     int longest_wait_ms);

/* Whether a question is waiting for its answer. */
bool responder_busy(const struct responder *responder);

/* When a busy responder is next to be served. */
int64_t responder_due(const struct responder *responder);

/* It never waits. Once the answer is ready it is filled in, and the responder is no longer busy. */
void responder_serve(struct responder *responder, struct handshake_answer *answer);
