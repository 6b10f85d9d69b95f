// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The kernel's small files and links. Whatever reads them takes a root, the folder that holds sys
 * and proc, which is "" for the running system.
 */
#pragma once

#include "model/inventory.h"

/* The file's first page without the white space at its end, or "" if it cannot be read. */
const char *sysfs_text(const char *folder, const char *name);

/* The same in an open folder, which spares a long table the walk through sysfs's links. */
const char *sysfs_text_at(int folder, const char *name);

/* The decimal or 0x number that the file starts with. */
long sysfs_number(const char *folder, const char *name, long otherwise);

bool sysfs_has(const char *folder, const char *name);

/* The last part of a link's target, or "". */
const char *sysfs_link(const char *folder, const char *name);

/* The entries that start with the prefix, without it, in no order. */
struct strings sysfs_list(const char *folder, const char *prefix);

/* Where a device sits, given its link in a folder of /sys such as "class/net". */
struct pci sysfs_pci(const char *root, const char *folder, const char *name);

/* gpu.c: fills in gpus, gpu_driver and Slingshot's external_fabric. Known bridges need no look. */
void gpus_read(const char *root, struct strings bridges, struct inventory *inventory,
	       int64_t deadline);
