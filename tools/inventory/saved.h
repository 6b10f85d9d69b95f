// SPDX-License-Identifier: GPL-2.0-or-later
/* A saved inventory: what "snccl show --json" prints and "snccl plan" reads. */
#pragma once

#include <jansson.h>

#include "model/inventory.h"

/* Readers pass over fields that they do not know, so adding one needs no new version. */
#define INVENTORY_VERSION 1

/* fields.c defines the format. */
json_t *inventory_json(const struct inventory *inventory);

/* One line, unless the stream is a terminal. It takes the object over. */
void inventory_print(json_t *inventory, FILE *out);

struct inventories {
	VEC(struct inventory);
};

/* Appends each inventory that the text or file holds. An error names the file and the cause. */
bool inventories_parse(const char *path, const char *text, size_t size, struct inventories *to,
		       const char **error);
bool inventories_read(const char *path, struct inventories *to, const char **error);

/* The same for a cluster's files, in which no node may come twice. Gives each file's error. */
struct strings inventories_read_all(struct strings paths, struct inventories *to);
