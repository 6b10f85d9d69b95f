// SPDX-License-Identifier: GPL-2.0-or-later
/* Folds any number of ranks into a few groups, puts those into words, and judges them. */
#pragma once

#include "model/finding.h"
#include "model/rank.h"

/* Reorders the ranks. Past MOST_RANK_GROUPS, those that ended last are left out. */
struct rank_groups ranks_fold(struct ranks ranks);

/* A copy of the groups for which the condition holds. */
#define GROUPS_WHERE(group, groups, condition)          \
	({                                              \
		struct rank_groups those_ = { 0 };      \
		EACH(group, groups)                     \
			if (condition)                  \
				PUSH(those_, *(group)); \
		those_;                                 \
	})

int groups_count(struct rank_groups groups);
int groups_by_first_end(const void *left, const void *right);

/* Whether any is held up, or is known to have ended badly. */
bool groups_show_trouble(struct rank_groups groups);

/* Whether other ranks of the same program may run in other steps, as under mpirun and Ray. */
bool groups_are_part(struct rank_groups groups);

/* "exited with 3", "was killed by signal 9 (Killed)", "are stopped" */
const char *rank_fate(const struct rank *rank, bool several);

/*
 * culprit.c. The time is on the groups' clock, and the codes are those of the step's other
 * findings. A mere note is for a user who asks.
 */
struct findings culprit_find(struct rank_groups groups, int64_t now, struct finding_set codes);

/* Whether such a finding means that ranks lost their way to each other. */
bool cuts_ranks_off(enum finding_code code);
