// SPDX-License-Identifier: GPL-2.0-or-later
#include "probe/rdma.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <infiniband/verbs.h>
#include <sys/param.h>
#include <unistd.h>

#include "model/pci.h"
#include "probe/sysfs.h"
#include "util/clock.h"
#include "util/timed_call.h"

/* The kernel's answer must fit an attribute, whose length has 16 bits. */
#define MOST_GIDS (UINT16_MAX / sizeof(struct ibv_gid_entry))
#define FEW_GIDS 32

/* Unless this is set, mlx5 parses /proc/cpuinfo for each device, to tune what we never use. */
#define MLX5_TUNING "MLX5_STALL_CQ_POLL"

struct inquiry {
	struct rdma *rdma;
	const struct hca *hca;
	struct timed_call *call;

	/* The thread's own, until it is done. */
	struct ports ports;
	struct ibv_context *context;
	VEC(struct ibv_gid_entry) gids;
};

struct rdma {
	struct hcas hcas;
	struct inquiry *inquiries; /* one for each */
	struct timed_call *listing;
	struct ibv_device **devices;
	bool set_tuning;
};

/*
 * libibverbs loads every provider, which takes longer than all the rest of the probe, unless those
 * already loaded serve every device. One that the admin has not configured is left alone.
 */
static void load_usual_provider(struct hcas hcas)
{
	EACH(hca, hcas)
		if (!text_after(hca->ports.at[0].driver, "mlx5_core"))
			return;
	if (text_equal(sysfs_text("/etc/libibverbs.d", "mlx5.driver"), "driver mlx5"))
		dlopen("libmlx5.so.1", RTLD_LAZY);
}

static void list_devices(void *data)
{
	struct rdma *rdma = data;

	load_usual_provider(rdma->hcas);
	rdma->devices = ibv_get_device_list(NULL);
}

static struct ibv_device *find_device(struct rdma *rdma, const char *name)
{
	timed_call_wait(rdma->listing, NEVER);
	for (struct ibv_device **device = rdma->devices; device && *device; device++)
		if (text_equal(ibv_get_device_name(*device), name))
			return *device;
	return NULL;
}

static enum port_access open_device(struct inquiry *inquiry)
{
	/* Where this fails, ibv_open_device() would wait five seconds for udev. */
	int fd = open(inquiry->ports.at[0].device_file, O_RDWR | O_CLOEXEC);

	if (fd < 0)
		return ACCESS_DENIED;
	close(fd);

	struct ibv_device *device = find_device(inquiry->rdma, inquiry->hca->name);
	if (!device)
		return ACCESS_NO_PROVIDER;
	inquiry->context = ibv_open_device(device);
	return inquiry->context ? ACCESS_OK : ACCESS_DENIED;
}

/* Returns the size of a RoCE port's GID table. NCCL skips a port that it cannot query. */
static size_t query_port(struct ibv_context *context, struct port *port)
{
	struct ibv_port_attr attributes;

	if (port->number > UINT8_MAX || ibv_query_port(context, port->number, &attributes) != 0)
		return 0;

	struct probed_port *probed = NEW(struct probed_port);
	*probed = (struct probed_port){ context, attributes, clock_ms() };
	port->probed = probed;
	port->state = port_state_from(attributes.state);
	if (attributes.active_mtu >= IBV_MTU_256 && attributes.active_mtu <= IBV_MTU_4096)
		port->mtu = 128 << attributes.active_mtu;
	return port->link_layer == LINK_ROCE ? attributes.gid_tbl_len : 0;
}

/*
 * One call gives the tables of all ports, where sysfs takes a file for each of 255 entries. Short
 * tables are left to sysfs: before Linux 5.10, libibverbs reads three files an entry by itself.
 */
