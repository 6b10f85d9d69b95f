// SPDX-License-Identifier: GPL-2.0-or-later
#include "watch/rank_groups.h"

#include <signal.h>
#include <sys/param.h>

#include "util/hostlist.h"

#define LONGEST_LIST 120

/* Ranks that ended alike, but at different times, make at most so many groups. */
#define WAVES 4

static int compare_fates(const struct rank *a, const struct rank *b)
{
	int order = a->role != b->role ? ORDER(a->role, b->role) : ORDER(a->trouble, b->trouble);

	if (!order)
		order = ORDER(a->status, b->status);
	if (!order && a->trouble == RANK_GPU_LOST)
		order = strcmp(a->node, b->node) ?: strcmp(a->detail, b->detail);
	return order ? order : ORDER(a->number < 0, b->number < 0);
}

static int by_fate_and_end(const void *left, const void *right)
{
	const struct rank *a = left;
	const struct rank *b = right;

	return compare_fates(a, b) ?: ORDER(a->ended, b->ended);
}

int groups_by_first_end(const void *left, const void *right)
{
	return ORDER(((const struct rank_group *)left)->first.ended,
		     ((const struct rank_group *)right)->first.ended);
}

/* "0-3,7", which is how a host list has them. NULL if that would be long. */
static const char *numbers_of(struct ranks ranks)
{
	struct strings names = { 0 };

	EACH(rank, ranks)
		PUSH(names, fmt("r%d", rank->number));

	const char *numbers = text_split(hostlist_fold(names), "r[]").at[0];
	return strlen(numbers) > LONGEST_LIST ? NULL : numbers;
}

static struct rank_group group_of(struct ranks ranks)
{
	struct rank_group group = { *ranks.at, LAST(ranks)->ended, .count = (int)ranks.n };
	struct strings nodes = { 0 };

	EACH(rank, ranks) {
		group.first.since = MAX(group.first.since, rank->since);
		group.first.resumed = MAX(group.first.resumed, rank->resumed);
		if (!nodes.n || rank->node != *LAST(nodes))
			PUSH(nodes, rank->node);
	}
	group.numbers = group.first.number < 0 ? NULL : numbers_of(ranks);
	group.nodes = hostlist_fold(nodes);
	group.one_node = nodes.n == 1;
	if (strlen(group.nodes) > LONGEST_LIST && !group.one_node)
		group.nodes = NULL;
	return group;
}

struct rank_groups ranks_fold(struct ranks ranks)
{
	struct rank_groups groups = { 0 };

	SORT(ranks, by_fate_and_end);
	for (size_t start = 0, end = 0, wave = 0; start < ranks.n; start = end) {
		const struct rank *first = &ranks.at[start];

		wave = start && !compare_fates(first - 1, first) ? wave + 1 : 1;
		while (end < ranks.n && !compare_fates(first, &ranks.at[end]) &&
		       (wave == WAVES || ranks.at[end].ended - first->ended <= RANK_TIE_MS))
			end++;
		PUSH(groups, group_of((struct ranks){ { &ranks.at[start], end - start } }));
	}
	SORT(groups, groups_by_first_end);
	groups.n = MIN(groups.n, MOST_RANK_GROUPS);
	return groups;
}

int groups_count(struct rank_groups groups)
{
	int64_t count = 0;

	EACH(group, groups)
		count += group->count;
	return (int)MIN(count, 1 << 28);
}

bool groups_show_trouble(struct rank_groups groups)
{
	return GROUPS_WHERE(group, groups, group->first.trouble || group->first.status > 0).n;
}

bool groups_are_part(struct rank_groups groups)
{
	struct rank_groups ranks = GROUPS_WHERE(group, groups, group->first.role == PROCESS_RANK);
	int count = groups_count(ranks);

	return GROUPS_WHERE(group, ranks, group->first.number < 0 || group->first.world > count).n;
}

const char *rank_fate(const struct rank *rank, bool several)
{
	const char *past = several ? "were" : "was";
	const char *be = rank->status != STATUS_RUNNING ? past : several ? "are" : "is";
	int signal = rank->status - SIGNALLED(0);

	if (rank->trouble == RANK_GPU_LOST)
		return fmt("lost the GPU %s, which fell off the bus", rank->detail);
	if (rank->trouble == RANK_OOM_KILLED)
		return fmt("%s killed by the OOM killer, out of memory", past);
	if (rank->trouble == RANK_STOPPED)
		return fmt("%s stopped", be);
	if (rank->trouble == RANK_BLOCKED)
		return fmt("%s waiting in the kernel for a disk or a driver (state D%s%s)", be,
			   *rank->detail ? ", in " : "", rank->detail);
	if (rank->status < 0)
		return rank->status == STATUS_UNSEEN ? "ended" : fmt("%s still running", be);
	if (signal == SIGABRT)
		return "aborted";
	if (signal > 0 && signal <= SIGSYS)
		return fmt("%s killed by signal %d (%s)", past, signal, strsignal(signal));
	return fmt("exited with %d", rank->status);
}
