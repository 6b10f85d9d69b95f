// SPDX-License-Identifier: GPL-2.0-or-later
/* What the plugin and its two helpers agree on. All of this folder needs only libc. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* "PORT:TOKEN", from srun to the agents. Only SLURM* variables survive --export=NONE. */
#define COORDINATOR_VARIABLE "SLURM_SNCCL_COORDINATOR"

/* The same for the collector of --nccl-report. It is set only if the step asks for one. */
#define REPORT_VARIABLE "SLURM_SNCCL_REPORT"

/* How long the step's end waits for a report. Reading a sick card's counters takes 2 s. */
#define REPORT_NODE_WAITS_MS 3000
#define REPORT_SRUN_WAITS_MS 5000

/* Hex digits. An agent presents the first half, and the coordinator answers with the second. */
#define TOKEN_LENGTH 64

/* Set by "snccl env" and "snccl check" to their own name: such a step is never left alone. */
#define TOOL_VARIABLE "SNCCL_TOOL"

/* What "snccl env" agreed, for the job's later partial steps, even under --export=NONE. */
#define AGREEMENT_VARIABLE "SLURM_NCCL_AGREEMENT"

/* For "snccl env": the names that ignore-user took from its step, with commas between. */
#define DROPPED_VARIABLE "SNCCL_DROPPED"

/* Slurm's name for an option that it passes on in the environment. */
#define PASSED_ON(option) "SLURM_SPANK__SLURM_SPANK_OPTION_snccl_" option

/* The descriptors that a helper starts with. */
enum helper_fd {
	FD_LIFELINE = 3, /* a socket; when the plugin shuts its end, the step is over */
	FD_LISTENER,	 /* the coordinator's */

	FD_JOB_ENVIRONMENT = FD_LISTENER, /* the agent's: NUL-terminated strings */
	FD_RESULT,			  /* it appends results here */
	FD_READY,			  /* and closes this pipe to let the tasks start */
};

/*
 * A result is a series of NUL-terminated records, each starting with one of these letters. Tasks
 * apply the last complete result, so an agent that dies leaves its earlier one in force.
 */
enum result_op {
	OP_SET = '=',	      /* NAME=VALUE */
	OP_SET_IF_RDMA = 'r', /* the same, unless the task cannot use the chosen devices */
	OP_OVERRIDE = 'o',    /* the same, but only over a value that an image has set */
	OP_KEEP = 'k',	      /* the user's own value, which an image may have replaced */
	OP_COPY = '@',	      /* NAME=$OTHER: from a variable that Slurm sets for each task */
	OP_PREPEND = '+',     /* NAME=FOLDERS */
	OP_UNSET = '-',	      /* NAME */
	OP_SAY = 'm',	      /* a line for the user, which the node's first task prints */
	OP_LOG = 'l',	      /* a line for slurmd's log */
	OP_FAIL = 'x',
	OP_NEED_DEVICE = 'd',	/* a path that must open */
	OP_NEED_VERBS = 'v',	/* tab-separated patterns, of which one must match a file */
	OP_NEED_MEMLOCK = 'L',	/* bytes */
	OP_FATAL_TROUBLE = 'X', /* the task_trouble bits that keep a task from starting */
	OP_WATCH = 'w',		/* the node's first task is to send a task_view */
	OP_END = '.',
};

#define RESULT_MAX_SIZE ((size_t)8 << 20)

/* What only a task can see: it runs inside the container, and under the job's limits. */
enum task_trouble {
	TROUBLE_DEVICES = 1,
	TROUBLE_VERBS = 2,
	TROUBLE_MEMLOCK = 4,
};

/* Sent over the lifeline. The agent answers trouble with a string for the task to print. */
struct task_view {
	uint64_t trouble;
	uint64_t memlock;
};
