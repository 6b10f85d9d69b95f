// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether the drivers are there, and the versions that should be alike on all nodes. */
#include <string.h>

#include "tools/check/host/rules.h"

#define FIRST_KERNEL_WITH_DMABUF "5.12" /* for RDMA */

/* Cards that are bought for RDMA. Other makers' are as often meant as plain Ethernet. */
static const struct {
	const char *driver;
	const char *module;
} rdma_modules[] = { { "mlx5_core", "mlx5_ib" }, { "mlx4_core", "mlx4_ib" } };

static bool loaded(const struct host_facts *facts, const char *module)
{
	return strings_have(facts->software.modules, module);
}

/* The vendor of the GPUs that jobs use, which come first in Slurm's order. */
static bool uses_amd(const struct host_facts *facts)
{
	EACH(gpu, facts->inventory->gpus)
		if (gpu->index == 0)
			return gpu->vendor == GPU_AMD;
	return false;
}

static const char *missing_rdma_module(const struct host_facts *facts)
{
	for (size_t i = 0; i < COUNT(rdma_modules); i++) {
		bool has_port = false;

		EACH(port, facts->inventory->ports)
			has_port |= text_equal(port->driver, rdma_modules[i].driver);
		if (!has_port && !loaded(facts, rdma_modules[i].module) &&
		    strings_have(facts->software.bound_drivers, rdma_modules[i].driver))
			return rdma_modules[i].module;
	}
	return NULL;
}

static bool lacks_uverbs(const struct host_facts *facts)
{
	EACH(port, facts->inventory->ports)
		if (*port->device_file)
			return false;
	return facts->inventory->ports.n && !loaded(facts, "ib_uverbs");
}

static struct finding judge_modules(const struct host_facts *facts)
{
	const char *gpu_module = uses_amd(facts) ? "amdgpu" : "nvidia";
	const char *rdma_module = missing_rdma_module(facts);
	bool lacks_gpu_module = facts->inventory->gpus.n && !loaded(facts, gpu_module);

	if (lacks_uverbs(facts))
		return VERDICT(SEVERITY_ERROR,
			       "ib_uverbs is not loaded, so no program can use RDMA",
			       "run modprobe ib_uverbs");
	if (!facts->software.modules.n)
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

static struct finding judge_nvidia_gpudirect(const struct host_facts *facts)
{
	const struct software *software = &facts->software;
	bool has_dmabuf = software->modules.n && software->nvidia_module == NVIDIA_OPEN &&
			  strverscmp(software->kernel, FIRST_KERNEL_WITH_DMABUF) >= 0;

	if (strings_have(software->memory_peers, "nv_mem"))
		return VERDICT(SEVERITY_OK, "through peermem");
	if (has_dmabuf)
		return VERDICT(SEVERITY_OK, "through DMA-BUF");
	if (loaded(facts, "nvidia_peermem") || strings_have(software->memory_peers, "nv_mem_nc"))
		return VERDICT(software->nvidia_module == NVIDIA_PROPRIETARY ? SEVERITY_WARNING :
									       SEVERITY_UNKNOWN,
			       "peermem is loaded, but NCCL before 2.23 may miss it, as "
			       "/sys/kernel/mm/memory_peers/nv_mem is absent",
			       "use a later NCCL, or NVIDIA's open kernel modules");
	if (!software->modules.n || software->nvidia_module == NVIDIA_UNKNOWN)
		return VERDICT(SEVERITY_UNKNOWN, "the state of NVIDIA's driver cannot be read");
	if (software->nvidia_module == NVIDIA_PROPRIETARY)
		return VERDICT(SEVERITY_WARNING,
			       "neither peermem nor DMA-BUF, so data is copied through host memory",
			       "run modprobe nvidia_peermem, or use NVIDIA's open kernel modules");
	/* Enterprise kernels bring DMA-BUF to older releases, and do not say so. */
	return VERDICT(SEVERITY_UNKNOWN,
		       fmt("no peermem, and Linux %s may lack DMA-BUF", software->kernel),
		       "run modprobe nvidia_peermem");
}

static struct finding judge_gpudirect(const struct host_facts *facts)
{
	if (!uses_amd(facts))
		return judge_nvidia_gpudirect(facts);
	if (strings_have(facts->software.memory_peers, "amdkfd"))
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

static const char *firmware_of(const struct host_facts *facts)
{
	struct strings versions = { 0 };

	EACH(rail, facts->rails)
		if (*rail->port->firmware)
			strings_add_once(&versions, rail->port->firmware);
	strings_sort(&versions);
	return strings_join(versions, ", ");
}

void host_judge_software(const struct host_facts *facts, struct findings *checks)
{
	const struct software *software = &facts->software;
	const struct inventory *inventory = facts->inventory;

	host_add(checks, FINDING_KERNEL_MODULES, NULL, judge_modules(facts));
	if (inventory->gpus.n && facts->rails.n)
		host_add(checks, FINDING_GPUDIRECT, NULL, judge_gpudirect(facts));
	if (facts->rails.n) {
		compare(checks, FINDING_RDMA_DRIVER, strings_join(software->rdma_drivers, ", "));
		compare(checks, FINDING_FIRMWARE, firmware_of(facts));
	}
	compare(checks, FINDING_GPU_COUNT, fmt("%zu", inventory->gpus.n));
	if (inventory->gpus.n)
		compare(checks, FINDING_GPU_DRIVER, inventory->gpu_driver);
	if (uses_amd(facts))
		compare(checks, FINDING_ROCM, software->rocm);
	compare(checks, FINDING_NET_PLUGIN,
		software->net_plugins.n ? strings_join(software->net_plugins, ", ") : "none");
}
