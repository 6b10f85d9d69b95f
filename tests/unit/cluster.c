// SPDX-License-Identifier: GPL-2.0-or-later
/* The hardware of made-up clusters. */
#include "tests/unit/cluster.h"

#include <string.h>

struct cluster cluster;

static struct addresses all_parsed(const char *texts)
{
	struct strings words = text_split(texts, " ");
	struct addresses addresses = { 0 };

	EACH(word, words)
		PUSH(addresses, test_address(*word));
	return addresses;
}

static struct pci plug_in(struct host *host, int slot)
{
	int place = host->filled[slot]++;
	struct pci pci = { .address = fmt("%04x:%02x:%02x.0", host->model, slot, place) };

	if (!host->flat)
		PUSH(pci.bridges, fmt("%04x:%02x:1f.0", host->model, slot));
	return pci;
}

const char *address_in(const struct host *host, const char *prefix)
{
	return fmt("%s.%d.%d/16", prefix, host->number / 256, host->number % 256);
}

struct interface *add_link(struct host *host, const char *name, int gbps, const char *addresses)
{
	PUSH(host->inventory.interfaces,
	     (struct interface){ .name = name,
				 .carrier = true,
				 .hardware = gbps > 0,
				 .speed = gbps * 1000,
				 .mtu = 1500,
				 .addresses = all_parsed(fmt("%s fe80::1/64", addresses)) });
	return LAST(host->inventory.interfaces);
}

struct interface *add_bridge(struct host *host, const char *name, const char *addresses)
{
	struct interface bridge = *add_link(host, name, 0, addresses);
	struct interface *after_lo = host->inventory.interfaces.at + 1;

	memmove(after_lo + 1, after_lo, (host->inventory.interfaces.n - 2) * sizeof(bridge));
	*after_lo = bridge;
	return after_lo;
}

void add_route(struct host *host, const char *interface, const char *to)
{
	PUSH(host->routes, (struct route){ interface, test_address(to) });
}

struct host *add_host(int gpus, int model, bool flat)
{
	PUSH(cluster.hosts, (struct host){ 0 });

	struct host *host = LAST(cluster.hosts);
	*host = (struct host){ .number = (int)cluster.hosts.n,
			       .step_gpus = UINT64_MAX,
			       .model = model,
			       .flat = flat };
	host->inventory = (struct inventory){ .node = fmt("n%d", host->number),
					      .gpu_driver = "550.90",
					      .external_fabric = "",
					      .memlock = MEMLOCK_UNLIMITED };
	for (int slot = 0; slot < gpus; slot++)
		PUSH(host->inventory.gpus, (struct gpu){ slot, GPU_NVIDIA, plug_in(host, slot) });
	add_link(host, "lo", 0, "127.0.0.1/8");
	add_link(host, "eth0", 25, address_in(host, "10.0"))->default_route = true;
	host->slurm_address = test_address(address_in(host, "10.0"));
	return host;
}

struct port *add_ib(struct host *host, const char *device, int slot, int rate)
{
	struct port port = { .device = device,
			     .number = 1,
			     .pci = plug_in(host, slot),
			     .physical_function = "",
			     .driver = "mlx5_core",
			     .firmware = "",
			     .interface = "",
			     .device_file = "",
			     .link_layer = LINK_INFINIBAND,
			     .state = PORT_ACTIVE,
			     .rate = rate,
			     .mtu = 4096,
			     .forced_class = NO_CLASS };

	PUSH(host->inventory.ports, port);

	struct port *at = LAST(host->inventory.ports);
	for (; at > host->inventory.ports.at && strcmp(at[-1].pci.address, port.pci.address) > 0;
	     at--)
		*at = at[-1];
	*at = port;
	return at;
}

/* As in mlx5's table: RoCE v1 then v2 for the link-local address, and then for each other one. */
static void give_gids(struct port *port, const char *interface, const char *addresses)
{
	struct addresses all = all_parsed(fmt("fe80::1/64 %s", addresses));

	port->gids.n = 0;
	EACH(address, all)
		for (int version = 1; version <= 2; version++)
			PUSH(port->gids,
			     (struct gid){ (int)port->gids.n, version, *address, interface });
}

struct port *add_roce(struct host *host, const char *device, int slot, int rate,
		      const char *addresses)
{
	const char *interface = fmt("rdma%zu", host->inventory.ports.n);
	struct port *port = add_ib(host, device, slot, rate);

	port->link_layer = LINK_ROCE;
	add_link(host, interface, rate, addresses);
	give_gids(port, interface, addresses);
	return port;
}

struct port *add_front_end(struct host *host, const char *device, int slot, int rate)
{
	struct port *port = add_ib(host, device, slot, rate);

	port->link_layer = LINK_ROCE;
	give_gids(port, "eth0", address_in(host, "10.0"));
	add_route(host, "eth0", "0.0.0.0/0");
	return port;
}

void plug_into(struct host *host, const char *device, const char *fabric)
{
	PUSH(host->cables, (struct cable){ device, fabric });
}

void add_ib_rails(struct host *host, int count, int rate)
{
	for (int rail = 0; rail < count; rail++)
		add_ib(host, fmt("mlx5_%d", rail), rail, rate);
}

void plain_nodes(int count)
{
	while (count--)
		add_host(GPU_SLOTS, 0, false);
}

void virtual_nodes(int count)
{
	while (count--)
		add_host(GPU_SLOTS, 0, true);
}

void ib_nodes(int count)
{
	while (count--)
		add_ib_rails(add_host(GPU_SLOTS, 0, false), GPU_SLOTS, 400);
}

void roce_nodes(int count)
{
	while (count--) {
		struct host *host = add_host(GPU_SLOTS, 0, false);

		for (int rail = 0; rail < GPU_SLOTS; rail++)
			add_roce(host, fmt("mlx5_%d", rail), rail, 400,
				 address_in(host, fmt("10.10%d", rail)));
	}
}

void route_all_rails(void)
{
	EACH(host, cluster.hosts)
		EACH(port, host->inventory.ports)
			if (port->gids.n)
				add_route(host, port->gids.at->interface, "10.96.0.0/11");
}

struct port *port_named(struct host *host, const char *device)
{
	return (struct port *)inventory_port(&host->inventory, device, 1);
}

struct interface *link_named(struct host *host, const char *name)
{
	return (struct interface *)inventory_interface(&host->inventory, name);
}

void take_down(struct host *host, const char *device)
{
	struct port *port = port_named(host, device);

	port->state = PORT_DOWN;
	port->rate = 0;
	if (port->gids.n)
		link_named(host, port->gids.at->interface)->carrier = false;
}

void pull_card(struct host *host, const char *device)
{
	take_down(host, device);
	KEEP(port, host->inventory.ports, !text_equal(port->device, device));
}

void readdress(struct host *host, const char *device, const char *addresses)
{
	struct port *port = port_named(host, device);
	const char *interface = port->gids.at->interface;

	link_named(host, interface)->addresses = all_parsed(fmt("%s fe80::1/64", addresses));
	give_gids(port, interface, addresses);
}

void set_in(enum layer layer, const char *assignment)
{
	static const char *const sources[] = { [LAYER_SYSTEM_FILE] = "/etc/nccl.conf:1",
					       [LAYER_USER_FILE] = "~/.nccl.conf:1",
					       [LAYER_USER_ENVIRONMENT] = "your environment" };
	size_t length = strcspn(assignment, "=");

	EACH(host, cluster.hosts)
		PUSH(host->user_settings,
		     (struct setting){ text_slice(assignment, length), assignment + length + 1,
				       sources[layer], layer, false });
}
