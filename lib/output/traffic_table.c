// SPDX-License-Identifier: GPL-2.0-or-later
/* The report's table: a row for each name, folded over the nodes that have it. */
#include "output/tell.h"
#include "util/hostlist.h"
#include "util/index.h"
#include "util/table.h"
#include "watch/traffic.h"

#define MOST_ROWS 24 /* of one kind */

/* A priority or interface with less than this on every node gets no row. */
#define VISIBLE_BYTES 1000000

struct cell {
	const char *node;
	uint64_t bytes;
};

struct row {
	const char *name;
	VEC(struct cell) cells; /* those that are known */
	struct strings unknown;
	uint64_t total;
	uint64_t most;
};

struct rows {
	VEC(struct row);
	struct index by_name;
};

static void enter(struct rows *rows, const char *name, const char *node, uint64_t bytes)
{
	size_t number = index_of_text(&rows->by_name, name);

	if (number == rows->n)
		PUSH(*rows, (struct row){ .name = name });

	struct row *row = &rows->at[number];
	if (bytes == UNKNOWN_COUNT) {
		PUSH(row->unknown, node);
		return;
	}
	PUSH(row->cells, (struct cell){ node, bytes });
	row->total = count_add(row->total, bytes);
	row->most = MAX(row->most, bytes);
}

/* Ports that are neither due nor busy would add their storage traffic, or hide what is known. */
static void enter_priorities(struct rows *rows, const struct traffic_report *report,
			     struct strings *unknown)
{
	uint64_t sums[PRIORITY_COUNT] = { 0 };
	bool counted = false;
	bool known = true;

	EACH(rail, report->rails) {
		if (!rail->roce || (!rail->due && rail->sent < VISIBLE_BYTES))
			continue;
		counted = true;
		for (int i = 0; i < PRIORITY_COUNT; i++) {
			sums[i] = count_add(sums[i], rail->priorities[i]);
			known &= sums[i] != UNKNOWN_COUNT;
		}
	}
	if (!known)
		PUSH(*unknown, report->node);
	for (int i = 0; counted && known && i < PRIORITY_COUNT; i++)
		enter(rows, fmt("%d", i), report->node, sums[i]);
}

static int by_bytes(const void *a, const void *b)
{
	return ORDER(((const struct cell *)a)->bytes, ((const struct cell *)b)->bytes);
}

static int by_name(const void *a, const void *b)
{
	return strverscmp(((const struct row *)a)->name, ((const struct row *)b)->name);
}

static int by_falling_total(const void *a, const void *b)
{
	return ORDER(((const struct row *)b)->total, ((const struct row *)a)->total) ?:
										       by_name(a, b);
}

static void name_nodes(struct strings *remarks, const char *what, struct strings nodes)
{
	if (nodes.n)
		PUSH(*remarks, fmt("%s on %s", what, hostlist_brief(nodes)));
}

static const char *outliers(const struct row *row, uint64_t median)
{
	struct strings remarks = { 0 };
	struct strings low = { 0 };
	struct strings high = { 0 };

	EACH(cell, row->cells) {
		if (median >= NOTABLE_BYTES && cell->bytes < median / 2)
			PUSH(low, cell->node);
		if (cell->bytes >= NOTABLE_BYTES && cell->bytes / 2 > median)
			PUSH(high, cell->node);
	}
	name_nodes(&remarks, "low", low);
	name_nodes(&remarks, "high", high);
	name_nodes(&remarks, "unknown", row->unknown);
	return strings_join(remarks, "; ");
}

static void add_row(struct table *table, const char *kind, struct row *row, bool one_node)
{
	if (!row->cells.n || one_node) {
		table_row(table, "%s %s\t%s", kind, row->name,
			  row->cells.n ? bytes_text(row->total) : "unknown");
		return;
	}
	SORT(row->cells, by_bytes);

	uint64_t median = row->cells.at[row->cells.n / 2].bytes;
	table_row(table, "%s %s\t%s\t%zu\t%s\t%s\t%s\t%s", kind, row->name, bytes_text(row->total),
		  row->cells.n, bytes_text(row->cells.at[0].bytes), bytes_text(median),
		  bytes_text(row->most), outliers(row, median));
}

