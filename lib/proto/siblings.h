// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Steps of one job that run side by side may share a communicator, as a trainer does with its
 * inference server. So each coordinator shows how many ports its step has, in the name of a socket
 * that lasts as long as it does, and looks at the names of the others on its host.
 */
#pragma once

#include "model/event.h"
#include "model/review.h"

/* Who has chosen a step's ports. */
enum step_ports {
	PORTS_UNCOMPARED,
	PORTS_OWN,
	PORTS_OF_JOB,
	PORTS_OF_NCCL,
};

/*
 * Shows a step that leaves out some of its job's nodes, unless the user has chosen its ports.
 * Returns a warning if it is the first to differ from a running one.
 */
struct findings siblings_meet(const struct step_options *options, struct strings nodes,
			      struct reviews reviews, enum step_ports chosen_by);

/*
 * For a job that has no script to remember what it has been told, as under salloc: leaves out what
 * a step beside this one has told.
 */
struct findings siblings_untold(const char *job, struct findings findings);

/* Keeps what this step has told for a moment, as those that started with it may be slower. */
void siblings_linger(void);

/* Waits until the deadline for the job's other steps on this host to close what this returns. */
int siblings_lock(const char *job, int64_t deadline);
