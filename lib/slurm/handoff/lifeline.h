// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A helper lives until the plugin shuts their socket, the lifeline. This is what the plugin tells
 * an agent over it, and how long it waits for a helper's last words.
 */
#pragma once

#include <sys/types.h>

enum task_event {
	TASK_STARTS, /* the node's first lends the agent its stderr with this */
	TASK_ENDED,
};

/* The only other message is a task_view, which has another size. */
struct task_news {
	enum task_event event;
	int pid;
	union {
		int rank;   /* of one that starts; -1 for a script */
		int status; /* as wait() gives it */
	};
};

/* It never waits. Lent is a descriptor, or -1 for none. */
void lifeline_send(int lifeline, struct task_news news, int lent);
ssize_t lifeline_receive(int lifeline, void *bytes, size_t size, int *lent);

/* What COORDINATOR_VARIABLE holds if srun has left its last ports to the job. */
#define NO_PORT_TO_SPARE "no-port"

/* For the coordinator: "JOB/NODE", if srun runs on a node of a job. */
#define SRUN_PLACE_VARIABLE "SNCCL_SRUN_PLACE"

/* A traffic report gets longer, as reading a sick card's counters takes 2 s. */
#define NODE_WAITS_MS(for_report) ((for_report) ? 4000 : 2500)
#define SRUN_WAITS_MS(for_report) ((for_report) ? 5000 : 2500)

/* For Slurm's commands that move a job. After a step, a message from the coordinator asks for it.
 */
#define MOVE_PATIENCE_MS 20000

/*
 * Slurm may count a helper among a job's processes, and send it what is meant for the tasks. It
 * must outlive them to say why they ended. SIGPIPE would come from a stderr that has closed.
 */
void ignore_signals_for_tasks(void);
