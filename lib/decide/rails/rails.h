// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs the stages of stages.h, and asks the nodes for the routes and the traffic that they need. */
#pragma once

#include "model/choice.h"
#include "model/question.h"
#include "model/role.h"

struct rails;

struct rails_decision {
	struct choice *choices; /* one for each voter */
	struct step_roles roles;
	struct findings findings;
};

struct rails *rails_open(struct voters voters);

/* True: ask every voter its question, feed in the answers, and call again. False: it is done. */
bool rails_advance(struct rails *rails);

/* Fills in the rails' part of the question. */
void rails_question(const struct rails *rails, size_t voter, struct question *question);
void rails_answer(struct rails *rails, size_t voter, const struct answer *answer);

/* The likely transport, which is certain once it is done. */
enum transport rails_transport(const struct rails *rails);

struct rails_decision rails_close(const struct rails *rails);
