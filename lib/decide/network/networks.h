// SPDX-License-Identifier: GPL-2.0-or-later
/* Choosing the IP interface: candidate networks, what the trials showed, and their rank. */
#pragma once

#include "model/choice.h"
#include "model/offer.h"
#include "model/question.h"
#include "util/node_counter.h"

struct member {
	const struct offered_interface *interface; /* NULL if the node is not on the network */
	struct trial_result result;
};

struct network {
	const char *label;	/* "10.0.0.0/24", "the interfaces named eth0" */
	struct address subnet;	/* family 0 for a routed network */
	struct member *members; /* one for each node, in the step's order */
	size_t absent;		/* nodes that are not on it, or have no carrier there */

	/* Over its members. */
	int family;
	int preference;
	int speed;
	bool hardware;
	bool slurm;
	bool ipoib; /* it joins all nodes by interfaces named ib*, which NCCL would take unasked */
	bool guessed;  /* only the order of their speeds matches its interfaces up */
	bool further;  /* on some node, so it is never chosen, but tried if NCCL will use it */
	bool has_ipv4; /* on some node */
	struct network *twin; /* of an IPv6 network: the IPv4 one on its interfaces, or NULL */
	uint64_t bit;	      /* its own in a set of networks */
	uint64_t overlaps;    /* those that have one of its interfaces, itself too */

	bool asked;
	bool asking;	 /* in the present round */
	size_t unproven; /* nodes with an attempt that has not succeeded, yet or at all */
	bool failed;
	bool wrong_exit;
	bool small_only; /* it connects, but loses full-size segments */
};

struct networks {
	struct offers offers;
	struct node_counter hosts; /* how many nodes hold each address */
	VEC(struct network) all;
	int slurm_speed;
	bool over_rdma;		      /* so the interface carries only the bootstrap */
	bool over_tcp;		      /* so NCCL uses every interface that a given list admits */
	VEC(struct network *) chosen; /* best first */
	uint64_t taken;		      /* the set of those that overlap a chosen one */
};

/* match.c */
void networks_open(struct networks *networks, struct offers offers);

/* rank.c */
size_t networks_peer(const struct networks *networks, size_t node, enum trial_peer peer);
void networks_serve(struct networks *networks, enum transport transport);
bool networks_ask(struct networks *networks, bool all);
void networks_question(const struct networks *networks, size_t node, struct question *question);
void networks_take(struct networks *networks, size_t node, const struct trial_result *result);
bool networks_choose(struct networks *networks);
int networks_compare(const struct networks *networks, const struct network *a,
		     const struct network *b);
bool network_needs_family(const struct network *network);
void networks_give(const struct networks *networks, struct choice *choices);

/* report.c */
struct addresses networks_unreachable(const struct networks *networks);
void networks_report(const struct networks *networks, struct findings *findings);
