// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What "snccl check" and its tasks say to each other through srun's stdin and stdout, which work
 * whatever is wrong with the fabric. Each task reads every order, and answers each once.
 */
#pragma once

#include "tools/check/host.h"
#include "tools/check/survey.h"
#include "tools/check/usage.h"

/* slurmstepd keeps a line whole only if it fits 1,024 bytes, so an answer goes in pieces. */
#define PROTOCOL_LONGEST_LINE 900
#define PROTOCOL_LONGEST_ANSWER ((size_t)1 << 20)

/* The name of the host check that a task adds if the plugin gave it nothing. */
#define NO_SETTINGS "no-settings"

/* A task's first answer, which it gives unasked. */
struct greeting {
	const char *step_nodes; /* a host list */
	int gpus;
	struct usage usage;
	struct host_checks checks;
};

enum order_kind {
	ORDER_MEET,
	ORDER_JOIN,
	ORDER_REACH,
	ORDER_LATENCY,
	ORDER_BANDWIDTH,
	ORDER_KINDS,
};

/* Ports are numbered node * rails + rail. */
struct order {
	int serial; /* from 1 */
	enum order_kind kind;
	struct strings nodes; /* meet: those that take part, and "" for the others */
	struct strings cards; /* meet: by port */
	VEC(int) hops;	      /* join: by port, how far away its peer's number is; 0 for none */
	int rail;	      /* latency and bandwidth */
};

struct reply {
	int serial;
	VEC(struct result) results; /* by rail */
};

const char *greeting_encode(const struct greeting *hello);
bool greeting_decode(const char *text, struct greeting *hello, const char **error);
const char *order_encode(const struct order *order);
bool order_decode(const char *text, struct order *order);
const char *reply_encode(const struct reply *reply);
bool reply_decode(const char *text, struct reply *reply);

struct piece {
	const char *node;
	const char *text;
	bool last;
};

struct strings pieces_encode(const char *node, const char *text);

/* False for any other line, as from a task prolog. A label before it, as from srun -l, is fine. */
bool piece_decode(const char *line, struct piece *piece);
