// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/table.h"

/* A cell wider than this pushes its own row out, instead of widening the column for all. */
#define WIDEST_COLUMN 48

void table_add(struct table *table, const char *cells)
{
	struct strings row = { 0 };

	for (char *rest = text_copy(cells); rest;)
		PUSH(row, text_printable(strsep(&rest, "\t")));
	while (row.n && !**LAST(row))
		row.n--;
	PUSH(*table, row);
}

static int width_of(const char *cell)
{
	int width = 0;

	for (; *cell; cell++)
		width += (*cell & 0xc0) != 0x80;
	return width;
}

void table_print(const struct table *table, const char *indent, FILE *out)
{
	VEC(int) widths = { 0 };

	EACH(row, *table)
		for (size_t i = 0; i < row->n; i++) {
			if (i == widths.n)
				PUSH(widths, 0);
			if (width_of(row->at[i]) <= WIDEST_COLUMN)
				widths.at[i] = MAX(widths.at[i], width_of(row->at[i]));
		}
	EACH(row, *table) {
		fputs(indent, out);
		for (size_t i = 0; i < row->n && i < widths.n; i++) {
			int gap = MAX(widths.at[i] - width_of(row->at[i]), 0) + 2;

			fprintf(out, "%s%*s", row->at[i], i + 1 < row->n ? gap : 0, "");
		}
		fputc('\n', out);
	}
}
