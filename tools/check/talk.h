// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A tool talks to its tasks through srun's stdin and stdout, which work whatever is wrong with the
 * fabric. Each task greets unasked, reads every question, and answers those that are meant for it.
 */
#pragma once

#include "proto/roster.h"
#include "proto/structs.h"
#include "tools/check/srun.h"

/* slurmstepd keeps a line whole only if it fits 1,024 bytes, so an answer goes in pieces. */
#define TALK_LONGEST_LINE 900

#define GARBLED_GREETING "runs another release of snccl, or sent a garbled answer"

struct talk {
	const struct srun *srun;
	struct child *child;
	struct roster roster;	/* sorted by name */
	struct findings launch; /* what the plugin said of the step */
	struct index speakers;	/* numbers the nodes as they first speak, maybe before the roster */
	VEC(struct strings) pieces; /* by speaker: its answer so far */
};

/* A greeting begins with this. That of another release reads as garbled. */
void code_opening(struct codec *codec, const char **step_nodes);

/*
 * Starts "snccl TOOL --node" with these arguments, and gives each node's greeting, or NULL for one
 * that is silent for too long after the others. It waits as long as Slurm queues the job.
 */
struct strings talk_begin(struct talk *talk, struct strings arguments, const char *variable,
			  int patience_ms);

/*
 * Sends a text, and gives the answer of each node that the roster awaits, which begins with the
 * round's number. A node that gives none in time has NULL, and is still awaited.
 */
const char **talk_ask(struct talk *talk, const char *text);

/* False if no node greeted. */
bool talk_end(struct talk *talk, const char **error);

struct task_part {
	const char *(*greet)(void *self, const char *node, const char *step_nodes);
	/* NULL if the question is not for this node. */
	const char *(*answer)(void *self, const char *question);
};

/* The task's side. SIGALRM ends a task that hangs or is forgotten. */
bool talk_serve(struct task_part part, void *self, const char **error);

struct piece {
	const char *node;
	const char *text;
	bool last;
};

struct strings pieces_encode(const char *node, const char *text);

/* False for any other line, as from a task prolog. A label before it, as from srun -l, is fine. */
bool piece_decode(const char *line, struct piece *piece);
