// SPDX-License-Identifier: GPL-2.0-or-later
#include "nccl/filter.h"

struct filter filter_parse(const char *text, size_t max_items)
{
	struct filter filter = { .negated = *text == '^' };

	text += filter.negated;
	filter.exact = *text == '=';
	text += filter.exact;
	for (char *rest = text_copy(text); rest;) {
		char *port = strsep(&rest, ",");
		const char *name = strsep(&port, ":");
		bool numbered = port && *port && *port != ':';

		if (!*name)
			continue;
		if (filter.items.n == max_items)
			filter.truncated = true;
		else
			PUSH(filter.items,
			     (struct filter_item){
				     name, numbered ? (int)strtol(port, NULL, 10) : ANY_PORT,
				     port ? strchrnul(port, ':') : "" });
	}
	return filter;
}

bool filter_item_matches(const struct filter *filter, const struct filter_item *item,
			 const char *name, int port)
{
	const char *rest = text_after(name, item->name);

	return rest && !(filter->exact && *rest) &&
	       (item->port == ANY_PORT || port == ANY_PORT || item->port == port);
}

const struct filter_item *filter_find(const struct filter *filter, const char *name, int port)
{
	EACH(item, filter->items)
		if (filter_item_matches(filter, item, name, port))
			return item;
	return NULL;
}

bool filter_admits(const struct filter *filter, const char *name, int port)
{
	return (!filter->items.n || filter_find(filter, name, port)) != filter->negated;
}

const char *filter_of_interfaces(struct strings wanted, struct strings all)
{
	const char *list = strings_join(wanted, ",");
	/* NCCL passes over a list that is one character long. */
	bool exact = !list[1];

	EACH(name, wanted)
		EACH(other, all)
			exact |= text_after(*other, *name) && !strings_have(wanted, *other);
	return exact ? fmt("=%s", list) : list;
}
