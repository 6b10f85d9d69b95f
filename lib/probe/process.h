// SPDX-License-Identifier: GPL-2.0-or-later
/* What /proc tells a user of their own processes. */
#pragma once

#include "util/text.h"

/* A process that holds a GPU open. */
struct holder {
	int pid;
	int task;	      /* the PID of the task that it descends from, or is */
	int parent;	      /* the PID of its launcher, if that holds a GPU too; else 0 */
	uint64_t gpus;	      /* a bit for each that it has open */
	const char *identity; /* the variables that number it, which its own workers inherit */
	int number;	      /* as its launcher says, or -1 */
	int world;	      /* the number of ranks, or 0 */
	bool has_no_ports;    /* it has snccl's other variables, but no NCCL_IB_HCA */
};

struct holders {
	VEC(struct holder);
};

/*
 * These three may block for as long as a process is stuck in the kernel. The first adds the ranks
 * of a task, without their launcher and their workers, and does not look again at those it knows.
 */
void ranks_find(int task, struct holders known, struct holders *found);
bool holder_read(int pid, struct holder *holder);
struct strings process_environment(int pid); /* it ends in a NULL */

/* What a process's descriptors lead to, such as "/dev/nvidia0" and "socket:[123]". */
struct strings process_files(int pid);

struct process_state {
	char letter; /* as ps shows it; 'X' once all its threads have ended */
	int status;  /* then as a shell gives it, or -1 if the kernel no longer knows */
	bool forked; /* it still runs its parent's program */
};

/* From its open folder in /proc, and a descriptor from process_watch(), or -1. */
struct process_state process_state(int folder, int pidfd);

/* A descriptor that becomes readable when the process ends. -1 before Linux 5.3. */
int process_watch(int pid);

int shell_status(int wait_status);

/* How often it has gone to sleep. */
long process_sleeps(int folder);

/* The file that counts the OOM kills in its memory cgroup, and that count. */
const char *process_oom_file(int pid);
long oom_kills(const char *file);

/* A device that has left the bus answers every read with ones. */
bool pci_is_lost(const char *address);
