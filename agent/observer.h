// SPDX-License-Identifier: GPL-2.0-or-later
/* What looks at a step while it runs. Each observer adds what it sees to the node's observation. */
#pragma once

#include "agent/setup.h"
#include "nccl/node.h"
#include "slurm/handoff/handoff.h"

/* Not at once, as the slurmstepd of the step before may still be on its way out. */
#define FIRST_SAMPLE_MS 1000

/* What is observed. Only that of a script changes, and its observers then take a sample at once. */
struct scene {
	const struct setup *setup;
	struct node node;
	const struct choice *choice; /* may be NULL */
	struct address own_address;  /* of the connection to the coordinator, if there is one */
	bool taken_over;	     /* by the agent of one of the script's steps, for now */
};

/* The first member of each observer's own struct. */
struct observer {
	int64_t due; /* when to take the next sample, which each sample sets */
	void (*sample)(struct observer *self, const struct scene *scene, struct observation *seen);
	void (*finish)(struct observer *self, const struct scene *scene, struct observation *seen);
	void (*hear)(struct observer *self, const struct task_news *news); /* may be NULL */
	int news; /* unless it is 0, a descriptor that asks for a sample by being readable */
};

struct observers {
	VEC(struct observer *);
};

/* Each takes its first reading, or returns NULL if it has nothing to observe. */
struct observer *links_start(const struct scene *scene);
struct observer *ranks_start(const struct scene *scene);
struct observer *traffic_start(const struct scene *scene);
