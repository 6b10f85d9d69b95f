// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * From every node's offer to every node's choice. It does no I/O: where it must know more, it
 * hands its caller a question for each node, and goes on once they have answered.
 */
#pragma once

#include "model/choice.h"
#include "model/offer.h"
#include "model/question.h"

struct agreement;

enum agreement_state {
	AGREEMENT_ASKS,	 /* send each node its question, and wait until all have answered */
	AGREEMENT_WAITS, /* for further answers, as pending attempts end */
	AGREEMENT_DONE,
};

struct decision {
	struct choice *choices; /* one for each offer */
	bool *votes;		/* whether that node had a say in the rails */
	struct findings findings;
	struct step_roles roles; /* of the nodes that had a say */
};

/* The offers come in the step's order, and there is at least one. */
struct agreement *agreement_open(struct offers offers);
enum agreement_state agreement_advance(struct agreement *agreement);
struct question agreement_question(const struct agreement *agreement, size_t node);
void agreement_answer(struct agreement *agreement, size_t node, const struct answer *answer);
struct decision agreement_close(struct agreement *agreement);

/* For a step of one node, which has nobody to ask about. */
struct decision agreement_alone(const struct offer *offer);

/* A value for NCCL_NET_PLUGIN, or NULL to leave it alone. */
const char *choose_net_plugin(struct voters voters, struct findings *findings);
