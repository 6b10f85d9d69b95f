// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A script and its steps use the same links of a node, and write to the same file. So that nothing
 * is told twice, a step's agent takes over from the script's for as long as it stays connected to
 * that one's local socket. The step that makes the job's agreement passes on the node's choice
 * there, which the script's agent could not otherwise know.
 */
#pragma once

#include "model/choice.h"
#include "slurm/job.h"

/* The script's side. */
struct handover {
	int poller; /* readable when there is something to serve; -1 if the name was taken */
	int listener;
	size_t steps;	 /* that have taken over just now */
	bool taken_over; /* at any time so far */
};

struct handover handover_open(const struct job *job);

/* Serves one event. Returns the choice, if that is what came, and else NULL. */
const struct choice *handover_serve(struct handover *handover);

/* A step's side. They do nothing where the job has no script on this node. */
void handover_take_over(const struct job *job);
void handover_pass_choice(const struct job *job, const struct choice *choice);
