// SPDX-License-Identifier: GPL-2.0-or-later
/* The coordinator: one process for each step of several nodes, started by srun. */
#pragma once

#include "coordinator/server.h"
#include "decide/agreement.h"
#include "proto/hello.h"
#include "proto/packet.h"
#include "util/index.h"

/* A node of the step. */
struct seat {
	const char *name;
	struct guest *guest; /* NULL unless its agent is connected */
	bool greeted;
	enum stance stance;
	bool owes; /* the packet that the current phase waits for */
	bool reviewed;
	struct terms terms;
	struct review review;
};

enum phase {
	PHASE_OFFERS,
	PHASE_ANSWERS,
	PHASE_REVIEWS,
	PHASE_GONE,    /* the tasks are starting, and may still report trouble */
	PHASE_STOPPED, /* there is no agreement, and late nodes are told so */
};

struct coordinator {
	struct door door;
	bool strict;

	/* It learns the step's nodes from the first greeting. */
	const char *nodelist;
	VEC(struct seat) seats;
	struct index seat_of_name;
	size_t greeted;
	size_t connected;
	size_t owing;
	size_t stances[STANCE_LEFT_ALONE + 1];

	enum phase phase;
	int64_t started;
	int64_t deadline;
	int64_t stop_at; /* once the agreement is known to be lost */
	struct findings troubles;
	bool refused;

	struct offers offers;
	struct agreement *agreement;
	struct decision decision;
	struct terms terms; /* of all nodes together */

	struct findings notices; /* from tasks, not yet told */
	int64_t tell_at;
	struct finding_set told;
};

/* coordinator.c. Returns when every node has been answered, or srun ends. */
bool coordinator_run(const char *token, bool strict);
void coordinator_expect(struct coordinator *coordinator, struct seat *seat, bool owes);
void coordinator_send(struct coordinator *coordinator, struct seat *seat, struct packet packet);
void coordinator_dismiss(struct coordinator *coordinator, struct seat *seat);
void coordinator_trouble(struct coordinator *coordinator, enum finding_code code, const char *node,
			 const char *fact);

/* coordinator_seats.c: what the door reports */
void coordinator_heard(void *owner, struct guest *guest, char *line);
void coordinator_left(void *owner, struct guest *guest);

/* coordinator_verdict.c */
void coordinator_go(struct coordinator *coordinator);
void coordinator_stop(struct coordinator *coordinator, struct findings findings);
void coordinator_turn_away(struct coordinator *coordinator, struct seat *seat);
void coordinator_tell_notices(struct coordinator *coordinator);
