// SPDX-License-Identifier: GPL-2.0-or-later
/* Places on the PCI bus, as plain values. */
#pragma once

#include "model/inventory.h"

/* "0000:1a:00.0". The domain may have more digits. */
bool pci_address_valid(const char *text);

/* Whether the two are functions of one card. In a virtual machine, cards may show apart. */
bool pci_same_card(const struct pci *a, const struct pci *b);

/* How far apart two devices are, as NCCL ranks it. */
enum distance {
	DISTANCE_SWITCH,      /* PIX: one PCI switch joins them */
	DISTANCE_SWITCHES,    /* PXB: several do */
	DISTANCE_HOST_BRIDGE, /* PHB: through the CPU, below one host bridge */
	DISTANCE_NUMA,	      /* PHB too: through the CPU, within one NUMA node */
	DISTANCE_BEYOND,      /* SYS: between NUMA nodes, or not on the bus at all */
};

enum distance pci_distance(const struct pci *a, const struct pci *b);

/* Puts ports and GPUs in PCI order, with software devices last. */
void inventory_sort(struct inventory *inventory);
