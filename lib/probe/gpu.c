// SPDX-License-Identifier: GPL-2.0-or-later
/* What the PCI bus shows: GPUs, and the cards of a fabric that has no verbs. */
#include <limits.h>

#include "probe/sysfs.h"
#include "util/pci_kind.h"
#include "util/timed_call.h"

static const char *const modules[] = { [GPU_NVIDIA] = "nvidia", [GPU_AMD] = "amdgpu" };

struct numbering {
	const char *root;
	const struct gpu *gpus;
	size_t count;
	long *device_files; /* one for each GPU */
};

static void scan_bus(const char *root, struct strings bridges, struct inventory *inventory)
{
	const char *bus = fmt("%s/sys/bus/pci/devices", root);
	struct strings addresses = sysfs_list(bus, "");

	KEEP(address, addresses, !strings_have(bridges, *address));
	EACH(address, addresses) {
		enum pci_kind kind = pci_kind_of(fmt("%s/%s", bus, *address));

		if (kind == PCI_NVIDIA_GPU || kind == PCI_AMD_GPU)
			PUSH(inventory->gpus,
			     (struct gpu){ .vendor = kind == PCI_AMD_GPU ? GPU_AMD : GPU_NVIDIA,
					   .pci = sysfs_pci(root, "bus/pci/devices", *address) });
		else if (kind == PCI_SLINGSHOT)
			inventory->external_fabric = "slingshot";
	}
	inventory_sort(inventory);
}

/* The number in the name of its device file. One that has none comes last. */
static long device_file_of(const char *root, const struct gpu *gpu)
{
	static const char key[] = "Device Minor:";

	if (gpu->vendor == GPU_AMD) {
		struct strings nodes = sysfs_list(
			fmt("%s/sys/bus/pci/devices/%s/drm", root, gpu->pci.address), "renderD");

		return nodes.n ? strtol(nodes.at[0], NULL, 10) : LONG_MAX;
	}

	const char *folder = fmt("%s/proc/driver/nvidia/gpus/%s", root, gpu->pci.address);
	const char *line = strstr(sysfs_text(folder, "information"), key);
	return line ? strtol(line + strlen(key), NULL, 10) : LONG_MAX;
}

/* NVIDIA's driver answers under a lock, which a GPU that has fallen off the bus can hold. */
static void find_device_files(void *data)
{
	const struct numbering *numbering = data;

	for (size_t i = 0; i < numbering->count; i++)
		numbering->device_files[i] = device_file_of(numbering->root, &numbering->gpus[i]);
}

/* By device file, then in PCI order. NVIDIA's come first: an AMD one beside them is the CPU's. */
static int rank_of(const struct numbering *numbering, const long *device_files, size_t own)
{
	int rank = 0;

	for (size_t i = 0; i < numbering->count; i++) {
		int order = ORDER(numbering->gpus[i].vendor, numbering->gpus[own].vendor);

		if (!order && device_files)
			order = ORDER(device_files[i], device_files[own]);
		rank += order ? order < 0 : i < own;
	}
	return rank;
}

void gpus_read(const char *root, struct strings bridges, struct inventory *inventory,
	       int64_t deadline)
{
	scan_bus(root, bridges, inventory);
	if (sysfs_list(fmt("%s/sys/class/cxi", root), "cxi").n)
		inventory->external_fabric = "slingshot";
	if (!inventory->gpus.n)
		return;

	struct numbering *numbering = NEW(struct numbering);
	*numbering = (struct numbering){ root, inventory->gpus.at, inventory->gpus.n,
					 NEW_N(long, inventory->gpus.n) };
	bool answered = timed_call_wait(timed_call_start(find_device_files, numbering), deadline);
	for (size_t i = 0; i < inventory->gpus.n; i++) {
		struct gpu *gpu = &inventory->gpus.at[i];

		gpu->index = rank_of(numbering, answered ? numbering->device_files : NULL, i);
		if (gpu->index == 0)
			inventory->gpu_driver = sysfs_text(
				fmt("%s/sys/module/%s", root, modules[gpu->vendor]), "version");
	}
}
