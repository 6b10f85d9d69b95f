// SPDX-License-Identifier: GPL-2.0-or-later
/* What was seen of a step's processes. Times are in milliseconds, and 0 is never. */
#pragma once

#include "util/text.h"

#define MOST_RANKS_OF_A_NODE 256
#define MOST_RANK_GROUPS 32

/* Processes take time to die and to be seen dead, so ends within this time are a tie. */
#define RANK_TIE_MS 2000

/* Any other status is a shell's: the exit code, or 128 and the signal. */
#define STATUS_RUNNING (-1)
#define STATUS_UNSEEN (-2) /* it has ended, but the kernel did not say how */
#define STATUS_LEFT (-3)   /* it was still running when its step ended */
#define SIGNALLED(signal) (128 + (signal))

enum process_role {
	PROCESS_RANK,	  /* it holds a GPU open */
	PROCESS_TASK,	  /* one of Slurm's, under which none was seen to */
	PROCESS_LAUNCHER, /* a task with ranks below it, or a script */
};

enum rank_trouble {
	RANK_FINE,
	RANK_STOPPED,
	RANK_BLOCKED, /* it waits in the kernel, and is never woken */
	RANK_OOM_KILLED,
	RANK_GPU_LOST,
};

struct rank {
	enum process_role role;
	int pid;
	int number; /* -1 if nothing tells */
	int world;  /* how many ranks its launcher says that there are, or 0 */
	int status;
	int64_t ended;
	enum rank_trouble trouble; /* the last that was seen while it lived */
	int64_t since;		   /* of that */
	char detail[40];	   /* the kernel function that it waits in, or the GPU's address */
	int64_t resumed;	   /* when it last went on after a stop */
	const char *node;	   /* NULL until a story has it */
	bool has_no_ports;	   /* NCCL chooses them; only its own agent knows */
};

struct ranks {
	VEC(struct rank);
};

/* Processes to which the same happened at about the same time. */
struct rank_group {
	struct rank first; /* to end, but with the latest "since" and "resumed" of all */
	int64_t last;	   /* end */
	int count;
	bool one_node;
	const char *numbers; /* "0-3,7". These two are NULL if they would be long. */
	const char *nodes;
};

struct rank_groups {
	VEC(struct rank_group);
};

/* From a step that holds only some of a program's ranks, to the script that started it. */
struct passed_ranks {
	struct rank_groups groups;
	bool named; /* the step has named a culprit by itself */
};
