// SPDX-License-Identifier: GPL-2.0-or-later
/* An agent's part in the agreement of the whole job: making it, and living on it. */
#pragma once

#include "agent/agent.h"
#include "agent/result.h"
#include "proto/job_agreement.h"

/* inherit.c. NULL unless the step was started with an agreement of this run of the job. */
const struct job_agreement *agent_job_agreement(const struct agent *agent);

/*
 * For a step of its own whose srun started no coordinator: takes the job's agreement instead.
 * False, with nothing changed, if there is none.
 */
bool agent_borrow(struct agent *agent, struct outcome *outcome);

/* For --nccl-explain: why nothing is detected for the step. NULL if a finding says so. */
const char *agent_why_undetected(const struct agent *agent);

/* job_agreement.c */
bool agent_starts_job_agreement(const struct agent *agent);
struct contribution agent_contribution(struct agent *agent, const struct choice *choice);

/* Turn a result into what the job's script is to have, before and after the agreement. */
void agent_serve_script(const struct agent *agent, bool agree, struct step_result *result);
void agent_report_agreement(struct agent *agent, const struct outcome *outcome,
			    struct step_result *result);

/* script_ports.c. Keeps a partial step on as many ports as the ranks that the script starts. */
struct variables agent_follow_script(const struct agent *agent, struct variables variables,
				     struct findings *findings);

/* tasks.c. The node's variables, given a choice or NULL. */
struct variables agent_variables(struct agent *agent, const struct choice *choice);

/* Leaves the result of a node whose policy has snccl off or only observing. */
void agent_stand_by(const struct agent *agent);
