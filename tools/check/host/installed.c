// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/check/host/rules.h"

#include <string.h>
#include <sys/utsname.h>

#include "model/pci.h"
#include "probe/library.h"
#include "probe/sysfs.h"

static const char *const net_plugins[] = {
	"libnccl-net.so", "libnccl-net-ofi.so", "libnccl-net-spcx.so",
	"librccl-net.so", "librccl-anp.so",
};

/* NCCL looks only in the first folder. RCCL also knows where other releases of OFED have it. */
static struct strings memory_peers(const char *root)
{
	struct strings peers = sysfs_list(fmt("%s/sys/kernel/mm/memory_peers", root), "");

	if (sysfs_has(root, "sys/kernel/memory_peers/amdkfd") ||
	    sysfs_has(root, "sys/memory_peers/amdkfd"))
		strings_add_once(&peers, "amdkfd");
	return peers;
}

static struct strings bound_drivers(const char *root)
{
	const char *folder = fmt("%s/sys/bus/pci/drivers", root);
	struct strings drivers = sysfs_list(folder, "");
	struct strings bound = { 0 };

	EACH(driver, drivers) {
		struct strings entries = sysfs_list(fmt("%s/%s", folder, *driver), "");

		KEEP(entry, entries, pci_address_valid(*entry));
		if (entries.n)
			PUSH(bound, *driver);
	}
	return bound;
}

/* A driver without a version of its own is the kernel's. */
static struct strings rdma_drivers(const char *root, const struct inventory *inventory,
				   const char *kernel)
{
	struct strings drivers = { 0 };

	EACH(port, inventory->ports) {
		const char *version = sysfs_text(root, fmt("sys/module/%s/version", port->driver));

		if (*port->driver)
			strings_add_once(&drivers,
					 fmt("%s %s", port->driver,
					     *version ? version : fmt("of Linux %s", kernel)));
	}
	strings_sort(&drivers);
	return drivers;
}

static enum nvidia_module nvidia_module(const char *root)
{
	const char *banner = sysfs_text(root, "proc/driver/nvidia/version");

	if (!*banner)
		return NVIDIA_UNKNOWN;
	return strstr(banner, "Open Kernel Module") ? NVIDIA_OPEN : NVIDIA_PROPRIETARY;
}

struct software software_read(const char *root, const struct inventory *inventory,
			      const char *library_path)
{
	struct utsname system = { 0 };

	uname(&system);
	struct software software = {
		.kernel = text_copy(system.release),
		.x86 = text_equal(system.machine, "x86_64"),
		.modules = sysfs_list(fmt("%s/sys/module", root), ""),
		.bound_drivers = bound_drivers(root),
		.rdma_drivers = rdma_drivers(root, inventory, system.release),
		.memory_peers = memory_peers(root),
		.nvidia_module = nvidia_module(root),
		.rocm = sysfs_text(root, "opt/rocm/.info/version"),
	};
	for (size_t i = 0; i < COUNT(net_plugins); i++)
		if (probe_library(net_plugins[i], library_path))
			PUSH(software.net_plugins, net_plugins[i]);
	return software;
}
