// SPDX-License-Identifier: GPL-2.0-or-later
/* The node-by-rail table. */
#include <ctype.h>
#include <string.h>

#include "tools/check/summary.h"
#include "util/hostlist.h"
#include "util/table.h"

#define UNFOLDED_NODES 12
#define MOST_FAULTY_ROWS 10
#define WIDEST_LABEL 24

struct row {
	const char *statuses;
	VEC(size_t) nodes;
};

const char *grid_status(const struct check_result *result, size_t node, size_t layer)
{
	static const char *const failures[] = {
		[OUTCOME_STALLED] = "stalls", [OUTCOME_DEAD] = "dead", [OUTCOME_TOO_LARGE] = "mtu"
	};
	const struct schedule *schedule = &result->schedule;

	if (!check_takes_part(result, node) ||
	    (layer < schedule->rails.n && !check_endpoint(result, node, layer)))
		return "untested";
	if (layer < schedule->rails.n && !schedule->usable[node * schedule->rails.n + layer])
		return "unusable";

	const struct cell *cell = result->verdicts ? &result->verdicts[layer].cells[node] : NULL;
	if (!cell || cell->standing == STANDING_UNTESTED)
		return "untested";
	if (cell->failure)
		return failures[cell->failure->result.outcome];
	return cell->standing == STANDING_GOOD ? "ok" : "slow";
}

/* Whether any traffic went from one rail to another. */
static bool grid_crossed(const struct check_result *result)
{
	return result->schedule.node_pairs.n &&
	       LAST(result->schedule.node_pairs)->layer == result->schedule.rails.n;
}

static const char *shout(const char *word)
{
	char *loud = text_copy(word);

	for (char *at = loud; *at; at++)
		*at = (char)toupper(*at);
	return loud;
}

static const char *cell_text(const struct check_result *result, const struct row *row, size_t layer,
			     bool worst)
{
	const char *status = grid_status(result, row->nodes.at[0], layer);
	bool good = text_equal(status, "ok");
	size_t count = row->nodes.n;
	double *gbps = NEW_N(double, count);
	double *micros = NEW_N(double, count);

	if (text_equal(status, "untested"))
		return "-";
	if (layer == result->schedule.rails.n || (!good && !text_equal(status, "slow")))
		return good ? status : shout(status);
	for (size_t i = 0; i < count; i++) {
		gbps[i] = result->verdicts[layer].cells[row->nodes.at[i]].gbps;
		micros[i] = result->verdicts[layer].cells[row->nodes.at[i]].micros;
	}
	qsort(gbps, count, sizeof(*gbps), lower_first);
	qsort(micros, count, sizeof(*micros), lower_first);

	const char *speed = figure(gbps[worst ? 0 : count / 2]);
	if (!good)
		return fmt("SLOW %s", speed);
	return fmt("%s/%s%s", speed, figure(micros[worst ? count - 1 : count / 2]),
		   result->verdicts[layer].cells[row->nodes.at[0]].late ? "!" : "");
}

static size_t count_layers(const struct check_result *result)
{
	return result->schedule.rails.n + grid_crossed(result);
}

static void add_row(struct table *table, const struct check_result *result, const struct row *row,
		    const char *label, bool worst)
{
	struct strings cells = one_string(label);

	for (size_t layer = 0; layer < count_layers(result); layer++)
		PUSH(cells, cell_text(result, row, layer, worst));
	table_add(table, strings_join(cells, "\t"));
}

static const char *label_of(const struct check_result *result, const struct row *row)
{
	struct strings names = { 0 };

	EACH(node, row->nodes)
		PUSH(names, result->peers.at[*node].name);

	const char *folded = hostlist_fold(names);
	return names.n == 1 || strlen(folded) <= WIDEST_LABEL ? folded : fmt("%zu nodes", names.n);
}

static void add_heading(struct table *table, const struct check_result *result)
{
	struct strings names = one_string("");
	struct strings rates = one_string("line rate");

	EACH(rail, result->rails) {
		PUSH(names, rail->name);
		PUSH(rates, rail->mbps ? fmt("%g", rail->mbps / 1000.0) : "?");
	}
	if (grid_crossed(result))
		PUSH(names, "across");
	table_add(table, strings_join(names, "\t"));
	table_add(table, strings_join(rates, "\t"));
}

static int fuller_first(const void *left, const void *right)
{
	const struct row *a = left;
	const struct row *b = right;

	return a->nodes.n != b->nodes.n ? ORDER(b->nodes.n, a->nodes.n) :
					  ORDER(a->nodes.at[0], b->nodes.at[0]);
}

static const char *statuses_of(const struct check_result *result, size_t node)
{
	struct strings statuses = { 0 };

	for (size_t layer = 0; layer < count_layers(result); layer++)
		PUSH(statuses, fmt("%s%s", grid_status(result, node, layer),
				   result->verdicts[layer].cells[node].late ? "!" : ""));
	return strings_join(statuses, " ");
}

void grid_print(const struct check_result *result, FILE *out)
{
	bool folded = result->peers.n > UNFOLDED_NODES;
	VEC(struct row) rows = { 0 };
	struct table table = { 0 };
	size_t hidden = 0;

	for (size_t node = 0; node < result->peers.n; node++) {
		const char *statuses = statuses_of(result, node);
		size_t i = 0;

		while (i < rows.n && !(folded && text_equal(rows.at[i].statuses, statuses)))
			i++;
		if (i == rows.n)
			PUSH(rows, (struct row){ .statuses = statuses });
		PUSH(rows.at[i].nodes, node);
	}
	SORT(rows, fuller_first);
	add_heading(&table, result);
	EACH(row, rows) {
		if (folded && row - rows.at > MOST_FAULTY_ROWS) {
			hidden += row->nodes.n;
			continue;
		}
		add_row(&table, result, row, label_of(result, row), false);
		if (row == rows.at && row->nodes.n > 1)
			add_row(&table, result, row, "  the worst of them", true);
	}
	fputs("Bandwidth in Gb/s / round trip in microseconds:\n", out);
	table_print(&table, "", out);
	if (hidden)
		fprintf(out, "and %zu more nodes that stand out\n", hidden);
}
