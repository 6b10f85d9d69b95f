// SPDX-License-Identifier: GPL-2.0-or-later
/* A saved inventory: what "snccl show --json" prints and "snccl plan" reads. */
#pragma once

#include <jansson.h>

#include "model/inventory.h"

/* Readers pass over fields that they do not know, so adding one needs no new version. */
#define INVENTORY_VERSION 1

/* fields.c defines the format. Printing takes the object over: one line, except on a terminal. */
json_t *inventory_json(const struct inventory *inventory);
void inventory_print(json_t *inventory, FILE *out);

struct inventories {
	VEC(struct inventory);
};

/* Appends each inventory that the text or file holds. An error names the file and the cause. */
bool inventories_parse(const char *path, const char *text, size_t size, struct inventories *to,
		       const char **error);
bool inventories_read(const char *path, struct inventories *to, const char **error);
