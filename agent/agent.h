// SPDX-License-Identifier: GPL-2.0-or-later
/* The agent: one process for each node and step, run as the job's user. */
#pragma once

#include "agent/session.h"
#include "decide/variables/variables.h"
#include "model/role.h"
#include "slurm/job.h"

struct agent {
	struct job job;
	struct policy policy;
	struct node node;
	struct step_options options;
	struct findings troubles; /* with the policy or the profile; any rules out detection */
	struct session session;
	int64_t started;
	struct review review; /* the latest of this node's, with findings that are not yet judged */

	/* What there is to do while the tasks run. */
	bool reports;
	struct measurement *measurement; /* NULL unless it reports */
	const struct choice *choice;	 /* that the tasks were given; may be NULL */
	struct watcher *watcher;	 /* NULL unless it watches */
	struct findings notices;	 /* not yet passed on */
};

/* How a step turned out on this node. */
struct outcome {
	const struct choice *choice; /* NULL for policy values only */
	const char *shared;
	struct findings findings; /* beyond those of the node's own review */
	bool coordinated; /* the coordinator tells the user and syslog, so this node need not */
	bool own_news;	  /* this node speaks, even if it is not the first */
	bool fail;
	struct step_roles roles; /* where this node decided alone */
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

/* tasks.c. The first leaves the tasks their result, and returns whether it keeps them from
 * starting. */
bool agent_leave(struct agent *agent, struct outcome outcome);
struct findings agent_task_findings(const struct agent *agent, struct task_view view);
struct finding agent_finding(const struct agent *agent, enum finding_code code, const char *fact);

/* report.c */
void agent_measure(struct agent *agent); /* reads the counters that a report starts from */
void agent_note_other_steps(struct agent *agent);
struct traffic_report agent_report(struct agent *agent);

/* running.c */
bool agent_watches(const struct agent *agent);
void agent_attend(struct agent *agent); /* from the tasks' start to their end */

/* Has judged findings told once the tasks start: by the coordinator for all nodes, if it can. */
void agent_notify(struct agent *agent, struct findings findings);
