// SPDX-License-Identifier: GPL-2.0-or-later
/* One node's way from its policy and the agreement's choice to its variables. */
#pragma once

#include "decide/offer.h"
#include "env/usage.h"
#include "model/choice.h"
#include "model/review.h"

/* Below this, registering NCCL's buffers with the card fails. */
#define MEMLOCK_NEEDED ((int64_t)1 << 30)

struct node {
	const char *name;
	const struct policy *policy;
	struct settings user_settings;	   /* the user's environment, and the nccl.conf files */
	struct facts facts;		   /* those about the step; detection adds the rest */
	const struct inventory *inventory; /* NULL where nothing is detected */
	bool alone;			   /* in its job, so nothing will cross the network */
	bool one_node_step;		   /* in its step, which is not a job's script */
	int graph_gpus;			   /* that NCCL_GRAPH_FILE is for; 0 if unknown */
	int64_t memlock;		   /* what its tasks will have, as far as is known */
};

/* The variables that outrank detection. */
struct overrides node_overrides(const struct node *node);

/* With no choice, these are the policy values only. */
struct variables node_variables(const struct node *node, const struct choice *choice);

/* Only these variables, without detection, which is far less work than settling them all. */
struct variables node_variables_named(const struct node *node, struct strings names);

#define NODE_VARIABLES(node, ...)                                                 \
	node_variables_named((node),                                              \
			     (struct strings){ { (const char *[]){ __VA_ARGS__ }, \
						 COUNT(((const char *[]){ __VA_ARGS__ })) } })

/* One variable's value without detection; NULL if it is unset or empty. */
static inline const char *node_value(const struct node *node, const char *name)
{
	return variable_value(NODE_VARIABLES(node, name), name);
}

/* What detection claims, and the facts that it knows. */
struct settings detected_settings(const struct node *node, const struct choice *choice,
				  struct facts *facts);

/* Judges the final variables against the hardware and the choice, which may be NULL. */
struct review node_review(const struct node *node, const struct choice *choice,
			  struct variables variables);

void review_filters(const struct node *node, const struct choice *choice,
		    struct variables variables, const struct nccl_usage *usage,
		    struct findings *findings);
void review_rails(const struct node *node, const struct choice *choice, struct variables variables,
		  struct findings *findings);
void review_graph(const struct node *node, struct variables variables, struct findings *findings);
void review_comm_id(const struct node *node, struct variables variables,
		    const struct nccl_usage *usage, struct findings *findings);
void review_pkeys(const struct node *node, struct variables variables,
		  const struct nccl_usage *usage, struct findings *findings);

/* The partitions of the used ports, to compare between nodes. NULL unless all can carry traffic. */
const char *pkeys_in_use(const struct nccl_usage *usage);

struct finding memlock_finding(const char *node, int64_t limit);
