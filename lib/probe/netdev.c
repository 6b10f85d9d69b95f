// SPDX-License-Identifier: GPL-2.0-or-later
/* What sysfs knows of an interface, and netlink does not: the devices below it, and their speed. */
#include <limits.h>

#include "probe/network.h"
#include "probe/sysfs.h"
#include "util/index.h"

#define DEEPEST_STACK 8 /* the kernel's MAX_NEST_DEV */
#define FEW_MEMBERS 16	/* more than these, and a survey is cheaper than a look at each */

static const char *folder_of(const struct netdevs *netdevs, const char *name)
{
	return fmt("%s/sys/class/net/%s", netdevs->root, name);
}

/* Upwards from the devices, which are few, so that no container's interface is ever visited. */
struct strings netdevs_on_hardware(struct netdevs *netdevs)
{
	if (netdevs->surveyed)
		return netdevs->on_hardware;

	struct strings virtual = sysfs_list(fmt("%s/sys/devices/virtual/net", netdevs->root), "");
	struct strings found = sysfs_list(folder_of(netdevs, ""), "");
	struct index numbers = { 0 };
	EACH(name, virtual)
		index_of_text(&numbers, *name);
	KEEP(name, found, index_of_text(&numbers, *name) >= virtual.n);
	for (size_t i = 0; i < found.n; i++) {
		struct strings uppers = sysfs_list(folder_of(netdevs, found.at[i]), "upper_");

		EACH(upper, uppers)
			strings_add_once(&found, *upper);
	}
	netdevs->surveyed = true;
	return netdevs->on_hardware = found;
}

static void add_devices(struct netdevs *netdevs, const char *name, int depth, struct strings *to)
{
	if (sysfs_has(folder_of(netdevs, name), "device")) {
		strings_add_once(to, name);
	} else if (depth < DEEPEST_STACK) {
		struct strings lowers = sysfs_list(folder_of(netdevs, name), "lower_");

		EACH(lower, lowers)
			if (lowers.n <= FEW_MEMBERS ||
			    strings_have(netdevs_on_hardware(netdevs), *lower))
				add_devices(netdevs, *lower, depth + 1, to);
	}
}

struct strings netdev_devices(struct netdevs *netdevs, const char *name)
{
	struct strings devices = { 0 };

	add_devices(netdevs, name, 0, &devices);
	return devices;
}

/* Mb/s, or 0 if unknown. This asks the firmware. */
static int own_speed(const struct netdevs *netdevs, const char *name)
{
	long speed = sysfs_number(folder_of(netdevs, name), "speed", 0);

	/* "Unknown" is -1, which old kernels print as unsigned. */
	return speed > 0 && speed < INT_MAX ? (int)speed : 0;
}

static int speed_of(const struct node_network *network, const struct kernel_link *link)
{
	const struct netdevs *netdevs = &network->netdevs;
	const char *name = link->interface.name;

	EACH(device, link->devices)
		if (network->hung_cards.n &&
		    strings_have(network->hung_cards,
				 sysfs_pci(netdevs->root, "class/net", *device).address))
			return 0;
	if (strings_have(link->devices, name))
		return own_speed(netdevs, name);

	/* A bond adds up its members. A bridge would report the 10G that every veth claims. */
	int speed = sysfs_has(folder_of(netdevs, name), "bridge") ? 0 : own_speed(netdevs, name);
	if (speed)
		return speed;
	EACH(device, link->devices) {
		int own = own_speed(netdevs, *device);

		speed = MAX(speed, own);
	}
	return speed;
}

/*
 * The kernel asks for a speed with its network lock held. So more threads would gain nothing, and
 * asking a hung card would stall the whole node, which is why speeds come after the ports.
 */
void network_read_speeds(void *data)
{
	const struct node_network *network = data;

	EACH(link, network->links)
		if (link->interface.hardware)
			link->speed = speed_of(network, link);
}
