// SPDX-License-Identifier: GPL-2.0-or-later
/* The agent's stages that do no I/O, as node n2 runs them for job 7. */
#pragma once

#include "agent/agent.h"
#include "tests/unit/test.h"

#define BATCH NULL
#define SCRIPT_OF "SLURM_SNCCL_SCRIPT="

/* Spaces part the variables. */
struct job_step step_of(const char *number, const char *variables);

/* The policy is a file's text. */
struct setup setup_of(struct job_step step, const char *policy);

/* The variable that holds an agreement of nodes n1 to n4, in which each has this choice. */
const char *agreed_on(struct choice choice, const char *profiles);