static void add_rows(struct table *table, const char *kind, struct rows rows, bool one_node)
{
	size_t left_out = rows.n > MOST_ROWS ? rows.n - MOST_ROWS : 0;
	uint64_t rest = 0;

	SORT(rows, by_falling_total);
	for (size_t i = MOST_ROWS; i < rows.n; i++)
		rest = count_add(rest, rows.at[i].cells.n ? rows.at[i].total : UNKNOWN_COUNT);
	rows.n -= left_out;
	SORT(rows, by_name);
	EACH(row, rows)
		add_row(table, kind, row, one_node);
	if (left_out)
		table_row(table, "%zu more %ss\t%s", left_out, kind, bytes_text(rest));
}

/* The busiest always stays. Returns how many went. */
static size_t drop_idle(struct rows *rows)
{
	size_t before = rows->n;

	SORT(*rows, by_falling_total);
	KEEP(row, *rows, row == rows->at || row->most >= VISIBLE_BYTES || row->unknown.n);
	return before - rows->n;
}

static void print_note(struct strings nodes, const char *words, FILE *out)
{
	if (nodes.n)
		fprintf(out, TABLE_INDENT "%s: %s\n", hostlist_brief(nodes), words);
}

static void print_table(struct traffic_reports reports, FILE *out)
{
	struct rows rails = { 0 };
	struct rows priorities = { 0 };
	struct rows interfaces = { 0 };
	struct strings uncounted = { 0 };
	struct table table = { 0 };
	bool one_node = reports.n == 1;

	EACH(report, reports) {
		EACH(rail, report->rails)
			enter(&rails, rail->name, report->node, rail->sent);
		enter_priorities(&priorities, report, &uncounted);
		EACH(interface, report->interfaces)
			enter(&interfaces, interface->name, report->node, interface->sent);
	}
	drop_idle(&priorities);

	size_t idle = drop_idle(&interfaces);
	table_add(&table, one_node ? "PATH\tSENT" : "PATH\tSENT\tNODES\tLEAST\tMEDIAN\tMOST");
	add_rows(&table, "rail", rails, one_node);
	add_rows(&table, "priority", priorities, one_node);
	add_rows(&table, "interface", interfaces, one_node);
	table_print(&table, TABLE_INDENT, out);
	if (idle)
		fprintf(out, TABLE_INDENT "%s sent under 1 MB a node\n",
			text_counted(idle, "more interface"));
	print_note(uncounted, "the bytes of each priority are unknown", out);
}

static void print_caveats(struct traffic_reports reports, FILE *out)
{
	struct strings estimated = { 0 };
	struct strings jobs = { 0 };
	struct strings steps = { 0 };
	struct strings unknown = { 0 };

	EACH(report, reports) {
		EACH(rail, report->rails)
			if (rail->estimated)
				PUSH(estimated, report->node);
		if (report->other_steps & OTHERS_OF_OTHER_JOBS)
			PUSH(jobs, report->node);
		else if (report->other_steps & OTHERS_OF_THIS_JOB)
			PUSH(steps, report->node);
		else if (report->other_steps & OTHERS_UNKNOWN)
			PUSH(unknown, report->node);
	}
	print_note(estimated, "Soft-RoCE counts only packets, so its bytes are estimated", out);
	print_note(jobs, "other jobs ran there, and their bytes are counted too", out);
	print_note(steps, "other steps of this job ran there, and their bytes are counted too",
		   out);
	print_note(unknown, "whether other jobs ran there, and are counted too, is unknown", out);
}

struct strings report_lines(struct traffic_reports reports)
{
	struct strings nodes = { 0 };
	struct text text;
	int seconds = 0;

	if (!reports.n)
		return nodes;
	EACH(report, reports) {
		PUSH(nodes, report->node);
		seconds = MAX(seconds, report->seconds);
	}
	fprintf(text_open(&text), "snccl: report of step %s on %s, over %d s:\n",
		text_printable(reports.at->step), text_printable(hostlist_brief(nodes)), seconds);
	print_table(reports, text.stream);
	print_caveats(reports, text.stream);
	return text_split(text_close(&text), "\n");
}
