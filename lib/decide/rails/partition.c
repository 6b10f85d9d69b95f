// SPDX-License-Identifier: GPL-2.0-or-later
/* NCCL uses the key at index 0 of each InfiniBand port's table, which need not carry traffic. */
#include "decide/rails/stages.h"
#include "nccl/usage.h"

/* The working rails whose tables are known. */
struct tables {
	VEC(const struct offered_port *);
};

/* Two limited members of a partition cannot talk to each other. */
static bool all_start_with_one_full_key(struct tables tables)
{
	EACH(port, tables)
		if ((*port)->pkeys.at[0] != tables.at[0]->pkeys.at[0])
			return false;
	return tables.at[0]->pkeys.at[0] > PKEY_FULL_MEMBER;
}

static bool all_are_full_members(struct tables tables, int pkey)
{
	EACH(port, tables) {
		bool member = false;

		EACH(own, (*port)->pkeys)
			member |= *own == pkey;
		if (!member)
			return false;
	}
	return pkey > PKEY_FULL_MEMBER;
}

/* Where there is none, the review of the nodes' variables says so. */
int choose_partition(const struct rail_result *result)
{
	struct tables tables = { 0 };

	EACH(node, result->map.ports.nodes) {
		if (node->offer->pkey_named)
			return 0;
		EACH(port, node->ports)
			if (!result->paths.fault[port->id] && port->offered->pkeys.n)
				PUSH(tables, port->offered);
	}
	if (!tables.n || all_start_with_one_full_key(tables))
		return 0;
	EACH(pkey, tables.at[0]->pkeys)
		if (all_are_full_members(tables, *pkey))
			return *pkey;
	return 0;
}
