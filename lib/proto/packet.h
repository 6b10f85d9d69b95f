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
 *     agent        [WATCHING]  NOTICE or FAULTS...          [REPORT]  END
 *     coordinator                                   [HURRY]
 */
#pragma once

#include "model/review.h"
#include "model/step_options.h"
#include "proto/agreement.h"
#include "proto/faults.h"
#include "proto/traffic_report.h"

enum packet_type {
	PACKET_OFFER,
	PACKET_QUESTION,
	PACKET_ANSWER,
	PACKET_CHOICE,
	PACKET_REVIEW,
	PACKET_GO,
	PACKET_STOP,
	PACKET_WATCHING,
	PACKET_NOTICE,
	PACKET_FAULTS,
	PACKET_HURRY, /* srun is ending, although this node's tasks may not have */
	PACKET_REPORT,
	PACKET_END, /* the agent has no more to say; before GO, its tasks were cancelled */
};

struct packet {
	enum packet_type type;
	int round;		      /* of the agreement */
	struct step_options options;  /* OFFER, WATCHING, NOTICE, and with any fault */
	struct offer offer;	      /* OFFER, unless it abstains */
	struct review review;	      /* OFFER: of the policy's values; REVIEW; NOTICE */
	struct question question;     /* QUESTION */
	struct answer answer;	      /* ANSWER */
	struct choice choice;	      /* CHOICE */
	const char *shared;	      /* GO and STOP; may be NULL */
	bool failed;		      /* STOP: no task may start; END: a task failed */
	const char *interface;	      /* WATCHING: the one by which the node reaches srun */
	struct faults faults;	      /* FAULTS: the new ones; END: all */
	struct traffic_report report; /* REPORT */
};

char *packet_encode(struct packet packet);

/* Takes the line apart in place. Nodes' names do not travel: the sender's is filled in. */
bool packet_decode(char *line, const char *sender, struct packet *packet);
