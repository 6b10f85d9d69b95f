// SPDX-License-Identifier: GPL-2.0-or-later
#include "watch/census.h"

#include "util/clock.h"
#include "watch/rank_groups.h"

#include <sys/param.h>

/* The nodes' clocks differ. The message that was quickest to arrive tells best by how much. */
void census_add(struct census *census, const char *node, const struct observation *seen,
		int64_t now)
{
	struct arena *outer = mem_use(NULL);
	size_t number = index_of_text(&census->names, node);

	if (number == census->nodes.n)
		PUSH(census->nodes, (struct node_ranks){ .offset = NEVER });

	struct node_ranks *own = &census->nodes.at[number];
	if (own->room < seen->ranks.n) {
		own->room = MAX(seen->ranks.n, 2 * own->room);
		own->ranks.at = NEW_N(struct rank, own->room);
	}
	mem_use(outer);
	own->offset = MIN(own->offset, now - seen->time);
	own->ranks.n = seen->ranks.n;
	for (size_t i = 0; i < seen->ranks.n; i++) {
		struct rank *rank = &own->ranks.at[i];

		*rank = seen->ranks.at[i];
		rank->node = node;
		rank->ended += rank->ended ? own->offset : 0;
		rank->since = rank->trouble ? rank->since + own->offset : 0;
		rank->resumed += rank->resumed ? own->offset : 0;
	}
}

struct rank_groups census_groups(const struct census *census, bool over)
{
	struct ranks all = { 0 };

	EACH(node, census->nodes)
		EACH(rank, node->ranks)
			if (!over || rank->status != STATUS_RUNNING)
				PUSH(all, *rank);
	return ranks_fold(all);
}
