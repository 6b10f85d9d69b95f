// SPDX-License-Identifier: GPL-2.0-or-later
/* The agent: one process for each node and step, run as the job's user. */
#pragma once

#include "agent/session.h"
#include "env/node.h"
#include "slurm/job.h"

struct agent {
	struct job job;
	struct policy policy;
	struct node node;
	struct terms terms;
	struct findings troubles; /* with the policy or the profile; any rules out detection */
	struct session session;
	int64_t started;
	bool watching; /* its first task will say whether it can use the ports */
	struct finding_set said;
	struct measurement *measurement; /* NULL without --nccl-report */
};

/* How a step turned out on this node. */
struct outcome {
	const struct choice *choice; /* NULL for policy values only */
	const char *shared;
	struct findings findings; /* beyond those of the node's own review */
	bool coordinated; /* the coordinator tells the user and syslog, so this node need not */
	bool own_news;	  /* this node speaks, even if it is not the first */
	bool fail;
};

/* agent.c. Returns when the step is over. */
void agent_run(const struct agent_options *options, const char *profiles_folder);

/* decide.c */
void agent_probe(struct agent *agent); /* fills in node.inventory */
bool agent_has(const struct agent *agent, const struct choice *choice);
struct outcome agent_agree(struct agent *agent);
struct outcome agent_decide_alone(struct agent *agent);

/* inherit.c */
struct outcome agent_inherit(struct agent *agent);

/*
 * agent_report.c: these do nothing without --nccl-report. Prepare before the tasks are released,
 * and start after. Only STANCE_ON measures; STANCE_APART says that no task will run.
 */
void agent_report_prepare(struct agent *agent, const struct choice *choice, enum stance stance);
void agent_report_start(struct agent *agent);
void agent_report_await(struct agent *agent);

/* agent_tasks.c */
void agent_leave(struct agent *agent, struct outcome outcome);
void agent_finish(struct agent *agent, struct outcome outcome);
void agent_idle(struct agent *agent);
struct finding agent_finding(const struct agent *agent, enum finding_code code, const char *fact);