static bool query_gids(struct inquiry *inquiry, size_t room)
{
	if (room <= FEW_GIDS)
		return false;

	inquiry->gids.at = NEW_N(struct ibv_gid_entry, room);
	ssize_t count = ibv_query_gid_table(inquiry->context, inquiry->gids.at, room, 0);
	inquiry->gids.n = MAX(count, 0);
	return count >= 0;
}

static void inquire(void *data)
{
	struct inquiry *inquiry = data;
	enum port_access access = open_device(inquiry);
	bool manages_switches = hca_manages_switches(inquiry->hca);
	size_t room = 0;

	EACH(port, inquiry->ports) {
		port->switch_management = manages_switches;
		port->access = access;
		if (inquiry->context)
			room += query_port(inquiry->context, port);
		else
			port_read_state(inquiry->hca, port);
		port_read_details(inquiry->hca, port);
	}
	if (!query_gids(inquiry, MIN(room, MOST_GIDS)))
		EACH(port, inquiry->ports)
			port_read_gids(inquiry->hca, port);
}

struct rdma *rdma_start(const char *root)
{
	struct rdma *rdma = NEW(struct rdma);

	rdma->hcas = hcas_list(root);
	rdma->inquiries = NEW_N(struct inquiry, rdma->hcas.n);
	if (!rdma->hcas.n)
		return rdma;
	rdma->set_tuning = !getenv(MLX5_TUNING) && setenv(MLX5_TUNING, "0", 0) == 0;
	rdma->listing = timed_call_start(list_devices, rdma);
	for (size_t i = 0; i < rdma->hcas.n; i++) {
		struct inquiry *inquiry = &rdma->inquiries[i];

		*inquiry = (struct inquiry){ .rdma = rdma, .hca = &rdma->hcas.at[i] };
		EACH(port, inquiry->hca->ports)
			PUSH(inquiry->ports, *port);
		inquiry->call = timed_call_start(inquire, inquiry);
	}
	return rdma;
}

struct strings rdma_bridges(const struct rdma *rdma)
{
	struct strings bridges = { 0 };

	EACH(hca, rdma->hcas)
		EACH(bridge, hca->ports.at->pci.bridges)
			strings_add_once(&bridges, *bridge);
	return bridges;
}

static void complete_gids(const struct inquiry *inquiry, const struct node_network *network,
			  struct port *port)
{
	EACH(entry, inquiry->gids)
		if ((int)entry->port_num == port->number && port->link_layer == LINK_ROCE)
			PUSH(port->gids,
			     (struct gid){
				     .index = (int)entry->gid_index,
				     .version = entry->gid_type == IBV_GID_TYPE_ROCE_V2 ? 2 : 1,
				     .address = address_from_bytes(6, entry->gid.raw),
				     .interface =
					     network_name(network, (int)entry->ndev_ifindex) });
	EACH(gid, port->gids)
		gid->address = network_prefixed(network, gid->interface, gid->address);
}

/* Only some functions of the card that manages NVSwitches carry the mark. */
static void mark_whole_cards(struct ports ports)
{
	EACH(marked, ports)
		if (marked->switch_management)
			EACH(port, ports)
				port->switch_management |= pci_same_card(&marked->pci, &port->pci);
}

struct ports rdma_finish(struct rdma *rdma, const struct node_network *network, int64_t deadline)
{
	struct ports ports = { 0 };

	for (size_t i = 0; i < rdma->hcas.n; i++) {
		const struct inquiry *inquiry = &rdma->inquiries[i];
		bool answered = timed_call_wait(inquiry->call, deadline);
		struct ports found = { 0 };

		EACH(port, *(answered ? &inquiry->ports : &inquiry->hca->ports)) {
			PUSH(found, *port);
			if (answered)
				complete_gids(inquiry, network, LAST(found));
		}
		hca_find_interfaces(inquiry->hca, found);
		EACH(port, found)
			PUSH(ports, *port);
	}
	mark_whole_cards(ports);
	if (rdma->set_tuning)
		unsetenv(MLX5_TUNING);
	return ports;
}
