// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The collector gathers and prints --nccl-report. It is a process beside the coordinator, with a
 * port and token of its own, so that a report never depends on how the agreement went:
 *
 *     agent      HELLO                  SHEET
 *     collector        WELCOME  [HURRY]
 *
 * An agent greets when its tasks start, and sends its sheet when they have ended or it is hurried.
 */
#pragma once

#include <stdbool.h>

/* srun is ending, although this node's tasks may not have. */
#define REPORT_HURRY "hurry"

/* Returns once srun is ending and the report is printed. */
bool collector_run(const char *token);
