// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether the drivers are there, and the versions that should be alike on all nodes. */
#include "probe/software.h"
#include "probe/sysfs.h"
#include "tools/check/host/checks.h"

#define FIRST_KERNEL_WITH_DMABUF "5.12" /* for RDMA */

/* Cards that are bought for RDMA. Other makers' are as often meant as plain Ethernet. */
static const struct {
	const char *driver;
	const char *module;
} rdma_modules[] = { { "mlx5_core", "mlx5_ib" }, { "mlx4_core", "mlx4_ib" } };

static const char *const net_plugins[] = {
	"libnccl-net.so", "libnccl-net-ofi.so", "libnccl-net-spcx.so",
	"librccl-net.so", "librccl-anp.so",
};

/* The vendor of the GPUs that jobs use, which come first in Slurm's order. */
static bool uses_amd(const struct host_query *host)
{
	EACH(gpu, host->inventory->gpus)
		if (gpu->index == 0)
			return gpu->vendor == GPU_AMD;
	return false;
}

static const char *missing_rdma_module(const struct host_query *host, struct strings modules)
{
	for (size_t i = 0; i < COUNT(rdma_modules); i++) {
		struct strings cards = sysfs_list(
			fmt("%s/sys/bus/pci/drivers/%s", host->root, rdma_modules[i].driver), "");
		bool has_port = false;

		KEEP(entry, cards, pci_address_valid(*entry));
		EACH(port, host->inventory->ports)
			has_port |= text_equal(port->driver, rdma_modules[i].driver);
		if (cards.n && !has_port && !strings_have(modules, rdma_modules[i].module))
			return rdma_modules[i].module;
	}
	return NULL;
}

static struct finding judge_modules(const struct host_query *host, struct strings modules)
{
	const char *gpu_module = uses_amd(host) ? "amdgpu" : "nvidia";
	const char *rdma_module = missing_rdma_module(host, modules);
	bool lacks_gpu_module = host->inventory->gpus.n && !strings_have(modules, gpu_module);
	bool has_file = false;

	EACH(port, host->inventory->ports)
		has_file |= *port->device_file != '\0';
	if (host->inventory->ports.n && !has_file && !strings_have(modules, "ib_uverbs"))
		return VERDICT(SEVERITY_ERROR,
			       "ib_uverbs is not loaded, so no program can use RDMA",
			       "run modprobe ib_uverbs");
	if (!modules.n)
		return VERDICT(SEVERITY_UNKNOWN, "/sys/module cannot be read");
	if (lacks_gpu_module)
		return VERDICT(SEVERITY_ERROR,
			       fmt("there are GPUs, but %s is not loaded", gpu_module),
			       fmt("run modprobe %s, and see dmesg if that fails", gpu_module));
	if (rdma_module)
		return VERDICT(SEVERITY_WARNING,
			       fmt("%s is not loaded, so its cards offer no RDMA", rdma_module),
			       fmt("run modprobe %s", rdma_module));
	return VERDICT(SEVERITY_OK, "the drivers of the cards and GPUs are loaded");
}

static struct finding judge_nvidia_gpudirect(const struct host_query *host, struct strings modules)
{
	const char *peers = fmt("%s/sys/kernel/mm/memory_peers", host->root);
	const char *banner = sysfs_text(host->root, "proc/driver/nvidia/version");
	bool open = strstr(banner, "Open Kernel Module");

