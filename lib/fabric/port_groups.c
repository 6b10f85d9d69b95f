// SPDX-License-Identifier: GPL-2.0-or-later
#include "fabric/port_tests.h"

struct port_groups port_groups_study(const struct port_tests *record)
{
	struct port_groups study = { blame_study(record->ports.n, record->tests),
				     NEW_N(struct rail_groups, record->rails.n) };
	const struct blame *blame = &study.blame;

	for (size_t port = 0; port < record->ports.n; port++)
		if (!record->ports.at[port].untestable ||
		    group_has_passed(blame, blame->group_of[port]))
			PUSH(study.rails[record->ports.at[port].tested->rail].ports, port);
	for (size_t group = 0; group < blame->groups.n; group++)
		EACH(end, blame->groups.at[group].ends) {
			const struct test_port *port = &record->ports.at[*end];
			struct indexes *rivals = &study.rails[port->tested->rail].rivals;

			if ((!port->untestable || group_has_passed(blame, group)) &&
			    (!rivals->n || *LAST(*rivals) != group))
				PUSH(*rivals, group);
		}
	for (size_t rail = 0; rail < record->rails.n; rail++)
		study.rails[rail].proven = blame_proven(blame, study.rails[rail].rivals);
	return study;
}
