// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A tool talks to its tasks through srun's stdin and stdout, which work whatever is wrong with the
 * fabric. Each task greets unasked, reads every question, and answers those that are meant for it.
 */
#pragma once

#include "proto/codec.h"
#include "proto/roster.h"
#include "slurm/handoff/handoff.h"
#include "util/child.h"
#include "util/hostlist.h"

/* slurmstepd keeps a line whole only if it fits 1,024 bytes, so an answer goes in pieces. */
#define TALK_LONGEST_LINE 900

#define GARBLED_GREETING "runs another release of snccl, or sent a garbled answer"

/* How a tool asks Slurm for a step with one task on each node, given a user's srun options. */
struct srun {
	const char *tool;    /* "check" or "survey" */
	struct strings argv; /* all but the program */
	struct strings environment;
	bool in_job;
	struct strings job_nodes; /* of the job that it joins; none if squeue did not tell */
	bool opted_out;		  /* its profile is "none" */
};

/*
 * Unless they need the job's GPUs, the steps run beside those that the job has already. False for
 * an option that would take srun's stdin or stdout away.
 */
bool srun_prepare(struct srun *srun, struct strings options, bool needs_gpus, const char **error);

/* Starts a step, with further options and the program. The variable, NAME=VALUE, may be NULL. */
struct child *srun_start(const struct srun *srun, struct strings words, const char *variable,
			 const char **error);

/* On stderr: a line that the next one replaces, on a terminal only, and a line that stays. */
void show_progress(const char *text);
void show_line(const char *line);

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

/*
 * The task's side. An answer is NULL if the question is not for this node. SIGALRM ends a task that
 * hangs or is forgotten.
 */
bool talk_serve(const char *(*greet)(void *self, const char *node, const char *step_nodes),
		const char *(*answer)(void *self, const char *question), void *self,
		const char **error);

struct piece {
	const char *node;
	const char *text;
	bool last;
};

struct strings pieces_encode(const char *node, const char *text);

/* False for any other line, as from a task prolog. A label before it, as from srun -l, is fine. */
bool piece_decode(const char *line, struct piece *piece);
