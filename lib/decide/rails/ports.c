// SPDX-License-Identifier: GPL-2.0-or-later
/* The rows of the table, and what each port is by itself. */
#include "decide/rails/stages.h"

static void admit(struct step_node *node, const struct offered_port *offered, bool rejected)
{
	struct step_port port = { offered, node->gids[offered - node->offer->ports.at],
				  .rejected = rejected };

	port.admitted = !rejected && (node->by_list ? offered->listed : !offered->exclusion);
	if (port.admitted)
		node->ports.at[node->ports.n++] = port;
	else
		PUSH(node->others, port);
	node->open |= port.admitted && !offered->fault;
	node->hides[offered->exclusion] |=
		!node->by_list && (!offered->fault || offered->fault > FAULT_HUNG);
	node->excluded_by_name += !node->by_list && offered->exclusion == EXCLUDED_BY_NAME;
}

struct rail_table *table_after(const struct rail_table *earlier, bool with_lists)
{
	struct rail_table *table = NEW(struct rail_table);

	EACH(old, earlier->nodes) {
		struct step_node node = { old->offer,
					  old->number,
					  { old->peers.at, old->peers.n },
					  old->targets,
					  old->gids,
					  .by_list = with_lists && old->offer->ports_overridden };

		node.ports.at = NEW_N(struct step_port, old->offer->ports.n);
		EACH(offered, old->offer->ports)
			admit(&node, offered, old->ports.at && row_of(old, offered)->rejected);
		table->by_list += node.by_list;
		table->shaking_hands += node.offer->handshake;
		PUSH(table->nodes, node);
	}
	return table;
}

struct step_port *row_of(const struct step_node *node, const struct offered_port *offered)
{
	struct step_port *other = node->others.at;

	EACH(port, node->ports)
		if (port->offered == offered)
			return port;
	while (other->offered != offered)
		other++;
	return other;
}

struct step_port *port_on_rail(const struct step_node *node, int rail)
{
	EACH(port, node->ports)
		if (port->rail == rail)
			return port;
	return NULL;
}

struct pci_place pci_place_of(const struct step_node *node, const struct step_port *port)
{
	const struct offered_port *offered = port->offered;
	struct pci_place place = { .link_layer = (int)offered->link_layer,
				   .number = offered->number };

	memcpy(place.address, offered->pci, strnlen(offered->pci, sizeof(place.address)));
	memcpy(place.driver, offered->driver, strnlen(offered->driver, sizeof(place.driver)));
	for (const struct step_port *other = node->ports.at; !*offered->pci && other < port;
	     other++)
		place.repeat += !*other->offered->pci;
	return place;
}

uint64_t gpus_within(const struct offered_port *port, enum distance distance)
{
	uint64_t gpus = 0;

	for (size_t gpu = 0; gpu < port->to_gpus.n; gpu++)
		gpus |= (uint64_t)(port->to_gpus.at[gpu] <= distance) << gpu;
	return gpus;
}

/* clang-format off */
const struct fault_text fault_texts[PORT_FAULTS] = {
	[FAULT_DOWN] = { "is down", "are down", "have the ports repaired" },
	[FAULT_INIT] = { "waits for the subnet manager", "wait for the subnet manager",
		"have the subnet manager started" },
	[FAULT_DENIED] = { "does not open for this user", "do not open for this user",
		"have /dev/infiniband/uverbs* opened to all users" },
	[FAULT_NO_PROVIDER] = { "has no verbs provider", "have no verbs provider",
		"have ibverbs-providers, or the maker's provider, installed" },
	[FAULT_HUNG] = { "does not answer", "do not answer", NULL },
	[FAULT_BELOW_MIN_RATE] = { "is below min-rate", "are below min-rate",
		"have the links checked, or min-rate lowered" },
	[FAULT_NO_PKEY] = { "lacks the policy's pkey", "lack the policy's pkey",
		"check the policy's pkey and the subnet manager's partitions" },
	[FAULT_SLOW] = { "runs at only", "run at only", NULL },
	[FAULT_NO_ADDRESS] = { "has no usable IP address", "have no usable IP address",
		"check the ports' addresses with \"snccl show\"" },
	[FAULT_SAME_ADDRESS] = { "has the same IP address as another node",
		"have the same IP addresses as another node",
		"check the ports' addresses with \"snccl show\"" },
	[FAULT_NO_ROUTE] = { "has no route to the other nodes' ports",
		"have no route to the other nodes' ports",
		"check the ports' addresses and routes, or name the rails with \"hcas\"" },
	[FAULT_DEAD] = { "is active but passes no RDMA traffic", "are active but pass no RDMA traffic",
		"run \"snccl check\", and have the cables, VLANs and partitions checked" },
	[FAULT_NO_PEER] = { "leads to no other node", "lead to no other node",
		"check the ports' addresses and routes, or name the rails with \"hcas\"" },
};
/* clang-format on */

const char *fault_words(enum port_fault fault)
{
	return fault == FAULT_SLOW ? "is too slow" : fault_texts[fault].one;
}

bool divides_evenly(size_t rails, size_t gpus)
{
	return rails && (!gpus || rails % gpus == 0 || gpus % rails == 0);
}
