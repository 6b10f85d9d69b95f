// SPDX-License-Identifier: GPL-2.0-or-later
/* What sysfs knows of an interface, and netlink does not: the devices below it, and their speed. */
#pragma once

#include "util/text.h"

struct netdevs {
	const char *root;
	const char *folder; /* its /sys/class/net */
	bool surveyed;
	struct strings on_hardware; /* sorted */
};

struct netdevs netdevs_open(const char *root);

/* The interface itself if it is a device, else those below this bond, VLAN or bridge. */
struct strings netdev_devices(struct netdevs *netdevs, const char *name);

/* All interfaces that have any such, found at the first call. */
struct strings netdevs_on_hardware(struct netdevs *netdevs);

/* Mb/s, or 0 if unknown. This asks the firmware, so it may block. */
int netdev_speed(const char *root, const char *name, struct strings devices);
