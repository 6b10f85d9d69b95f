// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What "snccl check" and its tasks say to each other through srun's stdin and stdout, which work
 * whatever is wrong with the fabric. Each task reads every order, and answers each once.
 */
#pragma once

#include "tools/check/host/checks.h"
#include "tools/check/survey.h"
#include "tools/check/usage.h"

/* slurmstepd keeps a line whole only if it fits 1,024 bytes, so an answer goes in pieces. */
#define PROTOCOL_LONGEST_LINE 900
#define PROTOCOL_LONGEST_ANSWER ((size_t)1 << 20)

/* A task's first answer, which it gives unasked. */
struct greeting {
	const char *step_nodes; /* a host list */
	int gpus;
	bool busy; /* another step of the job runs there */
	struct usage usage;
	struct findings checks;
};

#define MOST_RAILS 128

/* The first comes once, and the others in this order for each round of the survey. */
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

const char *greeting_encode(struct greeting hello);
bool greeting_decode(const char *text, struct greeting *hello, const char **error);
const char *order_encode(struct order order);
bool order_decode(const char *text, struct order *order);
const char *reply_encode(struct reply reply);
bool reply_decode(const char *text, struct reply *reply);

struct piece {
	const char *node;
	const char *text;
	bool last;
};

struct strings pieces_encode(const char *node, const char *text);

/* False for any other line, as from a task prolog. A label before it, as from srun -l, is fine. */
bool piece_decode(const char *line, struct piece *piece);
