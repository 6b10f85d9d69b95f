// SPDX-License-Identifier: GPL-2.0-or-later
/* srun --nccl-report: what the nodes' reports mean, and how they are shown. */
#pragma once

#include "report/traffic_report.h"

/* Below this a node has sent next to nothing, and nothing is concluded from it. */
#define NOTABLE_BYTES ((uint64_t)64 << 20)

/* judge.c. Adds the node's warnings, but for those that its policy keeps quiet. */
void report_judge(const struct traffic_report *report, struct findings *findings);

/* print.c. A screenful of printable lines, however many nodes there are. */
struct strings report_lines(struct traffic_reports reports);

/* "1.25 GB", in powers of 1,000. */
const char *bytes_text(uint64_t bytes);
