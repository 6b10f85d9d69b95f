// SPDX-License-Identifier: GPL-2.0-or-later
/* The bytes that a node's ports and interfaces have sent so far, whoever sent them. */
#include <ctype.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "probe/network.h"
#include "probe/probe.h"
#include "probe/sysfs.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/timed_call.h"

/* The kernel writes all that a driver has, however small the buffer, and queues may be added. */
#define SPARE_STATISTICS 32768

#define LARGEST_TABLE ((size_t)64 << 20)
#define VPORT_RDMA "tx_vport_rdma_unicast_bytes"

/* In a port's folder. The first that can be read counts. */
static const struct {
	const char *file;
	const char *second; /* is added to it */
	uint64_t unit;
} port_sources[] = {
	{ "hw_counters/tx_rdma_ucast_bytes", NULL, 1 },		       /* ionic */
	{ "hw_counters/tx_bytes", NULL, 1 },			       /* bnxt_re, efa */
	{ "hw_counters/ip4OutOctets", "hw_counters/ip6OutOctets", 1 }, /* irdma */
	{ "counters/port_xmit_data", NULL, 4 }, /* mlx5, and all InfiniBand */
};

struct statistics {
	size_t count;
	const char *names;
	const __u64 *values;
};

/* Two calls a port, because ethtool waits for the kernel's network lock and sysfs does not. */
struct inquiry {
	const char *root;
	const struct port *port;
	struct timed_call *call;
	struct port_counters counters;
	size_t cards;
};

struct traffic_inquiry {
	const char *root;
	struct arena arena;
	const char *table; /* /proc/net/dev, or NULL */
};

static uint64_t read_count(const char *folder, const char *name)
{
	const char *text = sysfs_text(folder, name);
	char *end;
	uint64_t count = strtoull(text, &end, 10);

	return isdigit((unsigned char)*text) && !*end ? count : UNKNOWN_COUNT;
}

static void ask_port(void *data)
{
	struct inquiry *inquiry = data;
	const char *folder = fmt("%s/sys/class/infiniband/%s/ports/%d", inquiry->root,
				 inquiry->port->device, inquiry->port->number);

	for (size_t i = 0; i < COUNT(port_sources); i++) {
		uint64_t count = read_count(folder, port_sources[i].file);

		if (port_sources[i].second)
			count = count_add(count, read_count(folder, port_sources[i].second));
		/* Where InfiniBand's counter has only 32 bits, it stops at the top. */
		if (count == UNKNOWN_COUNT || (port_sources[i].unit > 1 && count == UINT32_MAX))
			continue;
		inquiry->counters.source = port_sources[i].file;
		inquiry->counters.sent = count * port_sources[i].unit;
		return;
	}
	inquiry->counters.packets = read_count(folder, "hw_counters/sent_pkts");
}

static bool ethtool(int fd, const char *interface, void *command)
{
	struct ifreq request = { .ifr_data = command };

	snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", interface);
	return ioctl(fd, SIOCETHTOOL, &request) == 0;
}

static struct statistics statistics_of(int fd, const char *interface)
{
	struct ethtool_sset_info *set = mem_alloc(1, sizeof(*set) + sizeof(*set->data));

	set->cmd = ETHTOOL_GSSET_INFO;
	set->sset_mask = 1 << ETH_SS_STATS;
	if (!ethtool(fd, interface, set) || !set->sset_mask)
		return (struct statistics){ 0 };

	size_t room = (size_t)set->data[0] + SPARE_STATISTICS;
	struct ethtool_gstrings *names = mem_alloc(1, sizeof(*names) + room * ETH_GSTRING_LEN);
	struct ethtool_stats *values = mem_alloc(1, sizeof(*values) + room * sizeof(*values->data));

