// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The conversation between an agent and the coordinator, after their greetings:
 *
 *     agent        OFFER            ANSWER...          REVIEW      [NOTICE]
 *     coordinator        QUESTION             CHOICE          GO
 *
 * STOP may come in place of any of the coordinator's. No node uses its choice before GO, which
 * is sent only once every node has accepted its own.
 */
#pragma once

#include "model/review.h"
#include "proto/agreement.h"

enum packet_type {
	PACKET_OFFER,
	PACKET_QUESTION,
	PACKET_ANSWER,
	PACKET_CHOICE,
	PACKET_REVIEW,
	PACKET_GO,
	PACKET_STOP,
	PACKET_NOTICE,
};

/* What a node's policy and options ask of the coordinator. */
struct terms {
	const char *job;
	const char *step;
	const char *restart;
	const char *profiles;
	struct finding_set fail;
	struct finding_set quiet;
	bool explain;
	bool share;   /* the first node gets everyone's choice, for "snccl env" */
	bool abstain; /* its policy is unusable, so there can be no agreement */
};

struct packet {
	enum packet_type type;
	struct terms terms;	  /* OFFER */
	struct offer offer;	  /* OFFER, unless it abstains */
	struct review review;	  /* OFFER: of the policy values; REVIEW; NOTICE: from its tasks */
	struct question question; /* QUESTION */
	struct answer answer;	  /* ANSWER */
	struct choice choice;	  /* CHOICE */
	const char *shared;	  /* GO; may be NULL */
	bool fatal;		  /* STOP */
};

char *packet_encode(struct packet packet);

/* Takes the line apart in place. Nodes' names do not travel: the sender's is filled in. */
bool packet_decode(char *line, const char *sender, struct packet *packet);
