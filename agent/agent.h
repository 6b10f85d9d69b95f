// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The agent: one process for each node and step, run as the job's user. These are its stages after
 * the setup, in order.
 */
#pragma once

#include <unistd.h>

#include "agent/observer.h"
#include "agent/trials.h"
#include "model/event.h"
#include "proto/hello.h"
#include "proto/link.h"
#include "proto/packet.h"
#include "util/clock.h"

/* agent.c. Returns when the step is over. */
void agent_run(const struct agent_options *options, const char *profiles_folder);

/* node.c. The node with its policy and the user's environment. It does no I/O. */
struct node node_describe(const struct setup *setup);

/* The same with its inventory. */
struct node node_probe(const struct setup *setup, const struct node *described);

/* With what the user's files and folders say, or as late if their server does not answer. */
struct node node_read_files(const struct setup *setup, const struct node *probed);

enum session_state {
	SESSION_OPEN,
	/* The rest say why no more packets will come. */
	SESSION_UNANNOUNCED, /* srun started no coordinator */
	SESSION_NO_PORT,     /* it could not, as its ports were nearly used up */
	SESSION_UNREACHABLE,
	SESSION_LOST,
	SESSION_LATE,
	SESSION_OTHER_VERSION,
	SESSION_STEP_OVER,
};

/* An agent's connection to the coordinator. */
struct session {
	enum session_state state;
	struct link link;
	const char *token;
	int64_t deadline;
	bool observing;	    /* it may finish its agreement, even if the tasks are quicker */
	int64_t step_ended; /* when; 0 while it runs */
	bool welcomed;
	int round;
	struct address own_address; /* this node's end of the connection */
	struct trials *trials;	    /* set it, and the session answers questions by itself */
};

/*
 * session.c greets the coordinator, if srun has started one. A node that takes no part in an
 * agreement does so too, or it would be waited for, but it does not wait for the connection.
 */
struct session session_open(const struct setup *setup);

void session_send(struct session *session, struct packet packet);

/* Ends the session, for this reason unless it had ended already. */
void session_close(struct session *session, enum session_state why);

/* For a caller with a loop of its own: what to poll, what to do then, and any packet that came. */
struct pollfd session_polled(const struct session *session);
void session_serve(struct session *session, short events);
bool session_take(struct session *session, struct packet *packet);

/* For the agreement, this waits. It gives up at the deadline, or when the step ends. */
bool session_receive(struct session *session, struct packet *packet);

/* Waits a moment before giving up on a coordinator that went away, as the step may be ending. */
bool session_step_ends(struct session *session);

/* How the choosing turned out on one node. */
struct outcome {
	const struct choice *choice; /* NULL for policy values only */
	const char *shared;	     /* the job's agreement, on the node that hands it on */
	struct findings findings;    /* beyond those of the node's own review */
	bool coordinated; /* the coordinator tells the user and syslog, so this node need not */
	bool own_news;	  /* this node speaks, even if it is not the first */
	bool fail;
	bool apart; /* it has chosen its ports itself, though it is a part of its job */
	struct step_roles roles; /* where this node decided alone */
};

/* choose.c finds the node's choice: alone, with the step's other nodes, or from the job. */
struct outcome choose(const struct setup *setup, const struct node *node, struct session *session);

/* What there is to say if a script's ranks have NCCL's own choice, with an agreement or without. */
struct findings choose_nothing(const struct setup *setup, const struct node *node, bool agreed);

/* inherit.c does no I/O. Alone is what the node would choose by itself, and empty for a script. */
struct outcome inherit(const struct setup *setup, const struct node *node,
		       const struct outcome *alone);

/* The rails that a node finds to be out, while nothing has kept the job's other nodes off them. */
struct findings unagreed_faults(struct step_roles roles);

/* The part of a result that is for a job's script, or for the step that agrees for it. */
struct job_result {
	const char *script;    /* for SCRIPT_VARIABLE; may be NULL */
	const char *site;      /* for POLICY_VARIABLE; may be NULL */
	const char *agreement; /* for AGREEMENT_VARIABLE; may be NULL */
	bool agree;	       /* the task is to make the job's agreement */
	bool reports;	       /* the task is to report to "snccl env" */
	bool runs_anyway;      /* even if the step is refused, which the report then says */
	bool too_large;	       /* to be handed on, so the script gets only the policy's values */
	struct named_values portable; /* what the script gets in place of its node's own values */
	struct strings say;	      /* if it fails */
};

/* script.c. For the script, before any agreement. */
struct job_result script_serve(const struct setup *setup, bool agree);

/* What a node adds to its review. The inventory is NULL until it has a choice. */
struct contribution script_contribution(const struct setup *setup,
					const struct inventory *inventory,
					struct variables variables);

/* For each node of the step that has made the agreement. */
struct job_result script_report(const struct setup *setup, const struct outcome *outcome,
				bool refused);

/* follow.c. The step's variables, made like those of a launcher's own ranks. It does no I/O. */
struct variables follow_script(const struct setup *setup, const struct node *node,
			       struct variables variables, struct findings *findings);

/* What the tasks get, and what is to be told. */
struct result {
	struct variables variables;
	struct strings say; /* for the user, from the node's first task */
	struct strings log; /* for slurmd's log */
	bool fail;
	const char *standing_by; /* why snccl sets nothing; NULL if it does */
	struct job_result job;

	/* If the tasks are to check that they can use the chosen ports. */
	const struct inventory *inventory;
	const struct choice *choice;
	unsigned int fatal_trouble;

	/* Where no coordinator has told the launch. */
	struct event launch;
	bool logs;		  /* this node is to log it */
	struct findings notices;  /* for the coordinator to fold with other nodes' and steps' */
	enum step_ports compared; /* by the coordinator, with the job's other steps */
};

/* result.c does no I/O. */
struct result result_make(const struct setup *setup, const struct node *node,
			  const struct outcome *outcome);

/* The policy's values, with a warning that the agent was lost. */
struct result result_fallback(const struct setup *setup, const struct node *node);

/* What rules out detection on this node, before it has looked for a choice. */
struct findings result_troubles(const struct setup *setup, const struct node *node);

/* The node's variables, given a choice or NULL. */
struct variables result_variables(const struct setup *setup, const struct node *node,
				  const struct choice *choice);

/* What it means if a task, inside its container and limits, cannot use the ports. It is judged. */
struct findings task_findings(const struct node *described, struct task_view view);

/* result_file.c. Replaces any earlier result, in one write. */
void result_leave(const struct result *result);

/* Lets the tasks start. */
void result_release(void);

/* attend.c: the agent while its tasks run. */
struct observers observers_start(const struct scene *scene);

/* Returns when the tasks have ended, and the node has said its last words. */
void attend(struct scene scene, struct observers observers, const struct result *result,
	    struct session *session);
