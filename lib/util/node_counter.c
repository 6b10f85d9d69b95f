// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/node_counter.h"

size_t counter_add(struct node_counter *counter, const void *node, const void *key, size_t size)
{
	size_t number = index_of(&counter->index, key, size);
	struct node_count *count = ENTRY(counter->counts, number, (struct node_count){ 0 });

	count->nodes += count->latest != node;
	count->run = count->latest == node ? count->run + 1 : 1;
	count->latest = node;
	return number;
}

size_t counter_add_subnet(struct node_counter *counter, const void *node, struct address address)
{
	address = address_subnet(address);
	return counter_add(counter, node, &address, sizeof(address));
}

size_t nodes_in_subnet(const struct node_counter *counter, struct address address)
{
	struct address subnet = address_subnet(address);
	size_t number = index_find(&counter->index, &subnet, sizeof(subnet));

	return number < counter->counts.n ? counter->counts.at[number].nodes : 0;
}
