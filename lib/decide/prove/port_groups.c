// SPDX-License-Identifier: GPL-2.0-or-later
#include "decide/prove/port_tests.h"

static bool takes_part(const struct port_tests *record, const struct blame *blame, size_t port)
{
	return !record->ports.at[port].untestable || group_has_passed(blame, blame->group_of[port]);
}

/*
 * The group with the most ports on the rail is proven, and among equals, the one that reaches more
 * of the other rails. If several ports outside it reach more than it does, either side may be the
 * one that is cabled wrongly.
 */
static size_t proven_on(const struct blame *blame, const struct rail_groups *rail, size_t *counts)
{
	struct indexes commonest = { 0 };
	size_t most = 0;

	EACH(group, rail->rivals)
		counts[*group] = 0;
	EACH(port, rail->ports)
		if (++counts[blame->group_of[*port]] > most)
			most++;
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

struct port_groups port_groups_study(const struct port_tests *record)
{
	struct port_groups study = { blame_study(record->ports.n, record->tests),
				     NEW_N(struct rail_groups, record->rails.n) };
	const struct blame *blame = &study.blame;
	size_t *counts = NEW_N(size_t, blame->groups.n);

	for (size_t group = 0; group < blame->groups.n; group++)
		EACH(port, blame->groups.at[group].ends) {
			struct indexes *rivals =
				&study.rails[record->ports.at[*port].tested->rail].rivals;

			if (takes_part(record, blame, *port) &&
			    (!rivals->n || *LAST(*rivals) != group))
				PUSH(*rivals, group);
		}
	for (size_t rail = 0; rail < record->rails.n; rail++) {
		EACH(port, record->rails.at[rail])
			if (takes_part(record, blame, *port))
				PUSH(study.rails[rail].ports, *port);
		study.rails[rail].proven = proven_on(blame, &study.rails[rail], counts);
	}
	return study;
}
