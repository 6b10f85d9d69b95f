// SPDX-License-Identifier: GPL-2.0-or-later
/* One node's way from its policy and the agreement's choice to its variables. */
#pragma once

#include "decide/offer.h"
#include "model/review.h"

/* The variables that outrank detection. */
struct overrides node_overrides(const struct node *node);

/* With no choice, these are the policy values only. */
struct variables node_variables(const struct node *node, const struct choice *choice);

/* Judges the final variables against the hardware and the choice, which may be NULL. */
struct review node_review(const struct node *node, const struct choice *choice,
			  struct variables variables);

struct finding memlock_finding(const char *node, int64_t limit);

/* What the parts of a review judge, and where their findings go. */
struct subject {
	const struct node *node;
	const struct choice *choice; /* may be NULL */
	struct variables variables;
	struct findings *findings;
	struct nccl_usage usage; /* empty without an inventory */
};

void review_filters(const struct subject *subject);

/* Returns the partitions in use, to compare between nodes. NULL unless all can carry traffic. */
const char *review_rails(const struct subject *subject);

/* The variable may be NULL. */
static inline bool is_users(const struct variable *variable)
{
	return variable && variable->winner && layer_is_user(variable->winner->layer);
}

/* "NAME=VALUE from SOURCE" */
static inline const char *cited(const struct subject *subject, const char *name)
{
	const struct variable *variable = variable_named(subject->variables, name);

	return fmt("%s=%s from %s", name, variable->value, variable->winner->source);
}
