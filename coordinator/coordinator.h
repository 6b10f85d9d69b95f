// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The coordinator: one process for each step of several nodes, started by srun. It leads the
 * agreement, and then gathers what the nodes have to say until the step ends.
 */
#pragma once

#include <sys/queue.h>

#include "decide/agreement.h"
#include "output/tell.h"
#include "proto/handover.h"
#include "proto/hello.h"
#include "proto/link.h"
#include "proto/packet.h"
#include "proto/roster.h"
#include "util/clock.h"
#include "watch/story.h"

struct connection {
	struct link link;
	struct peer *peer; /* NULL until it has greeted */
	bool authenticated;
	bool blocked; /* its socket is full */
	TAILQ_ENTRY(connection) queue;
};

TAILQ_HEAD(connections, connection);

struct server {
	const char *token;
	void *owner;
	/* The line is NULL if the peer has left, which is not said after server_drop(). */
	void (*heard)(void *owner, struct connection *connection, char *line);

	int poller;
	int listener;
	struct connections unauthenticated; /* oldest first */
	struct connections dropped;
	int script; /* the connection to the agent of the script that started srun */
	enum script_end script_end;
	bool step_over;
};

/* A node of the step. */
struct peer {
	const char *name;
	struct connection *connection; /* NULL unless its agent is connected */
	bool greeted;
	bool other_version;
	enum node_mode mode;
	bool reports; /* it has promised a traffic report */
	bool ended;
	const char *interface; /* by which it reaches srun; NULL unless it watches its links */
	bool unreachable;      /* the user has been told so */
	bool reported;
};

enum phase {
	PHASE_OFFERS,
	PHASE_ANSWERS,
	PHASE_REVIEWS,
	PHASE_OVER, /* with or without an agreement */
};

/* What is needed only until the tasks start. */
struct launch {
	int64_t started;
	int64_t deadline;
	int64_t stop_at; /* once the agreement is known to be lost */
	struct findings troubles;
	struct strings cancelled; /* the nodes whose tasks were ended as they waited */
	struct strings without_policy_file;
	struct step_options options; /* of all nodes together */
	struct offers offers;
	struct reviews reviews; /* one for each peer; its node is NULL until it has come */
	struct agreement *agreement;
	struct decision decision;
};

/* What the plugin in srun knows. */
struct srun_options {
	bool strict;
	bool report; /* --nccl-report was given */
	bool has_policy_file;
	const char *script; /* "JOB/NODE" if srun runs on a node of a job; else NULL */
	bool launcher; /* the tasks are a launcher's daemons, and it may start ranks on that node */
	const char *on_fault; /* the value of --nccl-on-fault, or NULL */
	bool in_script;	      /* the script of a job on several nodes has started srun */
	bool restarted;	      /* this is not the job's first run */
};

struct coordinator {
	struct server server;
	struct srun_options srun;

	/* It learns the step's nodes from the first greeting. */
	struct roster roster;
	VEC(struct peer) peers;
	size_t greeted;
	size_t connected;
	size_t modes[NODE_MODES];

	/* The arena holds the launch. After that it is freed at every turn of the loop. */
	struct arena arena;
	enum phase phase;
	struct launch launch;
	bool refused;

	struct story story;
	bool crashed; /* some task failed by itself */
	bool move_tried;
	int64_t look_due;   /* for unreachable nodes */
	int64_t last_heard; /* from any node */
};

/* coordinator.c. Returns when there is nothing more to hear or to tell. */
bool coordinator_run(const char *token, struct srun_options srun);

/* The rest is in order: each file calls only those below it. */

/* hearing.c. The first is the server's callback. */
void peer_heard(void *owner, struct connection *connection, char *line);
void peer_dismiss(struct coordinator *coordinator, struct peer *peer);

/* launch.c */
void launch_open(struct coordinator *coordinator);
void launch_greet(struct coordinator *coordinator, struct peer *peer, const struct hello *hello);
bool launch_take(struct coordinator *coordinator, struct peer *peer, const struct packet *packet);
void launch_lose(struct coordinator *coordinator, struct peer *peer);
void launch_advance(struct coordinator *coordinator);

/* verdict.c. The last two end the launch. */
bool peer_takes_part(const struct peer *peer);
bool peer_awaits_verdict(const struct coordinator *coordinator, const struct peer *peer);
void verdict_go(struct coordinator *coordinator);
void verdict_stop(struct coordinator *coordinator, struct findings findings);

/* running.c: what the agents say while their tasks run */
void running_name(struct coordinator *coordinator, const struct peer *peer,
		  const struct packet *packet);
void running_take(struct coordinator *coordinator, struct peer *peer, const struct packet *packet);
void running_tell(struct coordinator *coordinator);
bool report_is_due(const struct coordinator *coordinator); /* for --nccl-report */
void running_finish(struct coordinator *coordinator);

/* move.c. A launch with suspects is to be moved, and its tasks must not start if that is true. */
void move_recall(const struct coordinator *coordinator, const struct step_options *options,
		 struct findings *findings);
struct strings move_suspects(const struct coordinator *coordinator, const struct event *launch);
bool move_at_launch(const struct coordinator *coordinator, const struct event *launch,
		    struct strings nodes);
void move_after_step(struct coordinator *coordinator);
void move_after_script(struct coordinator *coordinator);

/* share.c. The node that is to get the job's agreement, or NULL if the step does not make one. */
const char *share_reporter(struct reviews reviews);

/* What the job's agreement has to add to the findings. It notes the roles in the reviews. */
struct findings share_findings(struct reviews reviews, struct step_roles roles);

/*
 * The findings, without those that the job has been told already: by its agreement, or by an
 * earlier step of the script, which is named as in handover.h and may be NULL.
 */
struct findings share_untold(struct reviews reviews, struct findings judged, const char *script);

/*
 * The job's agreement, for the node that reports it. NULL in any other step, and where the nodes
 * neither agreed nor refused. Without an agreement, choices is NULL.
 */
const char *share_agreement_text(struct reviews reviews, const struct choice *choices,
				 struct findings judged);

/* unreachable.c */
void unreachable_begin(struct coordinator *coordinator, const struct peer *peer);
struct findings unreachable_look(struct coordinator *coordinator);

/* server.c. The caller has filled in the token, the owner, its callback and the listener. */
bool server_open(struct server *server);

/* If that script runs on this node, its end will count as the step's. See handover.h. */
void server_end_with_script(struct server *server, const char *script, bool launcher);

/* Serves whatever happens next, or returns at the deadline. False if nothing happened. */
bool server_serve(struct server *server, int64_t deadline);

void server_send(struct server *server, struct connection *connection, const char *line);
void peer_send(struct coordinator *coordinator, struct peer *peer, struct packet packet);
void server_drop(struct server *server, struct connection *connection);

/* Frees the port, which srun may need. Authenticated connections stay. */
void server_stop_listening(struct server *server);
