// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns the nodes' host checks into remarks, and compares what should be alike on all. */
#include "tools/check/checkup.h"

static bool say_the_same(const struct host_check *a, const struct host_check *b)
{
	return a->status == b->status && text_equal(a->name, b->name) &&
	       text_equal(a->detail, b->detail);
}

/* All of a node's ports or GPUs of which the same is said. NULL for any but the first of them. */
static const char *subjects_of(struct host_checks checks, const struct host_check *check)
{
	struct strings subjects = { 0 };
	bool all = true;

	EACH(other, checks) {
		if (!say_the_same(other, check))
			all &= !text_equal(other->name, check->name);
		else if (other < check)
			return NULL;
		else
			PUSH(subjects, *other->subject ? other->subject : other->name);
	}
	return all && subjects.n > 2 ? fmt("%s to %s", subjects.at[0], *LAST(subjects)) :
				       strings_join(subjects, ", ");
}

static void remark_on(struct checkup *checkup, const struct participant *member,
		      const struct host_check *check)
{
	static const enum gravity gravities[] = { [HOST_UNKNOWN] = GRAVITY_UNKNOWN,
						  [HOST_WARNING] = GRAVITY_WARNING,
						  [HOST_FAILED] = GRAVITY_PROBLEM };
	const char *subjects = subjects_of(member->hello.checks, check);

	if (subjects)
		REMARK(checkup, check->name, gravities[check->status], one_string(member->name),
		       fmt("%s: %s", subjects, check->detail),
		       *check->remedy ? check->remedy : NULL,
		       .blames = check->status == HOST_FAILED);
}

/* Ports are named differently from node to node, so a node's values are compared as a set. */
static const char *comparable_of(const struct participant *member, const char *name)
{
	struct strings values = { 0 };

	EACH(check, member->hello.checks)
		if (check->comparable && text_equal(check->name, name))
			strings_add_once(&values, *check->comparable ? check->comparable : "none");
	strings_sort(&values);
	return values.n ? strings_join(values, " and ") : NULL;
}

static void compare(struct checkup *checkup, const char *name)
{
	struct strings nodes = { 0 };
	struct strings values = { 0 };
	size_t count;

	EACH(member, checkup->members) {
		const char *value = comparable_of(member, name);

		if (value) {
			PUSH(nodes, member->name);
			PUSH(values, value);
		}
	}

	const char *usual = strings_commonest(values, &count);
	for (size_t i = 0; i < values.n; i++)
		if (!text_equal(values.at[i], usual))
			REMARK(checkup, name, GRAVITY_WARNING, one_string(nodes.at[i]),
			       fmt("%s is %s, where %zu other %s %s", name, values.at[i], count,
				   count == 1 ? "node has" : "nodes have", usual),
			       "make the nodes alike");
}

void checkup_judge_hosts(struct checkup *checkup)
{
	struct strings compared = { 0 };

	EACH(member, checkup->members)
		EACH(check, member->hello.checks) {
			if (check->status != HOST_OK)
				remark_on(checkup, member, check);
			if (check->comparable)
				strings_add_once(&compared, check->name);
		}
	EACH(name, compared)
		compare(checkup, *name);
}
