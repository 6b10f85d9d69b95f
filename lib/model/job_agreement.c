// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/job_agreement.h"

#include "util/hostlist.h"

const struct node_group *job_agreement_group(const struct job_agreement *agreement,
					     const char *node)
{
	struct strings nodes = { 0 }; /* of all groups, so that one limit holds for them together */
	const char *error;

	EACH(group, agreement->groups) {
		size_t next = nodes.n;

		if (!hostlist_expand(group->nodes, &nodes, &error))
			break;
		for (; next < nodes.n; next++)
			if (text_equal(nodes.at[next], node))
				return group;
	}
	return NULL;
}
