// SPDX-License-Identifier: GPL-2.0-or-later
/* A node's side of the handshake. Its verbs calls run in threads, so that none can stall the agent.
 */
#pragma once

#include "decide/variables/variables.h"
#include "model/handshake.h"
#include "model/offer.h"

struct responder;

/* It touches no device until it is asked to. */
struct responder *responder_open(const struct node *node, const struct offer *offer);

/* Frees every verbs object, except those that a hung driver holds. */
void responder_close(struct responder *responder);

void responder_begin(struct responder *responder, const struct handshake_question *question);

/* Whether a question is waiting for its answer. */
bool responder_busy(const struct responder *responder);

/* It never waits. Once the answer is ready it is filled in, and the responder is no longer busy. */
void responder_serve(struct responder *responder, struct handshake_answer *answer);
