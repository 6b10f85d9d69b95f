// SPDX-License-Identifier: GPL-2.0-or-later
/* The rules that apply to a step, each at its layer, and what they come to. */
#pragma once

#include "policy/section.h"

struct claim {
	const struct rule *rule;
	const struct section *section;
	enum layer layer;
	bool named; /* it is here because the user named a profile */
};

/* Within one layer, the later claim wins. */
struct claims {
	VEC(struct claim);
};

/* Adds a section's rules at that layer, and its pins at theirs. */
void claims_add(struct claims *claims, const struct section *section, enum layer layer);

/* NULL if nothing claims the key. */
const struct claim *claims_winner(struct claims claims, enum key key);

struct strings claims_items(struct claims claims, enum key key);

/* Fills in the keys that steer the choice, and the variables. */
void claims_settle(struct claims claims, struct policy *policy);
