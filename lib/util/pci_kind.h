// SPDX-License-Identifier: GPL-2.0-or-later
/* What a PCI device is, by its folder in sysfs. This needs only libc, as the plugin uses it too. */
#pragma once

enum pci_kind {
	PCI_OTHER,
	PCI_NVIDIA_GPU,
	PCI_AMD_GPU,
	PCI_SLINGSHOT,
};

/* The kernel answers from memory, so a sick device cannot hold the caller up. */
enum pci_kind pci_kind_of(const char *folder);
