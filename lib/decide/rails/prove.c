// SPDX-License-Identifier: GPL-2.0-or-later
/* The stage that has the rails tested by the handshake, in the partition that NCCL will use. */
#include "decide/rails/stages.h"

#include "nccl/usage.h"

/* The working rails whose tables of keys are known. */
struct members {
	VEC(const struct offered_port *);
};

/* Two limited members of a partition cannot talk to each other. */
static bool all_start_with_one_full_key(struct members members)
{
	EACH(port, members)
		if ((*port)->pkeys.at[0] != members.at[0]->pkeys.at[0])
			return false;
	return members.at[0]->pkeys.at[0] > PKEY_FULL_MEMBER;
}

static bool all_are_full_members(struct members members, int pkey)
{
	EACH(port, members) {
		bool member = false;

		EACH(own, (*port)->pkeys)
			member |= *own == pkey;
		if (!member)
			return false;
	}
	return pkey > PKEY_FULL_MEMBER;
}

/*
 * NCCL uses the key at index 0 of each InfiniBand port's table, which need not carry traffic. Where
 * there is no other, the review of the nodes' variables says so.
 */
int choose_partition(const struct rail_table *table)
{
	struct members members = { 0 };

	EACH(node, table->nodes) {
		if (node->offer->pkey_named)
			return 0;
		EACH(port, node->ports)
			if (!port->path_fault && port->offered->pkeys.n)
				PUSH(members, port->offered);
	}
	if (!members.n || all_start_with_one_full_key(members))
		return 0;
	EACH(pkey, members.at[0]->pkeys)
		if (all_are_full_members(members, *pkey))
			return *pkey;
	return 0;
}

struct tested_nodes ports_to_test(const struct rail_table *table)
{
	struct tested_nodes tested = { 0 };
	struct node_counter cables = { 0 };

	EACH(node, table->nodes) {
		struct tested_node own = { .offer = node->offer };

		EACH(port, node->ports) {
			int rail = port->rail;

			if (port->path_fault)
				continue;
			if (table->mesh && port->gid)
				rail = (int)counter_add_subnet(&cables, node, port->gid->address);
			PUSH(own.ports,
			     (struct tested_port){ port->offered - node->offer->ports.at, rail,
						   port->gid ? port->gid->index : NO_GID });
		}
		PUSH(tested, own);
	}
	return tested;
}

void take_traffic(struct rail_table *table, struct traffic traffic)
{
	const struct proof *proof = &traffic.proof;

	table->traffic = traffic;
	EACH(own, traffic.tested) {
		const struct step_node *node = &table->nodes.at[own - traffic.tested.at];

		EACH(tested, own->ports) {
			struct step_port *port =
				row_of(node, &own->offer->ports.at[tested->offered]);
			size_t rail = tested->rail;

			port->proof = proof->nodes[node->number].ports[tested - own->ports.at];
			port->apart = rail < proof->rail_apart.n && proof->rail_apart.at[rail];
			port->broken = rail < proof->rail_broken.n && proof->rail_broken.at[rail];
		}
	}
}
