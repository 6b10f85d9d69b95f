// SPDX-License-Identifier: GPL-2.0-or-later
/* A check's result as text. */
#include <ctype.h>

#include "tools/check/check.h"
#include "util/table.h"

#define LINES_OF_A_CODE 4
#define UNFOLDED_NODES 12
#define MOST_FAULTY_ROWS 10
#define WIDEST_LABEL 24

const char *grid_status(const struct check_result *result, size_t node, size_t layer)
{
	const struct endpoint *end = check_endpoint(result, node, layer);
	const char *status = result->layers ? result->layers[layer].cells[node].status : NULL;

	return end && end->error ? "unusable" : status ?: "untested";
}

/* The crossings have a column only if any traffic went from one rail to another. */
static size_t count_columns(const struct check_result *result)
{
	return result->rails.n +
	       (result->node_pairs.n && (*LAST(result->node_pairs))->layer == result->rails.n);
}

static const char *cell_text(const struct check_result *result, struct indexes row, size_t layer,
			     bool worst)
{
	char *status = text_copy(grid_status(result, row.at[0], layer));
	struct figures all = layer_figures(&result->layers[layer], row);
	const char *speed = figure(all.gbps.at[worst ? 0 : row.n / 2]);

	if (text_equal(status, "untested"))
		return "-";
	if (text_equal(status, "ok") && layer < result->rails.n)
		return fmt("%s/%s%s", speed, figure(all.micros.at[worst ? row.n - 1 : row.n / 2]),
			   result->layers[layer].cells[row.at[0]].late ? "!" : "");
	if (text_equal(status, "ok"))
		return status;
	if (text_equal(status, "slow"))
		return fmt("SLOW %s", speed);
	for (char *at = status; *at; at++)
		*at = (char)toupper(*at);
	return status;
}

static void add_row(struct table *table, const struct check_result *result, struct indexes row,
		    bool worst)
{
	struct strings names = { 0 };

	EACH(node, row)
		PUSH(names, result->peers.at[*node].name);

	const char *label = hostlist_fold(names);
	if (names.n > 1 && strlen(label) > WIDEST_LABEL)
		label = fmt("%zu nodes", names.n);
	PUSH(*table, one_string(worst ? "  the worst of them" : label));
	for (size_t layer = 0; layer < count_columns(result); layer++)
		PUSH(*LAST(*table), cell_text(result, row, layer, worst));
}

static void add_heading(struct table *table, const struct check_result *result)
{
	struct strings names = one_string("");
	struct strings rates = one_string("line rate");

	EACH(rail, result->rails) {
		PUSH(names, rail->name);
		PUSH(rates, rail->mbps ? fmt("%g", rail->mbps / 1000.0) : "?");
	}
	if (count_columns(result) > result->rails.n)
		PUSH(names, "across");
	table_add(table, strings_join(names, "\t"));
	table_add(table, strings_join(rates, "\t"));
}

static int fuller_first(const void *left, const void *right)
{
	const struct indexes *a = left;
	const struct indexes *b = right;

	return a->n != b->n ? ORDER(b->n, a->n) : ORDER(a->at[0], b->at[0]);
}

/* Folded to at most about 20 lines, with the nodes that are not well in rows of their own. */
static void print_grid(const struct check_result *result, FILE *out)
{
	bool folded = result->peers.n > UNFOLDED_NODES;
	VEC(struct indexes) rows = { 0 };
	struct index seen = { 0 };
	struct table table = { 0 };
	size_t hidden = 0;

	for (size_t node = 0; node < result->peers.n; node++) {
		struct strings statuses = { 0 };

		for (size_t layer = 0; layer < count_columns(result); layer++)
			PUSH(statuses, fmt("%s%s", grid_status(result, node, layer),
					   result->layers[layer].cells[node].late ? "!" : ""));

		size_t row = folded ? index_of_text(&seen, strings_join(statuses, " ")) : node;
		if (row == rows.n)
			PUSH(rows, (struct indexes){ 0 });
		PUSH(rows.at[row], node);
	}
	SORT(rows, fuller_first);
	add_heading(&table, result);
	EACH(row, rows) {
		if (folded && row - rows.at > MOST_FAULTY_ROWS)
			hidden += row->n;
		else
			add_row(&table, result, *row, false);
		if (row == rows.at && row->n > 1)
			add_row(&table, result, *row, true);
	}
	fputs("\nBandwidth in Gb/s / round trip in microseconds:\n", out);
	table_print(&table, "", out);
	if (hidden)
		fprintf(out, "and %zu more nodes that stand out\n", hidden);
	fputc('\n', out);
}

