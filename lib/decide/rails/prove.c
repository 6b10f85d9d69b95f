// SPDX-License-Identifier: GPL-2.0-or-later
/* The stage that has the rails tested by the handshake, in the partition that NCCL will use. */
#include "decide/rails/stages.h"

#include "nccl/usage.h"

/* Whether each working rail whose keys are known has this one among its first so many. */
static bool all_are_full_members(const struct rail_table *table, int pkey, size_t among)
{
	EACH(node, table->nodes)
		EACH(port, node->ports) {
			bool member = port->path_fault || !port->offered->pkeys.n;

			for (size_t i = 0; i < among && i < port->offered->pkeys.n; i++)
				member |= port->offered->pkeys.at[i] == pkey;
			if (!member)
				return false;
		}
	return pkey > PKEY_FULL_MEMBER;
}

/*
 * NCCL uses the key at index 0 of each InfiniBand port's table, but two limited members of a
 * partition cannot talk. Where no key serves, the review of the nodes' variables says so.
 */
int choose_partition(const struct rail_table *table)
{
	const struct offered_port *first = NULL;

	EACH(node, table->nodes) {
		if (node->offer->pkey_named)
			return 0;
		EACH(port, node->ports)
			if (!first && !port->path_fault && port->offered->pkeys.n)
				first = port->offered;
	}
	if (!first || all_are_full_members(table, first->pkeys.at[0], 1))
		return 0;
	EACH(pkey, first->pkeys)
		if (all_are_full_members(table, *pkey, OFFER_MAX_PKEYS))
			return *pkey;
	return 0;
}

struct tested_nodes ports_to_test(const struct rail_table *table)
{
	struct tested_nodes tested = { 0 };
	struct node_counter cables = { 0 };

	EACH(node, table->nodes) {
		struct tested_node own = { node->offer,
					   .ports.at = NEW_N(struct tested_port, node->ports.n) };

		EACH(port, node->ports) {
			int rail = port->rail;

			if (port->path_fault)
				continue;
			if (table->mesh && port->gid)
				rail = (int)counter_add_subnet(&cables, node, port->gid->address);
			own.ports.at[own.ports.n++] =
				(struct tested_port){ port->offered - node->offer->ports.at, rail,
						      .gid_index = port->gid ? port->gid->index :
									       NO_GID };
		}
		PUSH(tested, own);
	}
	return tested;
}

void take_traffic(struct rail_table *table, struct traffic traffic)
{
	table->traffic = traffic;
	EACH(own, traffic.tested)
		EACH(tested, own->ports) {
			const struct step_node *node = &table->nodes.at[own - traffic.tested.at];

			row_of(node, &own->offer->ports.at[tested->offered])->proof = tested->proof;
			table->reached_nobody |=
				tested->proof.cause && !traffic.proof.anything_passed;
		}
}
