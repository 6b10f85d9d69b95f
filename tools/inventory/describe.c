// SPDX-License-Identifier: GPL-2.0-or-later
/* An inventory with what follows from it: each port's role, and its distance to each GPU. */
#include <inttypes.h>

#include "decide/rails/rails.h"
#include "probe/probe.h"
#include "tools/inventory/inventory.h"
#include "util/table.h"

static const char *or_dash(const char *text)
{
	return *text ? text : "-";
}

static const char *number_or_dash(int number)
{
	return number ? fmt("%d", number) : "-";
}

/* Routable RoCE v2 GIDs, which are those that jobs use; or partition keys. */
static const char *networks_of(const struct port *port)
{
	struct strings networks = { 0 };

	EACH(gid, port->gids)
		if (gid->version == 2 && address_routable(gid->address))
			PUSH(networks, fmt("GID %d %s on %s", gid->index,
					   address_cidr(gid->address), or_dash(gid->interface)));
	if (port->gids.n && !networks.n)
		return fmt("no routable v2 GID on %s", or_dash(port->gids.at[0].interface));
	EACH(key, port->pkeys)
		if (*key)
			PUSH(networks, fmt("%s0x%04x", networks.n ? "" : "pkey ", *key));
	return strings_join(networks, ", ");
}

static const char *port_notes(const struct port *port)
{
	struct strings notes = { 0 };

	if (port->access == ACCESS_DENIED)
		PUSH(notes, *port->device_file ? fmt("cannot open %s", port->device_file) :
						 "no device file");
	if (port->access == ACCESS_NO_PROVIDER)
		PUSH(notes, "no libibverbs provider");
	if (port->access == ACCESS_HUNG)
		PUSH(notes, fmt("no answer in %d s", PROBE_PATIENCE_MS / 1000));
	if (port->members.n)
		PUSH(notes, fmt("bond of %s", strings_join(port->members, " and ")));
	if (*port->physical_function)
		PUSH(notes, fmt("VF of %s", port->physical_function));
	if (port->forced_class != NO_CLASS)
		PUSH(notes, fmt("class forced to %d", port->forced_class));
	return strings_join(notes, ", ");
}

/* Prints the table below its heading, which is its first row, or else that there is nothing. */
static void print_section(const struct table *table, const char *things)
{
	putchar('\n');
	if (table->n > 1)
		table_print(table, "", stdout);
	else
		printf("No %s.\n", things);
}

static void print_ports(const struct inventory *inventory)
{
	static const char *const states[] = { "down", "init", "active" };
	struct table table = { 0 };
	bool any_notes = false;

	EACH(port, inventory->ports)
		any_notes |= *port_notes(port) != 0;
	table_row(&table, "PORT\tLINK\tSTATE\tGb/s\tMTU\tPCI\tDRIVER\tNETWORK\t%s",
		  any_notes ? "NOTES" : "");
	EACH(port, inventory->ports)
		table_row(&table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s",
			  port_name(port->device, port->number), link_layer_name(port->link_layer),
			  port->access == ACCESS_HUNG ? "unknown" : states[port->state],
			  number_or_dash(port_rate(inventory, port)), number_or_dash(port->mtu),
			  or_dash(port->pci.address), or_dash(port->driver),
			  or_dash(networks_of(port)), port_notes(port));
	print_section(&table, "RDMA ports");
}

struct port_fate port_fate(struct node_roles roles, const struct port *port)
{
	struct port_fate unoffered = { .role = ROLE_EXCLUDED };

	EACH(fate, roles.ports)
		if (fate->port->number == port->number &&
		    text_equal(fate->port->device, port->device))
			return *fate;
	if (port->link_layer == LINK_OTHER)
		unoffered.reason =
			"it is neither InfiniBand nor RoCE, so only a net plugin can use it";
	else if (!device_name_valid(port->device))
		unoffered.reason = "its name cannot stand in NCCL's lists";
	else if (port->link_layer == LINK_ROCE && port_usable(port) && !port->gids.n)
		unoffered.reason = "it is active with no GID, as the representor of a VF is";
	else if (!roles.ports.n)
		unoffered.reason = "the fabric in force does not use NCCL's own RDMA transport";
	else
		unoffered.reason = fmt("a node offers at most %d ports, those with a link first",
				       OFFER_MAX_PORTS);
	return unoffered;
}

