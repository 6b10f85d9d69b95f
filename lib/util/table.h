// SPDX-License-Identifier: GPL-2.0-or-later
/* Text in aligned columns. */
#pragma once

#include "util/text.h"

struct table {
	VEC(struct strings);
};

/* Adds a row, with a tab between cells. */
#define table_row(table, ...) table_add((table), fmt(__VA_ARGS__))
void table_add(struct table *table, const char *cells);

/* Cells are made printable on the way out. */
void table_print(const struct table *table, const char *indent, FILE *out);
