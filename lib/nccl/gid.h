// SPDX-License-Identifier: GPL-2.0-or-later
/* Which GID NCCL 2.21 and later sends from on a RoCE port. */
#pragma once

#include "model/inventory.h"

/* The values of NCCL_IB_GID_INDEX, _ADDR_FAMILY, _ADDR_RANGE and _ROCE_VERSION_NUM, or NULL. */
struct gid_variables {
	const char *index;
	const char *family;
	const char *range;
	const char *version;
};

/* The RoCE version that the variables ask for, or 0. An index overrules it. */
int nccl_roce_version(struct gid_variables variables);

/* The table may have no such entry. When nothing matches, NCCL silently takes index 0. */
int nccl_gid_index(const struct port *port, struct gid_variables variables);
