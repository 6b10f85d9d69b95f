// SPDX-License-Identifier: GPL-2.0-or-later
/* The summary for people, as JSON, and for Prometheus. */
#include <inttypes.h>
#include <time.h>

#include "tools/fleet/fleet.h"
#include "util/json_value.h"
#include "util/table.h"

#define MOST_ROWS 20
#define LONGEST_CELL 60

static const struct {
	const char *title;
	const char *columns;
	const char *list; /* JSON's key */
	const char *name; /* these two are JSON's keys and Prometheus's labels */
	const char *detail;
	const char *metric;
	const char *help;
} sections[ROW_KIND_COUNT] = {
	[ROW_NODE] = { "Nodes that hurt jobs", "NODE", "nodes", "node", NULL, "node_jobs_hurt",
		       "Jobs that a fault of the node has hurt." },
	[ROW_PORT] = { "Ports that hurt jobs", "NODE\tPORT", "ports", "node", "port",
		       "port_jobs_hurt", "Jobs that a fault of the port has hurt." },
	[ROW_SHARED] = { "Faults that no single node is to blame for", "NODES\tPORTS", "shared",
			 "nodes", "ports", "shared_fault_jobs_hurt",
			 "Jobs hurt by a fault that no single node is to blame for." },
	[ROW_SETTING] = { "Users' settings that cost them rails", "USER\tSETTING", "settings",
			  "user", "setting", "setting_jobs_hurt",
			  "Jobs that lost rails to a setting of their user." },
};

static const char *const step_class_names[STEP_CLASS_COUNT] = { "other",     "one_node",
								"all_rails", "fewer_rails",
								"tcp",	     "refused" };
static const char *const line_kind_names[LINE_KIND_COUNT] = { "read", "broken", "foreign",
							      "forged" };

static const char *short_time(int64_t seconds)
{
	return seconds ? timestamp_text(seconds) : "-";
}

static const char *cell(const char *text)
{
	return !*text			   ? "-" :
	       strlen(text) > LONGEST_CELL ? fmt("%.*s...", LONGEST_CELL, text) :
					     text;
}

static void print_section(enum row_kind kind, struct rows rows, FILE *out)
{
	struct table table = { 0 };

	table_row(&table, "%s\tJOBS\tFIRST SEEN\tLAST SEEN%s", sections[kind].columns,
		  kind == ROW_SETTING ? "" : "\tFAULTS");
	for (size_t i = 0; i < rows.n && i < MOST_ROWS; i++) {
		const struct row *row = &rows.at[i];

		table_row(&table, "%s%s\t%zu\t%s\t%s\t%s", cell(row->name),
			  sections[kind].detail ? fmt("\t%s", cell(row->detail)) : "", row->jobs,
			  short_time(row->seen.first), short_time(row->seen.last),
			  strings_join(row->codes, ","));
	}
	fprintf(out, "\n%s:\n", sections[kind].title);
	table_print(&table, "  ", out);
	if (rows.n > MOST_ROWS)
		fprintf(out, "  and %zu more, which --json lists\n", rows.n - MOST_ROWS);
}

static void print_steps(const struct fleet_summary *summary, FILE *out)
{
	const size_t *steps = summary->steps;
	size_t all = 0;

	for (int i = 0; i < STEP_CLASS_COUNT; i++)
		all += steps[i];
	fprintf(out, "%s of %s", text_counted(all, "step"), text_counted(summary->jobs, "job"));
	if (summary->seen.first)
		fprintf(out, ", from %s to %s", short_time(summary->seen.first),
			short_time(summary->seen.last));
	fprintf(out, ":\n  %zu on all rails, %zu on fewer rails, %zu on TCP", steps[STEP_ALL_RAILS],
		steps[STEP_FEWER_RAILS], steps[STEP_TCP]);
	if (steps[STEP_ONE_NODE])
		fprintf(out, ", %zu on one node", steps[STEP_ONE_NODE]);
	if (steps[STEP_REFUSED])
		fprintf(out, ", %zu refused", steps[STEP_REFUSED]);
	if (steps[STEP_OTHER])
		fprintf(out, ", %zu on another fabric or undetected", steps[STEP_OTHER]);
	fputc('\n', out);
}

void fleet_print(const struct fleet_summary *summary, FILE *out)
{
	if (summary->lines[LINE_READ])
		print_steps(summary, out);
	else
		fputs("Found no step of snccl's. \"journalctl -t snccl\" lists them on the hosts "
		      "where srun and scripts ran.\n",
		      out);
	for (int kind = 0; kind < ROW_KIND_COUNT; kind++)
		if (summary->ranked[kind].n)
			print_section(kind, summary->ranked[kind], out);
	fputc('\n', out);
	if (summary->lines[LINE_READ] && !summary->ranked[ROW_NODE].n)
		fputs("No node is to blame.\n", out);
	if (summary->unnamed)
		fprintf(out, "%s of an older snccl told of a lost rail without naming the node.\n",
			text_counted(summary->unnamed, "line"));
	fprintf(out, "%s read, %zu broken, %zu forged, %zu not snccl's.\n",
		text_counted(summary->lines[LINE_READ], "line"), summary->lines[LINE_BROKEN],
		summary->lines[LINE_FORGED], summary->lines[LINE_FOREIGN]);
}

