// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether the drivers are there, and the versions that should be alike on all nodes. */
#include <string.h>

#include "tools/check/host_rules.h"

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

static struct host_verdict judge_modules(const struct host_facts *facts)
{
	const char *gpu_module = uses_amd(facts) ? "amdgpu" : "nvidia";
	const char *rdma_module = missing_rdma_module(facts);
	bool lacks_gpu_module = facts->inventory->gpus.n && !loaded(facts, gpu_module);

	if (lacks_uverbs(facts))
		return VERDICT(HOST_FAILED, "ib_uverbs is not loaded, so no program can use RDMA",
			       "run modprobe ib_uverbs");
	if (!facts->software.modules.n)
		return VERDICT(HOST_UNKNOWN, "/sys/module cannot be read");
	if (lacks_gpu_module)
		return VERDICT(HOST_FAILED, fmt("there are GPUs, but %s is not loaded", gpu_module),
			       fmt("run modprobe %s, and see dmesg if that fails", gpu_module));
	if (rdma_module)
		return VERDICT(HOST_WARNING,
			       fmt("%s is not loaded, so its cards offer no RDMA", rdma_module),
			       fmt("run modprobe %s", rdma_module));
	return VERDICT(HOST_OK, "the drivers of the cards and GPUs are loaded");
}

static struct host_verdict judge_nvidia_gpudirect(const struct host_facts *facts)
{
	const struct software *software = &facts->software;

	if (loaded(facts, "nvidia_peermem") || strings_have(software->memory_peers, "nv_mem") ||
	    strings_have(software->memory_peers, "nv_mem_nc"))
		return VERDICT(HOST_OK, "through peermem", NULL, "peermem");
	if (!software->modules.n || software->nvidia_module == NVIDIA_UNKNOWN)
		return VERDICT(HOST_UNKNOWN, "the state of NVIDIA's driver cannot be read");
	if (software->nvidia_module == NVIDIA_PROPRIETARY)
		return VERDICT(HOST_WARNING,
			       "neither peermem nor DMA-BUF, so data is copied through host memory",
			       "run modprobe nvidia_peermem, or use NVIDIA's open kernel modules",
			       "none");
	/* Enterprise kernels bring DMA-BUF to older releases, and do not say so. */
	if (strverscmp(software->kernel, FIRST_KERNEL_WITH_DMABUF) < 0)
		return VERDICT(HOST_UNKNOWN,
			       fmt("no peermem, and Linux %s may lack DMA-BUF", software->kernel),
			       "run modprobe nvidia_peermem");
	return VERDICT(HOST_OK, "through DMA-BUF", NULL, "DMA-BUF");
}

static struct host_verdict judge_gpudirect(const struct host_facts *facts)
{
	if (!uses_amd(facts))
		return judge_nvidia_gpudirect(facts);
	if (strings_have(facts->software.memory_peers, "amdkfd"))
		return VERDICT(HOST_OK, "through peermem", NULL, "peermem");
	return VERDICT(HOST_UNKNOWN, "amdgpu shows no peermem, and only RCCL can tell of DMA-BUF",
		       "run a job with --nccl-profile=debug, and give its output to snccl logs");
}

/* A value that one node cannot judge, and that the others' may show to be odd. */
static void compare(struct host_checks *checks, const char *name, const char *value)
{
	host_add(checks, name, "",
		 *value ? VERDICT(HOST_OK, value, NULL, value) :
			  VERDICT(HOST_UNKNOWN, "it cannot be read"));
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

/* A driver without a version of its own is the kernel's. */
static const char *rdma_drivers_of(const struct software *software)
{
	struct strings drivers = { 0 };

	EACH(driver, software->rdma_drivers)
		PUSH(drivers, strchr(*driver, ' ') ?
				      *driver :
				      fmt("%s of Linux %s", *driver, software->kernel));
	return strings_join(drivers, ", ");
}

void host_judge_software(const struct host_facts *facts, struct host_checks *checks)
{
	const struct software *software = &facts->software;
	const struct inventory *inventory = facts->inventory;

	host_add(checks, "kernel-modules", "", judge_modules(facts));
	if (inventory->gpus.n && facts->rails.n)
		host_add(checks, "gpudirect", "", judge_gpudirect(facts));
	if (facts->rails.n) {
		compare(checks, "rdma-driver", rdma_drivers_of(software));
		compare(checks, "firmware", firmware_of(facts));
	}
	compare(checks, "gpu-count", fmt("%zu", inventory->gpus.n));
	if (inventory->gpus.n)
		compare(checks, "gpu-driver", inventory->gpu_driver);
	if (uses_amd(facts))
		compare(checks, "rocm", software->rocm);
	compare(checks, "net-plugin",
		software->net_plugins.n ? strings_join(software->net_plugins, ", ") : "none");
}
