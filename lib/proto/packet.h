// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The conversation between an agent and the coordinator, after their greetings. First they agree:
 *
 *     agent        OFFER            ANSWER...          REVIEW
 *     coordinator        QUESTION             CHOICE          GO
 *
 * Each QUESTION and the CHOICE begin a round, whose number the replies repeat. STOP may come in
 * place of any of the coordinator's packets. No node uses its choice before GO, which is sent only
 * once every node has accepted its own.
 *
 * Whatever came of that, and even if it took no part, an agent may then stay while its tasks run:
 *
 *     agent        [PART]  SEEN...          SEEN, the last
 *     coordinator                   [HURRY]
 */
#pragma once

#include "proto/codec.h"
#include "proto/siblings.h"

enum packet_type {
	PACKET_OFFER,
	PACKET_QUESTION,
	PACKET_ANSWER,
	PACKET_CHOICE,
	PACKET_REVIEW,
	PACKET_GO,
	PACKET_STOP,
	PACKET_PART,  /* from the first node of a step that makes no agreement: what it has */
	PACKET_HURRY, /* srun is ending, although this node's tasks may not have */
	PACKET_SEEN,  /* if the last comes before GO, the node's tasks were cancelled */
};

struct packet {
	enum packet_type type;
	int round;		     /* of the agreement */
	struct step_options options; /* OFFER, and SEEN with any news */
	struct offer offer;	     /* OFFER, unless it abstains */
	struct review review;	     /* OFFER: of the policy's values; REVIEW */
	struct question question;    /* QUESTION */
	struct answer answer;	     /* ANSWER */
	struct choice choice;	     /* CHOICE */
	const char *shared;	     /* GO and STOP; may be NULL */
	bool failed;		     /* STOP: no task may start */
	enum step_ports chosen_by;   /* PART, with options and a review */
	struct observation seen;     /* SEEN */
};

char *packet_encode(struct packet packet);

/* Takes the line apart in place. Nodes' names do not travel: the sender's is filled in. */
bool packet_decode(char *line, const char *sender, struct packet *packet);

/* The kernel refuses to run a program with a variable of 128 KiB. */
#define JOB_AGREEMENT_MAX_SIZE 120000

/* The job's agreement as one variable's value, with like nodes folded. NULL if it is too large. */
const char *job_agreement_encode(struct job_agreement agreement);

/* False if the text is damaged, or from another release. */
bool job_agreement_decode(const char *text, struct job_agreement *agreement);
