// SPDX-License-Identifier: GPL-2.0-or-later
/* What the plugin and its two helpers agree on. All of this folder needs only libc. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

#include "util/environment.h"

/* "PORT:TOKEN", from srun to the agents. Only SLURM* variables survive --export=NONE. */
#define COORDINATOR_VARIABLE "SLURM_SNCCL_COORDINATOR"

/* Set by the plugin on a node if the step or script has --nccl-report. */
#define REPORT_VARIABLE "SLURM_SNCCL_REPORT"

/* Hex digits. An agent presents the first half, and the coordinator answers with the second. */
#define TOKEN_LENGTH 64

/* Set by "snccl env" and "snccl check" to their own name: such a step is never left alone. */
#define TOOL_VARIABLE "SNCCL_TOOL"

/* The job's agreement, for its later steps. */
#define AGREEMENT_VARIABLE "SLURM_NCCL_AGREEMENT"

/* In the script of a job on several nodes, and so in its steps. slurm/step.h says what it holds. */
#define SCRIPT_VARIABLE "SLURM_SNCCL_SCRIPT"

/* There too: the site's policy as it was when the script started, as one word. */
#define POLICY_VARIABLE "SLURM_SNCCL_POLICY"

/*
 * A launcher's srun on a node sets the first, and copies NCCL's variables and RECORD_VARIABLE to
 * names with the second before them. So the agents see the launcher's values, whatever is exported.
 */
#define CALLER_VARIABLE "SLURM_SNCCL_CALLER"
#define CALLER_PREFIX CALLER_VARIABLE "_"

/* The job has been told that its profile does not apply, so its steps need not say it again. */
#define STOOD_BY_VARIABLE "SLURM_SNCCL_STOOD_BY"

/* The step is to count its nodes' GPUs as its own, if Slurm gives it none by name. */
#define WHOLE_NODES_VARIABLE "SLURM_SNCCL_WHOLE_NODES"

/* The --network on srun's command line, which Slurm itself passes on only from 24.05. */
#define NETWORK_VARIABLE "SLURM_SNCCL_NETWORK"

/* The --chdir on the command line of srun or sbatch, which Slurm tells no plugin in time. */
#define FOLDER_VARIABLE "SLURM_SNCCL_CHDIR"

/* From "snccl env" to its step: the GPUs that the script has, of which the step may get fewer. */
#define SCRIPT_GPUS_VARIABLE "SNCCL_SCRIPT_GPUS"

/* The same, if the plugin asked and not the user. It holds the script's limit on locked memory. */
#define FOR_SCRIPT_VARIABLE "SNCCL_FOR_SCRIPT"

/* In the report to "snccl env": the names that it must unset, with commas between. */
#define DROPPED_VARIABLE "SNCCL_DROPPED"

/* That report is a task's environment. A TaskProlog may print too, so this comes first. */
#define REPORT_MARK "\0snccl-env-report"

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
	OP_GPU = 'g',	      /* NAME=: the task's own GPU, as an index among those that it sees */
	OP_PREPEND = '+',     /* NAME=FOLDERS */
	OP_UNSET = '-',	      /* NAME */
	OP_SAY = 'm',	      /* a line for the user, which the node's first task prints */
	OP_LOG = 'l',	      /* a line for slurmd's log */
	OP_FAIL = 'x',
	OP_STAND_BY = 's',     /* snccl sets nothing; the text says why */
	OP_AGREE = 'a',	       /* make the job's agreement first; the records after this are for its
				  failure */
	OP_REPORT = 'R',       /* the node's first task is to print its environment */
	OP_NEED_DEVICE = 'd',  /* a path that must open */
	OP_NEED_VERBS = 'v',   /* tab-separated patterns, of which one must match a file */
	OP_NEED_MEMLOCK = 'L', /* bytes */
	OP_FATAL_TROUBLE =
		'X', /* the task_trouble bits that stop a task; it asks for a task_view */
	OP_END = '.',
};

#define RESULT_MAX_SIZE ((size_t)8 << 20)

/* What only a task can see: it runs inside the container, and under the job's limits. */
enum task_trouble {
	TROUBLE_DEVICES = 1, /* none of them opens */
	TROUBLE_VERBS = 2,
	TROUBLE_MEMLOCK = 4,
	TROUBLE_SOME_DEVICES = 8,
};

/* Sent over the lifeline. The agent answers trouble with a string for the task to print. */
struct task_view {
	uint64_t trouble;
	uint64_t memlock;
};

/* lifeline.c: what the plugin tells an agent of its tasks. */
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

/* For a helper's last words. A report gets longer, as reading a sick card's counters takes 2 s. */
#define NODE_WAITS_MS(for_report) ((for_report) ? 4000 : 2500)
#define SRUN_WAITS_MS(for_report) ((for_report) ? 5000 : 2500)

/* For Slurm's commands that move a job. After a step, the coordinator asks for it by a message. */
#define MOVE_PATIENCE_MS 20000

/*
 * Slurm may count a helper among a job's processes, and send it what is meant for the tasks. It
 * must outlive them to say why they ended. SIGPIPE would come from a stderr that has closed.
 */
void ignore_signals_for_tasks(void);

/*
 * exported.c: what snccl exported is recorded in the environment, so that a later step does not
 * take it for the user's own. The record is a list of "NAME:HASH:PREFIX,".
 */
#define RECORD_VARIABLE "SNCCL_EXPORTED"
#define RECORD_MAX_ENTRIES 1024

struct record_entry {
	char name[256];
	uint32_t hash; /* of the value as exported */
	size_t prefix; /* how many bytes were put before an earlier value; 0 if there was none */
};

void record_write(FILE *record, const char *name, const char *value, size_t prefix);

/* Reads the next entry and moves past it. False at the end, or where the record is damaged. */
bool record_next(const char **record, struct record_entry *entry);

/* The value without snccl's part, which may be NULL. One that the user has changed stays whole. */
const char *record_undo(const struct record_entry *entry, const char *value);

/* Writes each variable of an array like environ, which may be NULL, with a NUL after it. */
void environment_write(const char *const *environment, FILE *out);

/* arguments.c: the words after the plugin's name in plugstack.conf. */
struct arguments {
	const char *default_profiles;
	const char *config;
	enum {
		PLUGIN_ON,
		PLUGIN_OBSERVE,
		PLUGIN_OFF
	} mode;
	bool all_steps;
	bool strict;
	int timeout_ms;
	const char *invalid; /* the first that made no sense, which switches the plugin off */
};

struct arguments arguments_parse(int count, char **words);

/*
 * command.c: whether the tasks are the daemons of a launcher, such as mpirun or Ray, whose other
 * ranks may run outside the step. The program may stand behind a wrapper, or in a line for a shell.
 */
bool command_starts_daemons(int count, char *const *words);

/* Whether the word after this option of srun or salloc is its value. For an unknown one it is. */
bool option_takes_value(const char *word);

/*
 * listen.c: a non-blocking TCP listener on all addresses of both families, or -1. Port 0 lets the
 * kernel pick one, and is replaced by it.
 */
int listen_on(int *port);

/* Whether listen_on() would succeed. Asking does not take the port, even for a moment. */
bool port_is_free(int port);
