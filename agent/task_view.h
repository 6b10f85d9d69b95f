// SPDX-License-Identifier: GPL-2.0-or-later
/* What it means if a task, inside its container and limits, cannot use the chosen ports. */
#pragma once

#include "nccl/node.h"
#include "slurm/handoff/handoff.h"

/* The bits of enum task_trouble that keep a task from starting. */
unsigned int task_fatal_trouble(const struct policy *policy);

/* They are judged already. */
struct findings task_findings(const struct node *described, struct task_view view);
