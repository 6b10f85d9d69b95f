// SPDX-License-Identifier: GPL-2.0-or-later
/* One "snccl check": what its tasks say, what it finds, and how that is printed. */
#pragma once

#include "decide/prove/blame.h"
#include "decide/variables/variables.h"
#include "policy/site.h"
#include "tools/check/host/checks.h"
#include "tools/check/path.h"
#include "tools/check/talk.h"
#include "util/json_value.h"

/* A task's first answer, which it gives unasked. After that, it answers every order. */
struct greeting {
	const char *step_nodes; /* a host list */
	int gpus;
	bool busy; /* another step of the job runs there */
	struct usage usage;
	struct findings checks;
};

#define MOST_RAILS 128

/* The first comes once, and the others in this order for each round. */
enum order_kind {
	ORDER_INTRODUCE,
	ORDER_PAIR,
	ORDER_JOIN,
	ORDER_REACH,
	ORDER_LATENCY,
	ORDER_BANDWIDTH,
	ORDER_KINDS,
};

/* Ports are numbered node * rails + rail. */
struct order {
	int round; /* the roster's */
	enum order_kind kind;
	int rails;
	struct strings contacts; /* introduce: by port; "" if it cannot be used */
	VEC(int) hops;		 /* pair: by port, how far away its peer's number is; 0 for none */
	VEC(uint64_t) tickets;	 /* join: by port */
	int rail;		 /* latency and bandwidth */
};

struct reply {
	int round;
	VEC(struct result) results; /* one for each of the node's endpoints */
};

void code_greeting(struct codec *codec, struct greeting *hello);
void code_order(struct codec *codec, struct order *order);
void code_reply(struct codec *codec, struct reply *reply);

/* One test of two nodes in one layer: a rail, or all crossings between rails, which come last. */
struct node_pair {
	size_t layer;
	size_t node[2];
	size_t rail[2]; /* of the two ports that failed */
	bool retest;
	struct result result;
};

/* Traffic in both directions between two ports, as part of a test of two nodes. */
struct port_pair {
	struct node_pair *pair;
	size_t port[2];
	size_t rail[2];
	struct result result;
};

struct port_pairs {
	VEC(struct port_pair);
};

/* A node of the check. */
struct check_peer {
	const char *name;
	struct greeting hello; /* without endpoints if it never came */
	const char *lost;      /* why it left the check, or NULL */
	bool takes_part;       /* it has the ports that most nodes have, and is still there */
};

/* Of nccl-tests. */
struct bus_speed {
	long bytes; /* of the message that did best; 0 if it was not run */
	int ranks;
	double gigabytes; /* a second */
};

struct check_result {
	VEC(struct check_peer) peers; /* sorted by name */
	struct usage usual;	      /* the first of those that most nodes have */
	VEC(struct endpoint) rails;   /* what most nodes have on each */
	bool *usable;		      /* by port; may turn false at any time */
	VEC(struct node_pair *) node_pairs;
	struct port_pairs waiting;
	bool crossing;	      /* the rails themselves are done */
	int passes;	      /* over the rails, or since then over the crossings */
	struct study *layers; /* as judged; NULL if no traffic was sent */
	int rounds;
	struct bus_speed bus;
	struct findings blamed;	  /* errors that leaving their node out avoids */
	struct findings findings; /* all others */
};

static inline struct findings *check_list(struct check_result *result, bool blames)
{
	return blames ? &result->blamed : &result->findings;
}

static inline struct strings one_string(const char *text)
{
	struct strings list = { 0 };

	PUSH(list, text);
	return list;
}

/* From the greetings: finds the usual usage, and the rails of the nodes that share it. */
void check_prepare(struct check_result *result);

/* NULL if the node has no port on that rail, as on a mesh without a switch. */
const struct endpoint *check_endpoint(const struct check_result *result, size_t node, size_t rail);

/* Pairs that share no port. Empty when all is known, after a number of rounds that is bounded. */
struct port_pairs check_next_round(struct check_result *check);

/* Takes the round back with its results. A pair left pending counts for nothing. */
void check_record(struct port_pairs round);

/* Folds one end's result into the pair's: the worse outcome and the worse figures. */
void result_merge(struct result *both, struct result end);

/* One node in one layer. */
struct cell {
	VEC(const struct node_pair *) node_pairs;
	double gbps; /* its best figures; 0 if it has none */
	double micros;
	bool member;
	bool busy; /* it has a test in the pass that is being planned */

	/* The verdict, once the rounds are over. */
	bool undecided;	    /* there is no telling whose fault its status is */
	bool late;	    /* far above the usual round trip, which is shown but is no fault */
	const char *status; /* NULL if it is untested */
	const struct node_pair *failure; /* NULL if it passed, or is only slow */
};

