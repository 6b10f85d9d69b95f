// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/pci_kind.h"

#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define VENDOR_NVIDIA 0x10de
#define VENDOR_AMD 0x1002
#define VENDOR_CRAY 0x17db
#define VENDOR_HPE 0x1590
#define CLASS_DISPLAY 0x03
#define CLASS_ACCELERATOR 0x12 /* Instinct MI300 and later; an NVSwitch is a bridge */
#define AMD_CONSOLE_DISPLAY 0x515e
#define CRAY_CASSINI 0x0501
#define HPE_CASSINI 0x0371

static long attribute(const char *folder, const char *name)
{
	char path[PATH_MAX];
	char text[16] = "";

	snprintf(path, sizeof(path), "%s/%s", folder, name);

	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return 0;

	long number = read(fd, text, sizeof(text) - 1) > 0 ? strtol(text, NULL, 0) : 0;
	close(fd);
	return number;
}

/* Such a GPU belongs to a virtual machine. */
static bool is_passed_through(const char *folder)
{
	char path[PATH_MAX];
	char driver[PATH_MAX] = "";

	snprintf(path, sizeof(path), "%s/driver", folder);
	return readlink(path, driver, sizeof(driver) - 1) > 0 &&
	       strcmp(basename(driver), "vfio-pci") == 0;
}

enum pci_kind pci_kind_of(const char *folder)
{
	long vendor = attribute(folder, "vendor");

	if ((vendor == VENDOR_CRAY && attribute(folder, "device") == CRAY_CASSINI) ||
	    (vendor == VENDOR_HPE && attribute(folder, "device") == HPE_CASSINI))
		return PCI_SLINGSHOT;
	if (vendor != VENDOR_NVIDIA && vendor != VENDOR_AMD)
		return PCI_OTHER;

	long class = attribute(folder, "class") >> 16;
	if ((class != CLASS_DISPLAY && class != CLASS_ACCELERATOR) || is_passed_through(folder))
		return PCI_OTHER;
	if (vendor == VENDOR_NVIDIA)
		return PCI_NVIDIA_GPU;
	return attribute(folder, "device") == AMD_CONSOLE_DISPLAY ? PCI_OTHER : PCI_AMD_GPU;
}
