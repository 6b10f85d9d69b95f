// SPDX-License-Identifier: GPL-2.0-or-later
#include "probe/sysfs.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#define PAGE 4096

/* Paths are many and short-lived, so they stay on the stack. One that is too long names nothing. */
static const char *join(char path[PATH_MAX], const char *folder, const char *name)
{
	return snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX ? path : "";
}

const char *sysfs_text_at(int folder, const char *name)
{
	char page[PAGE];
	int fd = openat(folder, name, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return "";

	ssize_t length = read(fd, page, sizeof(page));
	close(fd);
	while (length > 0 && isspace((unsigned char)page[length - 1]))
		length--;
	return length > 0 ? text_slice(page, length) : "";
}

const char *sysfs_text(const char *folder, const char *name)
{
	char path[PATH_MAX];

	return sysfs_text_at(AT_FDCWD, join(path, folder, name));
}

long sysfs_number(const char *folder, const char *name, long otherwise)
{
	const char *text = sysfs_text(folder, name);
	char *end;
	long number = strtol(text, &end, text_after(text, "0x") ? 16 : 10);

	return end == text ? otherwise : number;
}

bool sysfs_has(const char *folder, const char *name)
{
	char path[PATH_MAX];

	return access(join(path, folder, name), F_OK) == 0;
}

static char *target_of(const char *folder, const char *name)
{
	char path[PATH_MAX];
	char target[PATH_MAX];
	ssize_t length = readlink(join(path, folder, name), target, sizeof(target));

	return text_slice(target, length < 0 ? 0 : length);
}

const char *sysfs_link(const char *folder, const char *name)
{
	return basename(target_of(folder, name));
}

struct strings sysfs_list(const char *folder, const char *prefix)
{
	struct strings names = { 0 };
	DIR *dir = opendir(folder);

	if (!dir)
		return names;
	for (const struct dirent *entry; (entry = readdir(dir));) {
		const char *name = text_after(entry->d_name, prefix);

		if (name && !text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
			PUSH(names, text_copy(name));
	}
	closedir(dir);
	return names;
}

static uint32_t id_of(const char *device, const char *vendor_file, const char *device_file)
{
	return (uint32_t)sysfs_number(device, vendor_file, 0) << 16 |
	       (uint32_t)sysfs_number(device, device_file, 0);
}

/*
 * Broadcom's PEX switches show as two levels of switches, which NCCL counts as one. It knows the
 * inner level by these numbers, and the top four bits of the subsystem's device.
 */
static bool is_inner_level(const char *bus, const char *outer, const char *inner)
{
	static const struct {
		uint32_t id, outer, inner;
	} switches[] = { { 0x1000c010, 0x1000a, 0x1000a }, { 0x1000c030, 0x10000, 0x10001 } };

	outer = fmt("%s/%s", bus, outer);
	inner = fmt("%s/%s", bus, inner);
	uint32_t id = id_of(outer, "vendor", "device");
	for (size_t i = 0; i < COUNT(switches); i++)
		if (id == switches[i].id && id == id_of(inner, "vendor", "device"))
			return id_of(outer, "subsystem_vendor", "subsystem_device") >> 12 ==
				       switches[i].outer &&
			       id_of(inner, "subsystem_vendor", "subsystem_device") >> 12 ==
				       switches[i].inner;
	return false;
}

struct pci sysfs_pci(const char *root, const char *folder, const char *name)
{
	struct pci pci = { .address = "", .root = "", .numa = NO_NUMA };
	char *path = target_of(fmt("%s/sys/%s", root, folder), name);

	while (path) {
		const char *part = strsep(&path, "/");

		if (!*pci.address && text_after(part, "pci") && strchr(part, ':'))
			pci.root = part;
		if (!pci_address_valid(part))
			continue;
		if (*pci.address)
			PUSH(pci.bridges, pci.address);
		pci.address = part;
	}
	if (!*pci.address)
		return pci;

	const char *bus = fmt("%s/sys/bus/pci/devices", root);
	const char *device = fmt("%s/%s", bus, pci.address);
	pci.numa = (int)sysfs_number(device, "numa_node", NO_NUMA);
	pci.id = id_of(device, "vendor", "device");
	/* After the root port, every second bridge is a switch's upstream port. */
	for (size_t i = 3; i < pci.bridges.n; i += 2)
		if (is_inner_level(bus, pci.bridges.at[i - 2], pci.bridges.at[i]))
			PUSH(pci.inner, pci.bridges.at[i]);
	return pci;
}
