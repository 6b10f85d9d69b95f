// SPDX-License-Identifier: GPL-2.0-or-later
/* Counts, for each key, how many different nodes hold it. */
#pragma once

#include "util/address.h"
#include "util/index.h"

struct node_count {
	size_t nodes;
	size_t run;	    /* how often the latest node has added it */
	const void *latest; /* node */
};

/* Zeroed, it is empty. Add all of one node's keys before the next node's. */
struct node_counter {
	struct index index;
	VEC(struct node_count) counts;
};

/* Returns the key's number. Any pointer that is the node's own identifies it. */
size_t counter_add(struct node_counter *counter, const void *node, const void *key, size_t size);
size_t counter_add_subnet(struct node_counter *counter, const void *node, struct address address);

/* How many nodes hold an address in its subnet. */
size_t nodes_in_subnet(const struct node_counter *counter, struct address address);
