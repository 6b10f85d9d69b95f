// SPDX-License-Identifier: GPL-2.0-or-later
#include "decide/prove/port_tests.h"

static int by_number(const void *a, const void *b)
{
	return ORDER(*(const size_t *)a, *(const size_t *)b);
}

/*
 * The group with the most ports on the rail is proven, and among equals, the one that reaches more
 * of the other rails. If several ports outside it reach more than it does, either side may be the
 * one that is cabled wrongly.
 */
static size_t proven_on(const struct blame *blame, const struct tested_rail *rail,
			const size_t *counts)
{
	struct indexes commonest = { 0 };
	size_t most = 0;

	EACH(group, rail->rivals)
		most = MAX(most, counts[*group]);
	EACH(group, rail->rivals)
		if (counts[*group] == most)
			PUSH(commonest, *group);

	size_t proven = blame_proven(blame, commonest);
	if (proven == NO_GROUP)
		return NO_GROUP;

	size_t largest = rail->rivals.at[0];
	return counts[largest] > 1 &&
			       blame->groups.at[largest].ends.n > blame->groups.at[proven].ends.n ?
		       NO_GROUP :
		       proven;
}

void port_groups_study(struct handshake *handshake)
{
	const struct blame *blame = &handshake->blame;

	handshake->blame = blame_study(handshake->ports.n, handshake->tests);
	size_t *counts = NEW_N(size_t, blame->groups.n);
	EACH(rail, handshake->rails) {
		*rail = (struct tested_rail){ .all = rail->all };
		EACH(port, rail->all) {
			if (handshake->ports.at[*port].untestable &&
			    !port_has_passed(handshake, *port))
				continue;
			PUSH(rail->ports, *port);
			if (!counts[blame->group_of[*port]]++)
				PUSH(rail->rivals, blame->group_of[*port]);
		}
		SORT(rail->rivals, by_number);
		rail->proven = proven_on(blame, rail, counts);
		EACH(group, rail->rivals)
			counts[*group] = 0;
	}
}
