// SPDX-License-Identifier: GPL-2.0-or-later
/* What the PCI bus shows: GPUs, and the cards of a fabric that has no verbs. */
#pragma once

#include "model/inventory.h"

/* Fills in gpus, gpu_driver, and external_fabric for Slingshot. Known bridges need no look. */
void gpus_read(const char *root, struct strings bridges, struct inventory *inventory,
	       int64_t deadline);
