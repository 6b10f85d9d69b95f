// SPDX-License-Identifier: GPL-2.0-or-later
/* The drivers and libraries that a node has. No string is NULL: what is unknown is "". */
#pragma once

#include "model/inventory.h"

enum nvidia_module {
	NVIDIA_UNKNOWN,
	NVIDIA_OPEN,
	NVIDIA_PROPRIETARY,
};

struct software {
	const char *kernel;	      /* its release */
	bool x86;		      /* Arm servers need the IOMMU that slows these */
	struct strings modules;	      /* none if they cannot be listed */
	struct strings bound_drivers; /* the PCI drivers that have a device */
	struct strings rdma_drivers;  /* "mlx5_core 24.10-1.1.4", without a version if in-tree */
	struct strings memory_peers;  /* GPU drivers that have registered with the RDMA core */
	struct strings net_plugins;   /* the file names that the loader would find */
	enum nvidia_module nvidia_module;
	const char *rocm; /* its version */
};

struct software software_read(const char *root, const struct inventory *inventory,
			      const char *library_path);
