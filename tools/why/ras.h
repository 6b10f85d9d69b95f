// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * NCCL's RAS service can say which rank is behind. "snccl why --ras" starts a task on each node,
 * which says where the ranks are, and one of those tasks asks.
 */
#pragma once

#include "tools/why/why.h"

#define RAS_MARK "snccl-ras"
#define RAS_PATIENCE_MS 11000

enum ras_outcome {
	RAS_NO_ANSWER,
	RAS_NO_LISTENER,
	RAS_TOO_OLD,
	RAS_UNREADABLE,
	RAS_ADVANCING,
	RAS_LEVEL, /* or no few ranks are to blame */

	/* These have culprits. */
	RAS_BEHIND,
	RAS_LEFT,
	RAS_GONE,
	RAS_FAILED,
};

struct ras_answer {
	enum ras_outcome outcome;
	struct strings culprits; /* "ADDRESS/PID/RANK", with the rank in its largest communicator */
	uint64_t launched;	 /* the sum of all counts */
};

/* ras.c. The job is Slurm's number. */
struct ras_verdict ras_ask(const char *job, const struct verdict *verdict);

/* ras_node.c: the task. It asks if it is on that node, or without a name if it is the first. */
void ras_serve(const char *asker);

/* ras_report.c. It changes the text. */
struct ras_answer ras_judge(char *report);
