// SPDX-License-Identifier: GPL-2.0-or-later
#include "decide/rails/table.h"

#include <string.h>

struct rail_table *table_after(const struct rail_table *earlier, bool with_lists)
{
	struct rail_table *table = NEW(struct rail_table);

	EACH(old, earlier->nodes) {
		struct step_node node = { old->offer,
					  old->number,
					  { old->peers.at, old->peers.n },
					  old->targets,
					  .by_list = with_lists && old->offer->ports_overridden };

		node.ports.at = vec_of(old->offer->ports.n, sizeof(struct step_port));
		EACH(offered, old->offer->ports) {
			const struct step_port *row = row_of(old, offered);
			struct step_port port = { offered,
						  { row->gids.at, row->gids.n },
						  .rejected = row->rejected };

			port.admitted = !port.rejected &&
					(node.by_list ? offered->listed : !offered->exclusion);
			if (port.admitted)
				node.ports.at[node.ports.n++] = port;
			else
				PUSH(node.others, port);
		}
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
