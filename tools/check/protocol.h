// SPDX-License-Identifier: GPL-2.0-or-later
/* What "snccl check" and its tasks say to each other. Each task answers every order. */
#pragma once

#include "tools/check/host/checks.h"
#include "tools/check/schedule.h"
#include "tools/check/talk.h"
#include "tools/check/usage.h"

/* A task's first answer, which it gives unasked. */
struct greeting {
	const char *step_nodes; /* a host list */
	int gpus;
	bool busy; /* another step of the job runs there */
	struct usage usage;
	struct findings checks;
};

#define MOST_RAILS 128

/* The first comes once, and the others in this order for each round of the schedule. */
enum order_kind {
	ORDER_INTRODUCE,
	ORDER_PAIR,
	ORDER_JOIN,
	ORDER_REACH,
	ORDER_LATENCY,
	ORDER_BANDWIDTH,
	ORDER_KINDS,
};

struct tickets {
	VEC(uint64_t);
};

/* Ports are numbered node * rails + rail. */
struct order {
	int round; /* the roster's */
	enum order_kind kind;
	struct strings nodes;	 /* introduce: those that take part, and "" for the others */
	struct strings contacts; /* introduce: by port; "" if it cannot be used */
	VEC(int) hops;		 /* pair: by port, how far away its peer's number is; 0 for none */
	struct tickets tickets;	 /* join: by port */
	int rail;		 /* latency and bandwidth */
};

/* Each has an item for each rail. */
struct reply {
	int round;
	VEC(struct result) results;
	struct tickets tickets;
};

void code_greeting(struct codec *codec, struct greeting *hello);
void code_order(struct codec *codec, struct order *order);
void code_reply(struct codec *codec, struct reply *reply);
