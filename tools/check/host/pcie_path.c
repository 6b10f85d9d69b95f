// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/check/host/rules.h"

#include <endian.h>
#include <fcntl.h>
#include <linux/pci_regs.h>
#include <unistd.h>

#include "probe/sysfs.h"

#define WIDEST_LINK 32 /* a device without a link reports 63 or 255 */

static bool read_config(int fd, uint32_t offset, uint32_t *value)
{
	bool complete = pread(fd, value, sizeof(*value), offset) == sizeof(*value);

	*value = le32toh(*value);
	return complete;
}

static enum acs find_acs(int fd)
{
	uint32_t offset = PCI_CFG_SPACE_SIZE;
	uint32_t value = 0;

	/* The count ends a list of capabilities that loops. */
	for (int left = PCI_CFG_SPACE_EXP_SIZE / 8; left; left--) {
		if (!read_config(fd, offset, &value) || value == UINT32_MAX)
			return ACS_UNKNOWN;
		if (PCI_EXT_CAP_ID(value) == PCI_EXT_CAP_ID_ACS) {
			if (!read_config(fd, offset + PCI_ACS_CAP, &value))
				return ACS_UNKNOWN;
			uint32_t control = value >> 16;
			return control & (PCI_ACS_RR | PCI_ACS_CR) ? ACS_REDIRECTS : ACS_DIRECT;
		}
		offset = PCI_EXT_CAP_NEXT(value);
		if (offset < PCI_CFG_SPACE_SIZE)
			return ACS_DIRECT;
	}
	return ACS_UNKNOWN;
}

static enum acs read_acs(const char *folder)
{
	int fd = open(fmt("%s/config", folder), O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return ACS_UNKNOWN;

	enum acs acs = find_acs(fd);
	close(fd);
	return acs;
}

static int read_width(const char *folder, const char *name)
{
	long width = sysfs_number(folder, name, 0);

	return width > 0 && width <= WIDEST_LINK ? (int)width : 0;
}

static const char *folder_of(const char *root, const char *address)
{
	return fmt("%s/sys/bus/pci/devices/%s", root, address);
}

static struct pcie_hop read_hop(const char *folder, const char *address)
{
	return (struct pcie_hop){
		.address = address,
		.width = read_width(folder, "current_link_width"),
		.most_width = read_width(folder, "max_link_width"),
		.speed = strtod(sysfs_text(folder, "current_link_speed"), NULL),
		.most_speed = strtod(sysfs_text(folder, "max_link_speed"), NULL),
	};
}

static enum iommu read_iommu(const char *root, const char *folder)
{
	const char *type = sysfs_text(folder, "iommu_group/type");

	if (text_equal(type, "identity"))
		return IOMMU_PASSTHROUGH;
	if (text_after(type, "DMA"))
		return IOMMU_TRANSLATES;

	bool would_show = sysfs_has(root, "sys/kernel/iommu_groups") && sysfs_has(folder, ".");
	return would_show && !*sysfs_link(folder, "iommu_group") ? IOMMU_OFF : IOMMU_UNKNOWN;
}

struct pcie_path pcie_read(const char *root, const struct pci *pci)
{
	const char *folder = folder_of(root, pci->address);
	struct pcie_path path = { 0 };

	if (!*pci->address)
		return path;
	EACH(bridge, pci->bridges) {
		PUSH(path.hops, read_hop(folder_of(root, *bridge), *bridge));
		LAST(path.hops)->acs = read_acs(folder_of(root, *bridge));
	}
	/* A virtual function has no link of its own. */
	PUSH(path.hops, read_hop(sysfs_has(folder, "physfn") ? fmt("%s/physfn", folder) : folder,
				 pci->address));
	path.iommu = read_iommu(root, folder);
	return path;
}
