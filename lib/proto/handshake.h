// SPDX-License-Identifier: GPL-2.0-or-later
/* The handshake's parts of a question and of an answer. */
#pragma once

#include "model/handshake.h"
#include "proto/codec.h"

void code_qp_address(struct codec *codec, struct qp_address *address);
void code_handshake_question(struct codec *codec, struct handshake_question *question);
void code_handshake_answer(struct codec *codec, struct handshake_answer *answer);
