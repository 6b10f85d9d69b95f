// SPDX-License-Identifier: GPL-2.0-or-later
#include "decide/prove/blame.h"

static size_t root_of(size_t *parents, size_t end)
{
	while (parents[end] != end)
		end = parents[end] = parents[parents[end]];
	return end;
}

static int larger_first(const void *left, const void *right)
{
	const struct indexes *a = &((const struct group *)left)->ends;
	const struct indexes *b = &((const struct group *)right)->ends;

	return a->n != b->n ? ORDER(b->n, a->n) : ORDER(a->at[0], b->at[0]);
}

static void form_groups(struct blame *blame, size_t ends)
{
	size_t *parents = NEW_N(size_t, ends); /* each leads towards the lowest end of its group */

	for (size_t end = 0; end < ends; end++)
		parents[end] = end;
	EACH(test, blame->tests) {
		if (test->passed != EVIDENCE_YES)
			continue;

		size_t a = root_of(parents, test->end[0]);
		size_t b = root_of(parents, test->end[1]);
		parents[a > b ? a : b] = a > b ? b : a;
	}
	for (size_t end = 0; end < ends; end++) {
		size_t root = root_of(parents, end);

		if (root == end) {
			blame->group_of[root] = blame->groups.n;
			PUSH(blame->groups, (struct group){ 0 });
		}
		PUSH(blame->groups.at[blame->group_of[root]].ends, end);
	}
	SORT(blame->groups, larger_first);
	EACH(group, blame->groups)
		EACH(end, group->ends)
			blame->group_of[*end] = group - blame->groups.at;
}

struct blame blame_study(size_t ends, struct pair_tests tests)
{
	struct blame blame = { .tests = tests, .group_of = NEW_N(size_t, ends) };

	form_groups(&blame, ends);
	for (size_t i = 0; i < tests.n; i++) {
		struct group *a = &blame.groups.at[blame.group_of[tests.at[i].end[0]]];
		struct group *b = &blame.groups.at[blame.group_of[tests.at[i].end[1]]];

		if (tests.at[i].passed == EVIDENCE_NO && a != b) {
			PUSH(a->failures, i);
			PUSH(b->failures, i);
		}
	}
	return blame;
}

size_t blame_proven(const struct blame *blame, struct indexes rivals)
{
	if (!rivals.n)
		return NO_GROUP;

	size_t second = rivals.n > 1 ? blame->groups.at[rivals.at[1]].ends.n : 1;
	return blame->groups.at[rivals.at[0]].ends.n > second ? rivals.at[0] : NO_GROUP;
}

struct indexes blame_failures(const struct blame *blame, size_t group, size_t other)
{
	struct indexes between = { 0 };

	/* A large group may have failed against thousands, so the shorter list is the one to read.
	 */
	bool shorter = blame->groups.at[group].failures.n < blame->groups.at[other].failures.n;
	size_t sought = shorter ? other : group;

	EACH(failure, blame->groups.at[shorter ? group : other].failures) {
		const size_t *end = blame->tests.at[*failure].end;

		if (blame->group_of[end[0]] == sought || blame->group_of[end[1]] == sought)
			PUSH(between, *failure);
	}
	return between;
}

bool blame_apart(const struct blame *blame, size_t group, size_t other)
{
	struct indexes failures = blame_failures(blame, group, other);

	EACH(failure, failures)
		if (!blame->tests.at[*failure].hasty)
			return failures.n >= FAILURES_TO_BLAME;
	return false;
}
