// SPDX-License-Identifier: GPL-2.0-or-later
/* What the agreement exchanges with each node. */
#pragma once

#include "model/choice.h"
#include "model/offer.h"
#include "model/question.h"
#include "proto/codec.h"

void code_offer(struct codec *codec, struct offer *offer);
void code_question(struct codec *codec, struct question *question);
void code_answer(struct codec *codec, struct answer *answer);
void code_choice(struct codec *codec, struct choice *choice);