	names->cmd = ETHTOOL_GSTRINGS;
	names->string_set = ETH_SS_STATS;
	values->cmd = ETHTOOL_GSTATS;
	if (!ethtool(fd, interface, names) || !ethtool(fd, interface, values) ||
	    names->len != values->n_stats)
		return (struct statistics){ 0 };
	return (struct statistics){ names->len, (const char *)names->data, values->data };
}

static uint64_t statistic(struct statistics statistics, const char *name)
{
	for (size_t i = 0; i < statistics.count; i++)
		if (strncmp(statistics.names + i * ETH_GSTRING_LEN, name, ETH_GSTRING_LEN) == 0)
			return statistics.values[i];
	return UNKNOWN_COUNT;
}

/* As mlx5 and bnxt_en name it in "ethtool -S". */
static uint64_t priority_statistic(struct statistics statistics, int priority)
{
	uint64_t count = statistic(statistics, fmt("tx_prio%d_bytes", priority));

	return count != UNKNOWN_COUNT ? count :
					statistic(statistics, fmt("tx_bytes_pri%d", priority));
}

static struct strings cards_of(const char *root, const struct port *port)
{
	struct netdevs netdevs = { .root = root };
	struct strings cards = { 0 };

	EACH(gid, port->gids) {
		struct strings devices = netdev_devices(&netdevs, gid->interface);

		EACH(device, devices)
			strings_add_once(&cards, *device);
	}
	return cards;
}

static void ask_cards(void *data)
{
	struct inquiry *inquiry = data;
	struct port_counters *sum = &inquiry->counters;
	struct strings cards = cards_of(inquiry->root, inquiry->port);
	int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	struct arena scratch = { 0 }; /* ethtool's tables take 1.3 MB a card */
	struct arena *outer = mem_use(&scratch);

	*sum = (struct port_counters){ 0 };
	inquiry->cards = cards.n;
	EACH(card, cards) {
		struct statistics statistics = statistics_of(fd, *card);

		sum->sent = count_add(sum->sent, statistic(statistics, VPORT_RDMA));
		for (int i = 0; i < PRIORITY_COUNT; i++)
			sum->priorities[i] =
				count_add(sum->priorities[i], priority_statistic(statistics, i));
	}
	mem_use(outer);
	mem_free(&scratch);
	if (fd >= 0)
		close(fd);
	if (cards.n && sum->priorities[0] != UNKNOWN_COUNT)
		sum->dcb = dcb_read(cards.at[0]);
}

static void ask_interfaces(void *data)
{
	struct traffic_inquiry *inquiry = data;
	struct arena *outer = mem_use(&inquiry->arena);
	const char *error;

	inquiry->table =
		file_read(fmt("%s/proc/net/dev", inquiry->root), LARGEST_TABLE, NULL, &error);
	mem_use(outer);
}

/* A line has "NAME:" and eight numbers for each direction, of which the first is the bytes. */
static struct interface_counters traffic_of(const char *table, const char *name)
{
	const char *label = fmt("%s:", name);
	const char *at = table ? strstr(table, label) : NULL;
	uint64_t numbers[9];
	char *end;

	while (at && at > table && !isspace((unsigned char)at[-1]))
		at = strstr(at + 1, label);
	if (!at)
		return (struct interface_counters){ UNKNOWN_COUNT, .received = UNKNOWN_COUNT };
	at += strlen(label);
	for (size_t i = 0; i < COUNT(numbers); i++, at = end)
		numbers[i] = strtoull(at, &end, 10);
	return (struct interface_counters){ numbers[8], .received = numbers[0] };
}

static uint64_t ipoib_of(const char *root, const struct port *port, const char *table)
{
	const char *folder = fmt("%s/sys/class/infiniband/%s/device/net", root, port->device);
	struct strings names = sysfs_list(folder, "");
	uint64_t sent = 0;

	EACH(name, names)
		if (sysfs_number(folder, fmt("%s/dev_port", *name), 0) == port->number - 1)
			sent = count_add(sent, traffic_of(table, *name).sent);
	return sent;
}

