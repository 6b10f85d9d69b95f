// SPDX-License-Identifier: GPL-2.0-or-later
/* The model's structs as parts of messages. The receiver knows the node, so no name travels. */
#pragma once

#include "model/choice.h"
#include "model/event.h"
#include "model/offer.h"
#include "model/question.h"
#include "proto/codec.h"

void code_offer(struct codec *codec, struct offer *offer);
void code_question(struct codec *codec, struct question *question);
void code_answer(struct codec *codec, struct answer *answer);
void code_choice(struct codec *codec, struct choice *choice);

void code_qp_address(struct codec *codec, struct qp_address *address);
void code_handshake_question(struct codec *codec, struct handshake_question *question);
void code_handshake_answer(struct codec *codec, struct handshake_answer *answer);

/* Codes travel by name. */
void code_findings(struct codec *codec, struct findings *findings);
void code_finding_set(struct codec *codec, struct finding_set *set);

void code_traffic_report(struct codec *codec, struct traffic_report *report);
void code_passed_ranks(struct codec *codec, struct passed_ranks *passed);
void code_observation(struct codec *codec, struct observation *seen);
