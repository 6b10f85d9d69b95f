// SPDX-License-Identifier: GPL-2.0-or-later
#include "decide/rails/ports.h"

#include <string.h>

struct step_ports ports_of(struct voters voters)
{
	struct step_ports all = { 0 };

	EACH(offer, voters) {
		struct step_node node = { .offer = *offer, .number = all.nodes.n };

		EACH(port, (*offer)->ports)
			PUSH(node.ports, (struct step_port){ port, all.ids++ });
		PUSH(all.nodes, node);
	}
	return all;
}

struct step_ports ports_where(const struct step_ports *ports, const bool *wanted)
{
	struct step_ports some = { .ids = ports->ids };

	EACH(node, ports->nodes) {
		struct step_node kept = { node->offer,
					  node->number,
					  node->by_list,
					  { vec_of(node->ports.n, sizeof(struct step_port)), 0 } };

		EACH(port, node->ports)
			if (wanted[port->id])
				kept.ports.at[kept.ports.n++] = *port;
		PUSH(some.nodes, kept);
	}
	return some;
}

struct step_ports admitted_ports(const struct step_ports *all, bool with_lists)
{
	bool *admitted = NEW_N(bool, all->ids);

	EACH(node, all->nodes)
		EACH(port, node->ports)
			admitted[port->id] = with_lists && node->offer->ports_overridden ?
						     port->offered->listed :
						     !port->offered->exclusion;

	struct step_ports ports = ports_where(all, admitted);
	EACH(node, ports.nodes)
		node->by_list = with_lists && node->offer->ports_overridden;
	return ports;
}

bool node_hides(const struct step_node *node, enum exclusion exclusion)
{
	EACH(port, node->offer->ports)
		if (!node->by_list && port->exclusion == exclusion &&
		    (!port->fault || port->fault > FAULT_HUNG))
			return true;
	return false;
}

bool has_fault(const struct step_node *node, enum port_fault fault)
{
	EACH(port, node->ports)
		if (port->offered->fault == fault)
			return true;
	return false;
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
