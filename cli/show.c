// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <unistd.h>

#include "cli/cli.h"
#include "inventory/saved.h"
#include "model/pci.h"
#include "probe/probe.h"
#include "util/table.h"

static const char help[] =
	"Usage: snccl show [--json] [INVENTORY...]\n"
	"\n"
	"Shows this node's RDMA ports, interfaces and GPUs, or those of saved inventories.\n"
	"\n"
	"  --json  print an inventory, which \"snccl plan\" reads\n"
	"\n"
	"To save a cluster:  srun -N4 --ntasks-per-node=1 -o %N.json snccl show --json\n";

static const char *or_dash(const char *text)
{
	return *text ? text : "-";
}

static const char *number_or_dash(int number)
{
	return number ? fmt("%d", number) : "-";
}

/* On the port's PCI switch, with no other GPU nearer in a tree of switches. */
static bool beside(const struct inventory *inventory, const struct port *port,
		   const struct gpu *gpu)
{
	if (!pci_beside(&port->pci, &gpu->pci))
		return false;
	EACH(other, inventory->gpus)
		if (pci_shared_bridges(&port->pci, &other->pci) >
		    pci_shared_bridges(&port->pci, &gpu->pci))
			return false;
	return true;
}

static const char *gpus_beside(const struct inventory *inventory, const struct port *port)
{
	struct strings indexes = { 0 };

	EACH(gpu, inventory->gpus)
		if (beside(inventory, port, gpu))
			PUSH(indexes, fmt("%d", gpu->index));
	return strings_join(indexes, ",");
}

static const char *state_of(const struct port *port)
{
	static const char *const states[] = {
		[PORT_DOWN] = "down", [PORT_INIT] = "init", [PORT_ACTIVE] = "active"
	};

	return port->access == ACCESS_HUNG ? "unknown" : states[port->state];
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
	struct table table = { 0 };
	bool any_notes = false;

	EACH(port, inventory->ports)
		any_notes |= *port_notes(port) != 0;
	table_row(&table, "PORT\tLINK\tSTATE\tGb/s\tMTU\tPCI\tGPU\tDRIVER\tNETWORK\t%s",
		  any_notes ? "NOTES" : "");
	EACH(port, inventory->ports)
		table_row(&table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s",
			  port_name(port->device, port->number), link_layer_name(port->link_layer),
			  state_of(port), number_or_dash(port->rate), number_or_dash(port->mtu),
			  or_dash(port->pci.address), or_dash(gpus_beside(inventory, port)),
			  or_dash(port->driver), or_dash(networks_of(port)), port_notes(port));
	print_section(&table, "RDMA ports");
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

	table_row(&table, "GPU\tVENDOR\tPCI\tBESIDE");
	EACH(gpu, inventory->gpus) {
		struct strings ports = { 0 };

		EACH(port, inventory->ports)
			if (beside(inventory, port, gpu))
				PUSH(ports, port_name(port->device, port->number));
		table_row(&table, "%d\t%s\t%s\t%s", gpu->index,
			  gpu->vendor == GPU_AMD ? "AMD" : "NVIDIA", or_dash(gpu->pci.address),
			  or_dash(strings_join(ports, ", ")));
	}
	print_section(&table, "GPUs");
}

static void print_node(const struct inventory *inventory)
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
	print_interfaces(inventory);
	print_gpus(inventory);
}

static struct inventory this_node(bool to_save)
{
	struct inventory inventory = probe_node(probe_node_name());

	if (to_save)
		probe_for_replay(&inventory);
	/* "srun -o" sends errors to the same file as the inventory, where they would spoil it. */
	if (inventory.routing.gap && isatty(STDERR_FILENO))
		fprintf(stderr, "snccl: note: %s, so none is saved\n",
			routing_gap_text(inventory.routing.gap));
	return inventory;
}

static enum exit_code run(int argc, char **argv)
{
	static const struct option options[] = { { "json", no_argument, NULL, 'j' }, { 0 } };
	struct inventories inventories = { 0 };
	const char *error;
	bool json = false;

	for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
		if (option != 'j')
			return cli_try_help(argv);
		json = true;
	}
	for (int i = optind; i < argc; i++)
		if (!inventories_read(argv[i], &inventories, &error))
			return cli_refuse(error);
	if (optind == argc)
		PUSH(inventories, this_node(json));

	/* An inventory then takes one write, and nodes that append to one file do not mix. */
	if (json)
		setvbuf(stdout, NULL, _IONBF, 0);
	EACH(inventory, inventories) {
		if (json) {
			inventory_write(inventory, stdout);
			continue;
		}
		if (inventory != inventories.at)
			putchar('\n');
		print_node(inventory);
	}
	return EXIT_FINE;
}

const struct command show_command = { "show", "Show this node's ports, interfaces and GPUs", help,
				      run };