	if (sysfs_has(peers, "nv_mem"))
		return VERDICT(SEVERITY_OK, "through peermem");
	if (modules.n && open && strverscmp(host->system.release, FIRST_KERNEL_WITH_DMABUF) >= 0)
		return VERDICT(SEVERITY_OK, "through DMA-BUF");
	if (strings_have(modules, "nvidia_peermem") || sysfs_has(peers, "nv_mem_nc"))
		return VERDICT(*banner && !open ? SEVERITY_WARNING : SEVERITY_UNKNOWN,
			       "peermem is loaded, but NCCL before 2.23 may miss it, as "
			       "/sys/kernel/mm/memory_peers/nv_mem is absent",
			       "use a later NCCL, or NVIDIA's open kernel modules");
	if (!modules.n || !*banner)
		return VERDICT(SEVERITY_UNKNOWN, "the state of NVIDIA's driver cannot be read");
	if (!open)
		return VERDICT(SEVERITY_WARNING,
			       "neither peermem nor DMA-BUF, so data is copied through host memory",
			       "run modprobe nvidia_peermem, or use NVIDIA's open kernel modules");
	/* Enterprise kernels bring DMA-BUF to older releases, and do not say so. */
	return VERDICT(SEVERITY_UNKNOWN,
		       fmt("no peermem, and Linux %s may lack DMA-BUF", host->system.release),
		       "run modprobe nvidia_peermem");
}

/* NCCL looks only in the first folder. RCCL also knows where other releases of OFED have it. */
static struct finding judge_amd_gpudirect(const struct host_query *host)
{
	if (sysfs_has(host->root, "sys/kernel/mm/memory_peers/amdkfd") ||
	    sysfs_has(host->root, "sys/kernel/memory_peers/amdkfd") ||
	    sysfs_has(host->root, "sys/memory_peers/amdkfd"))
		return VERDICT(SEVERITY_OK, "through peermem");
	return VERDICT(SEVERITY_UNKNOWN,
		       "amdgpu shows no peermem, and only RCCL can tell of DMA-BUF",
		       "run a job with --nccl-profile=debug, and give its output to snccl logs");
}

/* One node cannot judge a version. It is the check's fact, which is compared between nodes. */
static void compare(struct findings *checks, enum finding_code code, const char *value)
{
	host_add(checks, code, NULL,
		 *value ? VERDICT(SEVERITY_OK, value) :
			  VERDICT(SEVERITY_UNKNOWN, "it cannot be read"));
}

static void compare_rail_versions(const struct host_query *host, struct findings *checks)
{
	struct strings drivers = { 0 };
	struct strings firmware = { 0 };

	EACH(port, host->inventory->ports) {
		const char *version =
			sysfs_text(host->root, fmt("sys/module/%s/version", port->driver));

		/* A driver without a version of its own is the kernel's. */
		if (*port->driver)
			strings_add_once(
				&drivers,
				fmt("%s %s", port->driver,
				    *version ? version : fmt("of Linux %s", host->system.release)));
	}
	EACH(rail, host->ports)
		if (*(*rail)->firmware)
			strings_add_once(&firmware, (*rail)->firmware);
	strings_sort(&drivers);
	strings_sort(&firmware);
	compare(checks, FINDING_RDMA_DRIVER, strings_join(drivers, ", "));
	compare(checks, FINDING_FIRMWARE, strings_join(firmware, ", "));
}

void host_judge_software(const struct host_query *host, struct findings *checks)
{
	const struct inventory *inventory = host->inventory;
	struct strings modules = sysfs_list(fmt("%s/sys/module", host->root), "");
	struct strings plugins = { 0 };

	host_add(checks, FINDING_KERNEL_MODULES, NULL, judge_modules(host, modules));
	if (inventory->gpus.n && host->ports.n)
		host_add(checks, FINDING_GPUDIRECT, NULL,
			 uses_amd(host) ? judge_amd_gpudirect(host) :
					  judge_nvidia_gpudirect(host, modules));
	if (host->ports.n)
		compare_rail_versions(host, checks);
	compare(checks, FINDING_GPU_COUNT, fmt("%zu", inventory->gpus.n));
	if (inventory->gpus.n)
		compare(checks, FINDING_GPU_DRIVER, inventory->gpu_driver);
	if (uses_amd(host))
		compare(checks, FINDING_ROCM, sysfs_text(host->root, "opt/rocm/.info/version"));
	for (size_t i = 0; i < COUNT(net_plugins); i++)
		if (probe_library(net_plugins[i], host->library_path))
			PUSH(plugins, net_plugins[i]);
	compare(checks, FINDING_NET_PLUGIN, plugins.n ? strings_join(plugins, ", ") : "none");
}