/* What the tests so far say about a layer. Planning, blame and the table all start from it. */
struct study {
	size_t number;
	struct indexes rails;	/* its own, or the working ones that must reach each other */
	struct indexes members; /* the nodes that take part */
	struct cell *cells;	/* by node */
	struct blame blame; /* its ends are all nodes, so one that is no member is a group too */
	VEC(const struct node_pair *) node_pairs; /* one for each of the blame's tests */
	double usual_gbps;			  /* what a node is held against */
	double slow_gbps;			  /* a node below this is slow */
	bool slow;				  /* as a whole, beside the other rails */
};

/* One for each rail, and one for the crossings. */
struct study *layers_study(const struct check_result *check);

/* Whether any test passed. */
bool layer_works(const struct study *layer);

/* Passed retests with partners that are not slow. A crowded ring is no proof of slowness. */
size_t layer_fair_runs(const struct study *layer, size_t node);

/* Those of some nodes, each from the lowest up. */
struct figures {
	VEC(double) gbps, micros;
};

struct figures layer_figures(const struct study *layer, struct indexes nodes);

static inline size_t pair_partner(const struct node_pair *pair, size_t node)
{
	return pair->node[pair->node[0] == node];
}

static inline bool pair_passed(const struct node_pair *pair)
{
	return pair->result.outcome == OUTCOME_PASSED;
}

/* These add findings: from those of the launch, the host checks, and the finished rounds. */
void check_judge_launch(struct check_result *result, struct findings launch);
void check_judge_hosts(struct check_result *result);
void check_judge_traffic(struct check_result *result);

/* Keeps one finding for all of a node's ports or GPUs of which the same is said. */
void fold_devices(struct findings *folded, struct finding finding);

/* A figure with about three digits. */
const char *figure(double value);

/* Runs a check on the nodes of a job. False if no task started, and the plugin did not say why. */
bool preflight_run(const struct srun *srun, struct check_result *result, const char **error);

/* The part that srun starts on each node. */
bool preflight_serve(const char **error);

/* Runs all_reduce_perf on the nodes that have passed. It gives the bus speed, or says why not. */
void nccl_tests_run(const struct srun *srun, const char *path, struct check_result *result);

/* Reads that program's output. It must have run as one job of this many ranks. */
bool nccl_tests_parse(struct strings lines, int ranks, struct bus_speed *bus, const char **error);

/* Findings that differ only in their node. */
struct finding_group {
	struct finding first; /* its fact has its effect, and its remedy may be its code's */
	struct strings nodes;
	bool blames; /* leaving these nodes out avoids it */
};

struct check_summary {
	VEC(struct finding_group) groups; /* the gravest first */
	size_t problems;
	size_t warnings;
	bool complete; /* no node, port or network that a job would use was left out */
	struct strings excluded;
};

struct check_summary check_summarize(const struct check_result *result);

/* Those of one severity, each after the word, and at most a few of each code. */
void check_print_groups(const struct check_summary *summary, enum severity severity,
			const char *word, FILE *out);
json_t *check_remarks_json(const struct check_result *result);

/* For people. It fits one screen however many nodes there are. */
void check_print(const struct check_result *result, FILE *out);

/* With nothing folded away. The caller takes it over. */
json_t *check_json(const struct check_result *result);

/* "ok", "slow", "dead", "mtu", "stalls", "unusable" or "untested". */
const char *grid_status(const struct check_result *result, size_t node, size_t layer);

/* The sum of the line rates of the rails that carry data; 0 if one is unknown. */
double check_line_gbps(const struct check_result *result);

/*
 * A check of this node alone. With no peer to compare with, its policy says which ports are rails.
 * The caller sets the query's inventory and for_all_jobs, and what it knows of the past.
 */
struct local {
	struct host_query query;
	struct strings known_rails; /* ports that have been rails before: "mlx5_0:1" */
	struct strings spare;	    /* those that are down, and may never have been cabled */
	struct findings findings;
};

/* A site whose default is "none" still has rails, so it is checked as under "auto". */
bool local_policy(const struct site *site, struct policy_query query, struct policy *policy,
		  const char **error);

/*
 * Adds the node's rails under one policy, and the demands of it that they do not meet. The
 * environment is that of a job. Returns the findings that such a job would get.
 */
struct findings local_add_rails(struct local *local, const struct policy *policy,
				const char *const *environment);

/* Runs the host checks on those rails, and makes the node the result's only peer. */
void local_judge(struct local *local, struct check_result *result);

/* All of that, for a job with this process's environment. */
void local_check(const char *name, const struct policy *policy, struct check_result *result);
