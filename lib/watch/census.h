// SPDX-License-Identifier: GPL-2.0-or-later
/* The latest news of the ranks of all nodes, on one clock, which counts from 1970. */
#pragma once

#include "model/observation.h"
#include "util/index.h"

struct node_ranks {
	struct ranks ranks;
	size_t room;
	int64_t offset; /* from the node's clock */
};

/* Zeroed, it is empty. It keeps copies, in the process's own arena. */
struct census {
	struct index names; /* numbers the nodes */
	VEC(struct node_ranks) nodes;
};

/* The node's name must last. */
void census_add(struct census *census, const char *node, const struct observation *seen,
		int64_t now);

/* Once the step is over, what a node said of ranks that were running no longer holds. */
struct rank_groups census_groups(const struct census *census, bool over);
