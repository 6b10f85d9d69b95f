// SPDX-License-Identifier: GPL-2.0-or-later
/* The PCIe path from the CPU to a device: its links, access control and IOMMU. */
#pragma once

#include "model/inventory.h"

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

struct pcie_path {
	VEC(struct pcie_hop) hops; /* the root port first and the device last; none for software */
	enum iommu iommu;
};

struct pcie_path pcie_read(const char *root, const struct pci *pci);
