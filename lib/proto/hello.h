// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The first line each way. Its form is the same in every release, so that two releases in one
 * step can at least tell each other that they differ:
 *
 *     agent        snccl VERSION KEY NODE MODE FLAGS MILLISECONDS NODELIST
 *     coordinator  snccl VERSION PROOF
 *
 * KEY and PROOF are the halves of the token that srun made up. FLAGS holds "s" for strict and
 * "r" for a traffic report, or is "-".
 */
#pragma once

#include "slurm/handoff/handoff.h"
#include "util/text.h"

#define PROTOCOL_VERSION 6

/* How long a step is held after a part of it vanishes, in case it is being cancelled. */
#define CANCEL_GRACE_MS 1000

/* An unauthenticated connection is judged within this many bytes. */
#define HELLO_KEY_WITHIN 64

/* Only the first two take part in an agreement. */
enum node_mode {
	NODE_ON,
	NODE_OBSERVE,
	NODE_OFF,
	NODE_APART,	 /* it wants no agreement: profile "none", or part of something larger */
	NODE_LEFT_ALONE, /* the step has no GPUs there */
	NODE_MODES,
};

struct hello {
	int version;
	const char *node;
	enum node_mode mode;
	bool strict;
	int patience_ms; /* how much longer it will wait */
	const char *nodelist;
	bool reports; /* it will send a traffic report */
};

char *hello_encode(const struct hello *hello, const char *token);

/* Whether a connection's first bytes hold the key. */
bool hello_has_key(const char *bytes, size_t size, const char *token);

/* Takes the line apart in place. */
bool hello_decode(char *line, struct hello *hello);

char *welcome_encode(const char *token);

/* The coordinator's protocol version, or 0 if the line is not from this step's coordinator. */
int welcome_decode(const char *line, const char *token);
