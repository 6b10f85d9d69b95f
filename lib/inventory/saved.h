// SPDX-License-Identifier: GPL-2.0-or-later
/* A saved inventory: what "snccl show --json" prints and "snccl plan" reads. */
#pragma once

#include "model/inventory.h"

#define INVENTORY_VERSION 1

/* One line, unless the stream is a terminal. docs/inventory.md describes the format. */
void inventory_write(const struct inventory *inventory, FILE *out);

struct inventories {
	VEC(struct inventory);
};

/* Appends each inventory that the text or file holds. An error names the file and the cause. */
bool inventories_parse(const char *path, const char *text, size_t size, struct inventories *to,
		       const char **error);
bool inventories_read(const char *path, struct inventories *to, const char **error);
