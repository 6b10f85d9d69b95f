// SPDX-License-Identifier: GPL-2.0-or-later
/* One node's way from its policy and the agreement's choice to its variables. */
#pragma once

#include "decide/offer.h"
#include "model/choice.h"
#include "model/review.h"
#include "nccl/node.h"
#include "nccl/usage.h"

/* The variables that outrank detection. */
struct overrides node_overrides(const struct node *node);

/* With no choice, these are the policy values only. */
struct variables node_variables(const struct node *node, const struct choice *choice);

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
void review_master(const struct node *node, const struct choice *choice, struct variables variables,
		   struct findings *findings);
void review_fabric(const struct node *node, struct variables variables, struct findings *findings);
void review_pkeys(const struct node *node, struct variables variables,
		  const struct nccl_usage *usage, struct findings *findings);

/* The partitions of the used ports, to compare between nodes. NULL unless all can carry traffic. */
const char *pkeys_in_use(const struct nccl_usage *usage);

struct finding memlock_finding(const char *node, int64_t limit);
