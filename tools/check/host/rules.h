// SPDX-License-Identifier: GPL-2.0-or-later
/* The two halves of the host checks: what is read from the node, and the pure rules that judge it.
 */
#pragma once

#include <sys/types.h>

#include "probe/dcb.h"
#include "tools/check/host/checks.h"

enum acs {
	ACS_UNKNOWN, /* only root may read it */
	ACS_DIRECT,
	ACS_REDIRECTS, /* traffic between peers takes a detour through the CPU */
};

enum iommu {
	IOMMU_UNKNOWN,
	IOMMU_OFF,
	IOMMU_PASSTHROUGH,
	IOMMU_TRANSLATES,
};

/* A bridge or device. Its numbers are 0 where unknown. */
struct pcie_hop {
	const char *address;
	int width;
	int most_width;
	double speed; /* GT/s */
	double most_speed;
	enum acs acs;
};

/* From the CPU to a device. */
struct pcie_path {
	VEC(struct pcie_hop) hops; /* the root port first and the device last; none for software */
	enum iommu iommu;
};

struct pcie_path pcie_read(const char *root, const struct pci *pci);

enum nvidia_module {
	NVIDIA_UNKNOWN,
	NVIDIA_OPEN,
	NVIDIA_PROPRIETARY,
};

/* The drivers and libraries that a node has. No string is NULL: what is unknown is "". */
struct software {
	const char *kernel;	      /* its release */
	bool x86;		      /* Arm servers need the IOMMU that slows these */
	struct strings modules;	      /* none if they cannot be listed */
	struct strings bound_drivers; /* the PCI drivers that have a device */
	struct strings rdma_drivers;  /* "mlx5_core 24.10-1.1.4" or "mlx5_core of Linux 6.1" */
	struct strings memory_peers;  /* GPU drivers that have registered with the RDMA core */
	struct strings net_plugins;   /* the file names that the loader would find */
	enum nvidia_module nvidia_module;
	const char *rocm; /* its version */
};

struct software software_read(const char *root, const struct inventory *inventory,
			      const char *library_path);

struct host_rail {
	const struct port *port;
	const char *name; /* "mlx5_0:1" */
	struct pcie_path pcie;
	struct dcb dcb;
	mode_t file_mode; /* of its device file; 0 if there is none */
	struct link_reading reading;
};

struct host_gpu {
	const struct gpu *gpu;
	struct pcie_path pcie;
};

struct host_facts {
	const struct inventory *inventory;
	int traffic_class;
	int service_level;
	bool for_all_jobs;
	VEC(struct host_rail) rails;
	VEC(struct host_gpu) gpus;
	struct software software;
};

void host_judge_rails(const struct host_facts *facts, struct findings *checks);
void host_judge_pcie(const struct host_facts *facts, struct findings *checks);
void host_judge_software(const struct host_facts *facts, struct findings *checks);

/* What one rule found: VERDICT(severity, fact[, remedy]). */
#define VERDICT(...) VERDICT_OF(__VA_ARGS__, NULL, NULL)
#define VERDICT_OF(level, what, cure, ...) \
	((struct finding){ .severity = (level), .fact = (what), .remedy = (cure) })

/* Makes the verdict a finding. The subject is "mlx5_0:1", "GPU 3", or NULL for the whole node. */
static inline void host_add(struct findings *checks, enum finding_code code, const char *subject,
			    struct finding verdict)
{
	verdict.code = code;
	if (subject)
		PUSH(verdict.devices, subject);
	PUSH(*checks, verdict);
}