static struct strings rests_on(const char *root, const struct inventory *inventory,
			       const char *name)
{
	struct strings below = { 0 };

	PUSH(below, name);
	for (size_t i = 0; i < below.n; i++) {
		if (i && inventory_interface(inventory, below.at[i]))
			continue;

		struct strings lowers =
			sysfs_list(fmt("%s/sys/class/net/%s", root, below.at[i]), "lower_");
		EACH(lower, lowers)
			strings_add_once(&below, *lower);
	}
	KEEP(lower, below, *lower != name && inventory_interface(inventory, *lower));
	return below;
}

static struct port_counters nothing_known(void)
{
	struct port_counters counters = { .sent = UNKNOWN_COUNT, .packets = UNKNOWN_COUNT };

	for (int i = 0; i < PRIORITY_COUNT; i++)
		counters.priorities[i] = UNKNOWN_COUNT;
	return counters;
}

static void inquire(struct inquiry *inquiry, void (*ask)(void *), const char *root,
		    const struct port *port)
{
	*inquiry = (struct inquiry){ root, port, .counters = nothing_known() };
	/* Asking a hung card through ethtool would stall the network calls of the whole node. */
	if (port->access != ACCESS_HUNG)
		inquiry->call = timed_call_start(ask, inquiry);
}

static bool answered(const struct inquiry *inquiry, int64_t deadline)
{
	return inquiry->call && timed_call_wait(inquiry->call, deadline);
}

static struct port_counters combine(const struct inquiry *port, const struct inquiry *cards,
				    int64_t deadline)
{
	struct port_counters counters = answered(port, deadline) ? port->counters : nothing_known();

	if (!answered(cards, deadline) || !cards->cards)
		return counters;
	memcpy(counters.priorities, cards->counters.priorities, sizeof(counters.priorities));
	counters.dcb = cards->counters.dcb;
	/* The port of a bond may count only its first member. */
	if (cards->counters.sent != UNKNOWN_COUNT && (!counters.source || cards->cards > 1)) {
		counters.source = VPORT_RDMA;
		counters.sent = cards->counters.sent;
	}
	return counters;
}

struct counters counters_read(const char *root, const struct inventory *inventory)
{
	int64_t deadline = clock_ms() + PROBE_PATIENCE_MS;
	struct counters counters = { NEW_N(struct port_counters, inventory->ports.n),
				     NEW_N(struct interface_counters, inventory->interfaces.n) };
	struct inquiry *ports = NEW_N(struct inquiry, inventory->ports.n);
	struct inquiry *cards = NEW_N(struct inquiry, inventory->ports.n);
	struct traffic_inquiry *inquiry = NEW(struct traffic_inquiry);

	inquiry->root = root;
	struct timed_call *call = timed_call_start(ask_interfaces, inquiry);
	for (size_t i = 0; i < inventory->ports.n; i++) {
		inquire(&ports[i], ask_port, root, &inventory->ports.at[i]);
		if (inventory->ports.at[i].link_layer == LINK_ROCE)
			inquire(&cards[i], ask_cards, root, &inventory->ports.at[i]);
	}

	const char *table = timed_call_wait(call, deadline) ? inquiry->table : NULL;
	for (size_t i = 0; i < inventory->ports.n; i++) {
		counters.ports[i] = combine(&ports[i], &cards[i], deadline);
		if (inventory->ports.at[i].link_layer == LINK_INFINIBAND)
			counters.ports[i].ipoib = ipoib_of(root, &inventory->ports.at[i], table);
	}
	for (size_t i = 0; i < inventory->interfaces.n; i++) {
		const char *name = inventory->interfaces.at[i].name;

		counters.interfaces[i] = traffic_of(table, name);
		counters.interfaces[i].rests_on = rests_on(root, inventory, name);
	}
	if (table)
		mem_free(&inquiry->arena);
	return counters;
}
