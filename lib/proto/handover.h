// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The local socket of a script's agent, on which the helpers of the script's steps call.
 *
 * A script and its steps use the same links of a node, and write to the same file. So that nothing
 * is told twice, a step's agent takes over from the script's for as long as it stays connected.
 *
 * When a script ends, as at a time limit, Slurm kills its sruns and their coordinators at once. So
 * the script's agent first asks all callers for their last words, and waits for them.
 */
#pragma once

#include "model/choice.h"
#include "model/rank.h"
#include "model/told.h"

/* Further callers are turned away, and a fault may then be told twice. */
#define HANDOVER_CALLERS 256

enum caller {
	CALLER_NONE,
	CALLER_NEW, /* it has not said what it is */
	CALLER_AGENT,
	CALLER_COORDINATOR,
	CALLER_LAUNCHER, /* the coordinator of a launcher's daemons */
};

enum script_end {
	SCRIPT_RUNS,
	SCRIPT_ENDED, /* well, or from outside */
	SCRIPT_FAILED,
	SCRIPT_FAILED_AFTER_FAULT, /* of a link of its own node */
};

/* The script's side. */
struct handover {
	int poller; /* readable when there is something to serve; -1 if the name was taken */
	int listener;
	struct {
		enum caller kind;
		int fd;
	} callers[HANDOVER_CALLERS];
	char told[TOLD_MAX_TEXT + 1]; /* what the script's steps have told the user */
	struct passed_ranks passed;   /* for the caller to take, in the arena that it served with */
};

/* A script is named "JOB/NODE". */
struct handover handover_open(const char *script);

/* What the job has not been told yet of the script's own findings, which now count as told. */
struct findings handover_untold(struct handover *handover, struct findings findings);

/* Serves one event. Returns the choice if that is what came, in the process's own arena. */
const struct choice *handover_serve(struct handover *handover);

size_t handover_count(const struct handover *handover, enum caller kind);

/* Asks the callers to end, and waits until they have. */
void handover_end(struct handover *handover, enum script_end how, int64_t deadline);

/* A caller's side. Returns the connection, or -1 if that script does not run on this node. */
int handover_call(const char *script, enum caller kind);

/* Has the script's agent print the lines on its own stderr. False if it is gone. */
bool handover_say(int fd, struct strings lines);

/* From a coordinator, so that the script's agent can judge all ranks of a program together. */
void handover_pass_ranks(int fd, struct passed_ranks passed);

/* For a connection that is readable: SCRIPT_RUNS if only the agent has ended. */
enum script_end handover_script_ended(int fd);

/* From the step that makes the job's agreement, which the script's agent takes no part in. */
void handover_pass_choice(const char *script, struct choice choice);

/* Adds to what the script's steps have told, and returns what they had told before, or NULL. */
const char *handover_swap_told(const char *script, const char *news);
