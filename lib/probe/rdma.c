// SPDX-License-Identifier: GPL-2.0-or-later
#include "probe/rdma.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include "probe/probe.h"
#include "probe/sysfs.h"
#include "util/clock.h"
#include "util/timed_call.h"

/* The kernel's answer must fit an attribute, whose length has 16 bits. */
#define MOST_GIDS (UINT16_MAX / sizeof(struct ibv_gid_entry))
#define FEW_GIDS 32

/* Unless this is set, mlx5 parses /proc/cpuinfo for each device, to tune what we never use. */
#define MLX5_TUNING "MLX5_STALL_CQ_POLL"

#define LOOK_EVERY_MS 500

/* The devices that libibverbs knows. */
struct listing {
	struct hcas hcas;
	struct timed_call *call;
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
		if (!text_after(hca->listed.at->driver, "mlx5_core"))
			return;
	if (text_equal(sysfs_text("/etc/libibverbs.d", "mlx5.driver"), "driver mlx5"))
		dlopen("libmlx5.so.1", RTLD_LAZY);
}

static void list_devices(void *data)
{
	struct listing *listing = data;

	load_usual_provider(listing->hcas);
	listing->devices = ibv_get_device_list(NULL);
}

static enum port_access open_device(const struct hca *hca, struct ibv_context **context)
{
	/* Where this fails, ibv_open_device() would wait five seconds for udev. */
	int fd = open(hca->ports.at->device_file, O_RDWR | O_CLOEXEC);

	if (fd < 0)
		return ACCESS_DENIED;
	close(fd);
	timed_call_wait(hca->listing->call, NEVER);
	for (struct ibv_device **device = hca->listing->devices; device && *device; device++)
		if (text_equal(ibv_get_device_name(*device), hca->ports.at->device))
			return (*context = ibv_open_device(*device)) ? ACCESS_OK : ACCESS_DENIED;
	return ACCESS_NO_PROVIDER;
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
static void query_gids(struct hca *hca, struct ibv_context *context, size_t room)
{
	struct ibv_gid_entry *table = NEW_N(struct ibv_gid_entry, room);
	ssize_t count = room > FEW_GIDS ? ibv_query_gid_table(context, table, room, 0) : -1;

	hca->gids.at = count < 0 ? NULL : table;
	hca->gids.n = MAX(count, 0);
}

static void inquire(void *data)
{
	struct hca *hca = data;
	struct ibv_context *context = NULL;
	enum port_access access = open_device(hca, &context);
	size_t room = 0;

	EACH(port, hca->ports) {
		port->access = access;
		if (context)
			room += query_port(context, port);
	}
	query_gids(hca, context, MIN(room, MOST_GIDS));
	hca_read_details(hca);
}

struct hcas rdma_start(const char *root)
{
	struct listing *listing = NEW(struct listing);

	listing->hcas = hcas_list(root);
	if (!listing->hcas.n)
		return listing->hcas;
	listing->set_tuning = !getenv(MLX5_TUNING) && setenv(MLX5_TUNING, "0", 0) == 0;
	listing->call = timed_call_start(list_devices, listing);
	EACH(hca, listing->hcas) {
		EACH(port, hca->listed)
			PUSH(hca->ports, *port);
		hca->listing = listing;
		hca->call = timed_call_start(inquire, hca);
	}
	return listing->hcas;
}

/* A card is sick if it lags behind the others. If most are late, the cause is the node's. */
static void await_cards(struct hcas hcas, int64_t last)
{
	int64_t deadline = MIN(clock_ms() + PROBE_PATIENCE_MS, last);

	for (;;) {
		int64_t look_at = MIN(clock_ms() + LOOK_EVERY_MS, deadline);
		size_t answered = 0;
		size_t late = 0;

		EACH(hca, hcas)
			if (timed_call_wait(hca->call, look_at))
				answered += hca->listed.n;
			else
				late += hca->listed.n;
		if (late > answered)
			deadline = MIN(clock_ms() + PROBE_PATIENCE_MS, last);
		if (!late || !clock_left(deadline))
			return;
	}
}

static void complete_gids(const struct hca *hca, const struct node_network *network,
			  struct port *port)
{
	EACH(entry, hca->gids)
		if ((int)entry->port_num == port->number && port->link_layer == LINK_ROCE)
			PUSH(port->gids,
			     (struct gid){ (int)entry->gid_index,
					   entry->gid_type == IBV_GID_TYPE_ROCE_V2 ? 2 : 1,
					   address_from_bytes(6, entry->gid.raw),
					   network_name(network, (int)entry->ndev_ifindex) });
	EACH(gid, port->gids)
		gid->address = network_prefixed(network, gid->interface, gid->address);
}

void rdma_finish(struct hcas hcas, const struct node_network *network, int64_t deadline,
		 struct inventory *inventory)
{
	await_cards(hcas, deadline);
	EACH(hca, hcas) {
		bool answered = timed_call_wait(hca->call, 0);
		struct ports ports = answered ? hca->ports : hca->listed;

		EACH(port, ports)
			if (answered)
				complete_gids(hca, network, port);
		hca_find_interfaces(hca, ports);
		EACH(port, ports)
			PUSH(inventory->ports, *port);
	}
	/* Only some functions of the card that manages NVSwitches carry the mark. */
	EACH(marked, inventory->ports)
		if (marked->switch_management)
			EACH(port, inventory->ports)
				port->switch_management |= pci_same_card(&marked->pci, &port->pci);
	if (hcas.n && hcas.at->listing->set_tuning)
		unsetenv(MLX5_TUNING);
}