static void print_roles(const struct inventory *inventory, struct node_roles roles)
{
	/* The abbreviations are those of "nvidia-smi topo". NCCL's log says PHB for NODE too. */
	static const char *const distances[] = { "PIX", "PXB", "PHB", "NODE", "SYS" };
	struct table table = { 0 };
	struct strings cells = { 0 };

	EACH(gpu, inventory->gpus)
		PUSH(cells, fmt("GPU%d\t", gpu->index));
	table_row(&table, "PORT\t%sROLE\tREASON", strings_join(cells, ""));
	EACH(port, inventory->ports) {
		struct port_fate fate = port_fate(roles, port);

		cells.n = 0;
		EACH(gpu, inventory->gpus)
			PUSH(cells, fmt("%s\t", distances[pci_distance(&port->pci, &gpu->pci)]));
		table_row(&table, "%s\t%s%s\t%s", port_name(port->device, port->number),
			  strings_join(cells, ""), role_name(fate.role), fate.reason);
	}
	print_section(&table, "roles");
	if (inventory->gpus.n)
		puts("PIX: one PCI switch, PXB: several switches, PHB: one host bridge, NODE: one NUMA node, SYS: beyond it");
	if (inventory->gpus.n && inventory->gpus.at->pci.numa == NO_NUMA)
		puts("No NUMA node is known, so all devices count as being on one.");
}

static const char *interface_notes(const struct interface *interface)
{
	struct strings notes = { 0 };

	if (!interface->carrier)
		PUSH(notes, "no carrier");
	if (interface->default_route)
		PUSH(notes, "default route");
	if (interface->source_rule)
		PUSH(notes, "source rule");
	if (interface->arp_by_route)
		PUSH(notes, "ARP follows routes");
	if (interface->arp_ignore)
		PUSH(notes, fmt("arp_ignore %d", interface->arp_ignore));
	return strings_join(notes, ", ");
}

/* Nearly every interface has a link-local address, so it is shown only where it is all there is. */
static const char *addresses_of(const struct interface *interface)
{
	struct strings addresses = { 0 };

	EACH(address, interface->addresses)
		if (address_routable(*address))
			PUSH(addresses, address_cidr(*address));
	if (!addresses.n && interface->addresses.n)
		return address_cidr(interface->addresses.at[0]);
	return strings_join(addresses, ", ");
}

static void print_interfaces(const struct inventory *inventory)
{
	struct table table = { 0 };

	table_row(&table, "INTERFACE\tKIND\tGb/s\tMTU\tADDRESSES\tNOTES");
	EACH(interface, inventory->interfaces)
		table_row(&table, "%s\t%s\t%s\t%s\t%s\t%s", interface->name,
			  interface->hardware ? "hardware" : "virtual",
			  interface->speed ? fmt("%g", interface->speed / 1000.0) : "-",
			  number_or_dash(interface->mtu), or_dash(addresses_of(interface)),
			  interface_notes(interface));
	print_section(&table, "interfaces");
	if (inventory->interfaces_left_out)
		printf("and %d more virtual ones\n", inventory->interfaces_left_out);
}

static void print_gpus(const struct inventory *inventory)
{
	struct table table = { 0 };

	table_row(&table, "GPU\tVENDOR\tPCI\tNUMA");
	EACH(gpu, inventory->gpus)
		table_row(&table, "%d\t%s\t%s\t%s", gpu->index,
			  gpu->vendor == GPU_AMD ? "AMD" : "NVIDIA", or_dash(gpu->pci.address),
			  gpu->pci.numa == NO_NUMA ? "-" : fmt("%d", gpu->pci.numa));
	print_section(&table, "GPUs");
}

void inventory_describe(const struct inventory *inventory, struct node_roles roles)
{
	printf("%s: memlock %s", text_printable(inventory->node),
	       inventory->memlock == MEMLOCK_UNLIMITED ?
		       "unlimited" :
		       fmt("%" PRId64 " KiB", inventory->memlock / 1024));
	if (*inventory->gpu_driver)
		printf(", GPU driver %s", text_printable(inventory->gpu_driver));
	if (*inventory->external_fabric)
		printf(", external fabric %s", inventory->external_fabric);
	putchar('\n');
	print_ports(inventory);
	if (inventory->ports.n)
		print_roles(inventory, roles);
	print_interfaces(inventory);
	print_gpus(inventory);
}

json_t *inventory_described(const struct inventory *inventory, struct node_roles roles)
{
	static const char *const distances[] = { "switch", "switches", "host-bridge", "numa",
						 "beyond" };
	json_t *object = inventory_json(inventory);

	EACH(port, inventory->ports) {
		json_t *saved = json_array_get(json_object_get(object, "ports"),
					       port - inventory->ports.at);
		struct port_fate fate = port_fate(roles, port);
		struct strings words = { 0 };

		EACH(gpu, inventory->gpus)
			PUSH(words, distances[pci_distance(&port->pci, &gpu->pci)]);
		json_object_update_new(saved, json_pack("{ss so so}", "role", role_name(fate.role),
							"reason", json_printable(fate.reason),
							"distances", json_texts(words)));
	}
	return object;
}
