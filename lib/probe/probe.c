// SPDX-License-Identifier: GPL-2.0-or-later
#include "probe/probe.h"

#include <sys/resource.h>
#include <sys/utsname.h>

#include "probe/rdma.h"
#include "probe/sysfs.h"
#include "util/clock.h"
#include "util/timed_call.h"

/* What the interfaces get to tell their speed after a hung device has used up the patience. */
#define GRACE_MS 200

static void add_interfaces(struct inventory *inventory, struct node_network *network,
			   int64_t deadline)
{
	EACH(port, inventory->ports)
		if (port->access == ACCESS_HUNG && *port->pci.address)
			PUSH(network->hung_cards, port->pci.address);
	timed_call_wait(timed_call_start(network_read_speeds, network), deadline);
	EACH(link, network->links) {
		PUSH(inventory->interfaces, link->interface);
		LAST(inventory->interfaces)->speed = link->speed;
	}
	inventory->interfaces_left_out = network->left_out;
}

static int64_t memlock_limit(void)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_MEMLOCK, &limit);
	return limit.rlim_cur > INT64_MAX ? MEMLOCK_UNLIMITED : (int64_t)limit.rlim_cur;
}

struct inventory probe_tree(const char *root, const char *node, int longest_ms)
{
	int64_t last = clock_ms() + longest_ms;
	struct inventory inventory = {
		.node = node,
		.gpu_driver = "",
		.external_fabric = "",
		.memlock = memlock_limit(),
	};
	struct hcas hcas = rdma_start(root);
	struct node_network *network = NEW(struct node_network);
	struct strings bridges = { 0 };

	network->netdevs.root = root;
	struct timed_call *call = timed_call_start(network_read, network);
	EACH(hca, hcas)
		strings_append(&bridges, hca->listed.at->pci.bridges);
	gpus_read(root, bridges, &inventory, MIN(clock_ms() + PROBE_PATIENCE_MS, last));

	bool has_network = timed_call_wait(call, last);
	if (!has_network)
		network = NEW(struct node_network);
	rdma_finish(hcas, network, last, &inventory);
	EACH(port, inventory.ports) {
		/* Without the interfaces, nobody knows where a RoCE port's addresses lead. */
		if (!has_network && port->link_layer == LINK_ROCE)
			port->access = ACCESS_HUNG;
		if (text_equal(port->driver, "efa"))
			inventory.external_fabric = "efa";
	}
	inventory_sort(&inventory);
	int64_t grace = clock_ms() + MIN(GRACE_MS, longest_ms / 4);
	add_interfaces(&inventory, network, MAX(last, grace));
	return inventory;
}

struct inventory probe_node(const char *node)
{
	return probe_tree("", node, PROBE_PATIENCE_MS);
}

/* An agent connects to srun's host, and the connection's own end is the node's Slurm address. */
void probe_add_step(struct inventory *inventory)
{
	const char *host = getenv("SLURM_SRUN_COMM_HOST");
	const char *gpus = getenv("SLURM_STEP_GPUS");
	struct address srun;

	/* Without interfaces, the kernel's network lock may be stuck, and a lookup would wait. */
	if (inventory->interfaces.n && host && address_parse(host, &srun)) {
		struct router *router = router_open();

		inventory->slurm_address =
			route_source(router, address_from_bytes(srun.family, srun.bytes));
		router_close(router);
	}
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
