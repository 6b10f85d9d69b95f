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