static void print_settings(const struct check_result *result, FILE *out)
{
	const struct usage *usage = &result->usual;
	size_t rails = 0;

	EACH(endpoint, usage->endpoints)
		rails += endpoint->rdma;
	fprintf(out, "%s, ", text_counted(result->peers.n, "node"));
	if (!rails) {
		fputs(usage->external ? "TCP only: a net plugin carries the data\n" : "TCP\n", out);
		return;
	}
	fputs(text_counted(rails, usage->roce ? "RoCE rail" : "InfiniBand rail"), out);
	if (rails > 1 && usage->isolated)
		fputs(" (isolated)", out);
	if (usage->roce)
		fprintf(out, ", class %d (DSCP %d)", usage->traffic_class,
			usage->traffic_class / 4);
	else
		fprintf(out, ", pkey index %d", usage->pkey_index);
	fprintf(out, ", service level %d\n", usage->service_level);
}

/* Those that passed on every node. */
static void print_passed_checks(const struct check_result *result, FILE *out)
{
	struct finding_set said = findings_codes(result->findings);
	struct finding_set blamed = findings_codes(result->blamed);
	struct strings passed = { 0 };

	EACH(peer, result->peers)
		EACH(check, peer->hello.checks)
			if (!said.has[check->code] && !blamed.has[check->code])
				strings_add_once(&passed, finding_kinds[check->code].name);
	if (passed.n)
		fprintf(out, "ok: %s\n", strings_join(passed, ", "));
}

static void print_group(const struct finding_group *group, const char *word, FILE *out)
{
	fprintf(out, "%s: ", word);
	if (group->nodes.n)
		fprintf(out, "%s: ", hostlist_brief(group->nodes));
	fputs(text_printable(group->first.fact), out);
	if (group->first.remedy)
		fprintf(out, "; %s", text_printable(group->first.remedy));
	fprintf(out, " [%s]\n", finding_kinds[group->first.code].name);
}

void check_print_groups(const struct check_summary *summary, enum severity severity,
			const char *word, FILE *out)
{
	size_t alike = 0;

	EACH(group, summary->groups) {
		if (group->first.severity != severity)
			continue;
		if (++alike <= LINES_OF_A_CODE)
			print_group(group, word, out);
		if (group < LAST(summary->groups) && group[1].first.severity == severity &&
		    group[1].first.code == group->first.code)
			continue;
		if (alike > LINES_OF_A_CODE)
			fprintf(out, "  and %zu more of these, which --json lists\n",
				alike - LINES_OF_A_CODE);
		alike = 0;
	}
}

static void print_verdict(const struct check_summary *summary, FILE *out)
{
	if (summary->problems)
		fputs(text_counted(summary->problems, "problem"), out);
	else
		fputs(summary->complete ? "No problems" :
					  "Not everything was tested; nothing failed",
		      out);
	if (summary->warnings)
		fprintf(out, ", %s", text_counted(summary->warnings, "warning"));
	fputs(".\n", out);
	if (summary->excluded.n)
		fprintf(out, "--exclude=%s\n", hostlist_fold(summary->excluded));
}

static void print_bus(const struct check_result *result, FILE *out)
{
	double line = check_line_gbps(result) / 8;

	fprintf(out, "all-reduce of %ld MiB over %d GPUs: bus bandwidth %s GB/s",
		result->bus.bytes >> 20, result->bus.ranks, figure(result->bus.gigabytes));
	if (line > 0 && result->peers.n > 1)
		fprintf(out, ", %.0f%% of the rails' line rate of %s GB/s",
			result->bus.gigabytes / line * 100, figure(line));
	fputc('\n', out);
}

void check_print(const struct check_result *result, FILE *out)
{
	struct check_summary summary = check_summarize(result);

	if (result->layers) {
		print_settings(result, out);
		print_grid(result, out);
	}
	if (result->bus.bytes)
		print_bus(result, out);
	print_passed_checks(result, out);
	/* The gravest come last, where the eye is when the command ends. */
	check_print_groups(&summary, SEVERITY_UNKNOWN, "unknown", out);
	check_print_groups(&summary, SEVERITY_WARNING, "warning", out);
	check_print_groups(&summary, SEVERITY_ERROR, "PROBLEM", out);
	print_verdict(&summary, out);
}
