// SPDX-License-Identifier: GPL-2.0-or-later
/* srun --nccl-report: what a node sent during a step, and what that means. */
#pragma once

#include "model/traffic.h"
#include "nccl/node.h"

/* Below this a node has sent next to nothing, and nothing is concluded from it. */
#define NOTABLE_BYTES ((uint64_t)64 << 20)

struct traffic_input {
	const struct node *node;     /* with its inventory */
	const struct choice *choice; /* may be NULL */
	struct variables variables;
	int gpus;
	uint64_t gpu_indexes;
	struct counters before;
	struct counters after;
};

/* Leaves the step, the seconds and the other steps for the caller to fill in. */
struct traffic_report traffic_report_make(const struct traffic_input *input);

/* Adds the node's warnings, but for those that its policy keeps quiet. */
void report_judge(const struct traffic_report *report, struct findings *findings);

/* "1.25 GB", in powers of 1,000. */
const char *bytes_text(uint64_t bytes);
