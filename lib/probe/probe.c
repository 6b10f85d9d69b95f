// SPDX-License-Identifier: GPL-2.0-or-later
#include "probe/probe.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#include "model/pci.h"
#include "probe/netdev.h"
#include "probe/rdma.h"
#include "probe/route.h"
#include "probe/sysfs.h"
#include "util/clock.h"
#include "util/timed_call.h"

/* What the interfaces get to tell their speed after a hung device has used up the patience. */
#define GRACE_MS 200

#define LOOK_EVERY_MS 500

struct network_inquiry {
	const char *root;
	struct node_network network;
};

struct speed_inquiry {
	const char *root;
	const struct node_network *network;
	struct strings hung_cards;
	atomic_int *speeds; /* one for each link; those before a link that blocks still count */
};

static void inquire_network(void *data)
{
	struct network_inquiry *inquiry = data;

	inquiry->network = network_read(inquiry->root);
}

static bool on_hung_card(const struct speed_inquiry *inquiry, const struct kernel_link *link)
{
	EACH(device, link->devices)
		if (inquiry->hung_cards.n &&
		    strings_have(inquiry->hung_cards,
				 sysfs_pci(inquiry->root, "class/net", *device).address))
			return true;
	return false;
}

/*
 * The kernel asks for a speed with its network lock held. So more threads would gain nothing, and
 * asking a hung card would stall the whole node, which is why speeds come after the ports.
 */
static void inquire_speeds(void *data)
{
	const struct speed_inquiry *inquiry = data;

	for (size_t i = 0; i < inquiry->network->links.n; i++) {
		const struct kernel_link *link = &inquiry->network->links.at[i];

		if (link->interface.hardware && !on_hung_card(inquiry, link))
			inquiry->speeds[i] =
				netdev_speed(inquiry->root, link->interface.name, link->devices);
	}
}

static void add_interfaces(const char *root, struct inventory *inventory,
			   const struct node_network *network, int64_t deadline)
{
	struct speed_inquiry *inquiry = NEW(struct speed_inquiry);

	*inquiry = (struct speed_inquiry){ .root = root,
					   .network = network,
					   .speeds = NEW_N(atomic_int, network->links.n) };
	EACH(port, inventory->ports)
		if (port->access == ACCESS_HUNG && *port->pci.address)
			PUSH(inquiry->hung_cards, port->pci.address);
	timed_call_wait(timed_call_start(inquire_speeds, inquiry), deadline);
	for (size_t i = 0; i < network->links.n; i++) {
		PUSH(inventory->interfaces, network->links.at[i].interface);
		LAST(inventory->interfaces)->speed = inquiry->speeds[i];
	}
	inventory->interfaces_left_out = network->left_out;
}

/* A card is sick if it lags behind the others. If most are late, the cause is the node's. */
static struct ports await_ports(struct rdma *rdma, const struct node_network *network, int64_t last)
{
	int64_t deadline = MIN(clock_ms() + PROBE_PATIENCE_MS, last);

	for (;;) {
		struct ports ports =
			rdma_finish(rdma, network, MIN(clock_ms() + LOOK_EVERY_MS, deadline));
		size_t late = 0;

		EACH(port, ports)
			late += port->access == ACCESS_HUNG;
		if (late * 2 > ports.n)
			deadline = MIN(clock_ms() + PROBE_PATIENCE_MS, last);
		if (!late || !clock_left(deadline))
			return ports;
	}
}

/* Without the interfaces, nothing is known of where a RoCE port's addresses lead. */
static void add_ports(struct inventory *inventory, struct ports ports, bool has_network)
{
	EACH(port, ports) {
		if (!has_network && port->link_layer == LINK_ROCE)
			port->access = ACCESS_HUNG;
		PUSH(inventory->ports, *port);
		if (text_equal(port->driver, "efa"))
			inventory->external_fabric = "efa";
	}
	inventory_sort(inventory);
}

static int64_t memlock_limit(void)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_MEMLOCK, &limit);
	return limit.rlim_cur > INT64_MAX ? MEMLOCK_UNLIMITED : (int64_t)limit.rlim_cur;
}

struct inventory probe_tree(const char *root, const char *node, int longest_ms)
{
	static const struct node_network no_network;
	int64_t last = clock_ms() + longest_ms;
	struct inventory inventory = {
		.node = node,
		.gpu_driver = "",
		.external_fabric = "",
		.memlock = memlock_limit(),
	};
	struct rdma *rdma = rdma_start(root);
	struct network_inquiry *inquiry = NEW(struct network_inquiry);

	inquiry->root = root;
	struct timed_call *call = timed_call_start(inquire_network, inquiry);
	gpus_read(root, rdma_bridges(rdma), &inventory, MIN(clock_ms() + PROBE_PATIENCE_MS, last));

	bool has_network = timed_call_wait(call, last);
	const struct node_network *network = has_network ? &inquiry->network : &no_network;
	add_ports(&inventory, await_ports(rdma, network, last), has_network);
	int64_t grace = clock_ms() + MIN(GRACE_MS, longest_ms / 4);
	add_interfaces(root, &inventory, network, MAX(last, grace));
	return inventory;
}

struct inventory probe_node(const char *node)
{
	return probe_tree("", node, PROBE_PATIENCE_MS);
}

/* An agent connects to this address, and the connection's own end is the node's Slurm address. */
static struct address slurm_address(void)
{
	const char *host = getenv("SLURM_SRUN_COMM_HOST");
	struct address address = { 0 };

	if (!host || !address_parse(host, &address))
		return address;

	struct router *router = router_open();
	address = route_source(router, address_from_bytes(address.family, address.bytes));
	router_close(router);
	return address;
}

void probe_add_step(struct inventory *inventory)
{
	const char *gpus = getenv("SLURM_STEP_GPUS");

	/* Without interfaces, the kernel's network lock may be stuck, and a lookup would wait. */
	if (inventory->interfaces.n)
		inventory->slurm_address = slurm_address();
	if (gpus)
		inventory_set_step_gpus(inventory, gpus);
}

const char *probe_node_name(void)
{
	const char *name = getenv("SLURMD_NODENAME");
	struct utsname system = { 0 };

	if (name && *name)
		return name;
	uname(&system);
	return text_slice(system.nodename, strcspn(system.nodename, "."));
}