/* A program cannot know the local zone, so it gets the offset too. */
static json_t *json_time(int64_t seconds)
{
	char text[64];
	struct tm local;

	if (!seconds || !localtime_r(&(time_t){ seconds }, &local))
		return json_null();
	strftime(text, sizeof(text), "%Y-%m-%dT%H:%M:%S%z", &local);
	return json_string(text);
}

static json_t *json_row(const struct row *row)
{
	const char *detail = sections[row->kind].detail;

	return json_pack("{so so* sI so so so*}", sections[row->kind].name, json_text(row->name),
			 detail ?: "", detail ? json_text(row->detail) : NULL, "jobs",
			 (json_int_t)row->jobs, "first_seen", json_time(row->seen.first),
			 "last_seen", json_time(row->seen.last), "codes",
			 row->kind == ROW_SETTING ? NULL : json_texts(row->codes));
}

static json_t *json_counts(const char *const names[], const size_t counts[], size_t n)
{
	json_t *object = json_object();

	for (size_t i = 0; i < n; i++)
		json_object_set_new(object, names[i], json_integer((json_int_t)counts[i]));
	return object;
}

static void print_member(const char *name, json_t *value, FILE *out)
{
	fprintf(out, "  \"%s\": %s,\n", name, json_dumped(value, JSON_ENCODE_ANY));
}

/* A row at a time, since jansson would take a kilobyte for each of a large cluster's ports. */
void fleet_print_json(const struct fleet_summary *summary, FILE *out)
{
	fputs("{\n", out);
	print_member("lines", json_counts(line_kind_names, summary->lines, LINE_KIND_COUNT), out);
	print_member("first_seen", json_time(summary->seen.first), out);
	print_member("last_seen", json_time(summary->seen.last), out);
	print_member("jobs", json_integer((json_int_t)summary->jobs), out);
	print_member("steps", json_counts(step_class_names, summary->steps, STEP_CLASS_COUNT), out);
	for (int kind = 0; kind < ROW_KIND_COUNT; kind++) {
		fprintf(out, "  \"%s\": [", sections[kind].list);
		EACH(row, summary->ranked[kind])
			fprintf(out, "%s\n    %s", row == summary->ranked[kind].at ? "" : ",",
				json_dumped(json_row(row), 0));
		fprintf(out, "%s]%s\n", summary->ranked[kind].n ? "\n  " : "",
			kind + 1 < ROW_KIND_COUNT ? "," : "");
	}
	fputs("}\n", out);
}

static void print_header(const char *metric, const char *help, FILE *out)
{
	fprintf(out, "# HELP snccl_%s %s\n# TYPE snccl_%s gauge\n", metric, help, metric);
}

/* A label is printable, and so JSON escapes just what Prometheus does. */
static void print_sample(const char *metric, const struct row *row, int64_t value, FILE *out)
{
	fprintf(out, "snccl_%s{%s=%s", metric, sections[row->kind].name,
		json_dumped(json_text(row->name), JSON_ENCODE_ANY));
	if (sections[row->kind].detail)
		fprintf(out, ",%s=%s", sections[row->kind].detail,
			json_dumped(json_text(row->detail), JSON_ENCODE_ANY));
	fprintf(out, "} %" PRId64 "\n", value);
}

/* All are gauges: they count what is in the lines that were read, and fall with old lines. */
void fleet_print_prometheus(const struct fleet_summary *summary, FILE *out)
{
	const char *last_fault = "node_last_fault_timestamp_seconds";

	for (int kind = 0; kind < ROW_KIND_COUNT; kind++) {
		print_header(sections[kind].metric, sections[kind].help, out);
		EACH(row, summary->ranked[kind])
			print_sample(sections[kind].metric, row, (int64_t)row->jobs, out);
	}
	print_header(last_fault, "When the node last hurt a job.", out);
	EACH(row, summary->ranked[ROW_NODE])
		if (row->seen.last)
			print_sample(last_fault, row, row->seen.last, out);
	print_header("jobs", "Jobs that snccl has served.", out);
	fprintf(out, "snccl_jobs %zu\n", summary->jobs);
	print_header("steps", "Steps, by what they ran on.", out);
	for (int i = 0; i < STEP_CLASS_COUNT; i++)
		fprintf(out, "snccl_steps{class=\"%s\"} %zu\n", step_class_names[i],
			summary->steps[i]);
	print_header("log_lines", "Lines of the log, by what became of them.", out);
	for (int i = 0; i < LINE_KIND_COUNT; i++)
		fprintf(out, "snccl_log_lines{kind=\"%s\"} %zu\n", line_kind_names[i],
			summary->lines[i]);
}
