// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/node_counter.h"

size_t counter_add(struct node_counter *counter, const void *node, const void *key, size_t size)
{
	size_t number = index_of(&counter->index, key, size);

	if (number == counter->counts.n)
		PUSH(counter->counts, (struct node_count){ 0 });

	struct node_count *count = &counter->counts.at[number];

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

size_t counter_add_host(struct node_counter *counter, const void *node, struct address address)
{
	address.prefix = 0;
	return counter_add(counter, node, &address, sizeof(address));
}

static size_t nodes_with(const struct node_counter *counter, struct address key)
{
	size_t number = index_find(&counter->index, &key, sizeof(key));

	return number < counter->counts.n ? counter->counts.at[number].nodes : 0;
}

size_t nodes_in_subnet(const struct node_counter *counter, struct address address)
{
	return nodes_with(counter, address_subnet(address));
}

size_t nodes_with_host(const struct node_counter *counter, struct address address)
{
	address.prefix = 0;
	return nodes_with(counter, address);
}
