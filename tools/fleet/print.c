// SPDX-License-Identifier: GPL-2.0-or-later
/* The summary for people, and the same as JSON. */
#include <time.h>

#include "tools/fleet/fleet.h"
#include "util/json_value.h"
#include "util/table.h"
#include "util/timestamp.h"

#define MOST_ROWS 20
#define LONGEST_CELL 60

static const struct {
	const char *title;
	const char *columns;
	const char *list; /* these three are JSON's keys */
	const char *name;
	const char *detail;
} sections[TALLY_KIND_COUNT] = {
	[TALLY_NODE] = { "Nodes that hurt jobs", "NODE", "nodes", "node", NULL },
	[TALLY_PORT] = { "Ports that hurt jobs", "NODE\tPORT", "ports", "node", "port" },
	[TALLY_SHARED] = { "Faults that no single node is to blame for", "NODES\tPORTS", "shared",
			   "nodes", "ports" },
	[TALLY_SETTING] = { "Users' settings that cost them rails", "USER\tSETTING", "settings",
			    "user", "setting" },
};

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

static void print_section(enum tally_kind kind, struct tallies tallies, FILE *out)
{
	struct table table = { 0 };

	table_row(&table, "%s\tJOBS\tFIRST SEEN\tLAST SEEN%s", sections[kind].columns,
		  kind == TALLY_SETTING ? "" : "\tFAULTS");
	for (size_t i = 0; i < tallies.n && i < MOST_ROWS; i++) {
		const struct tally *tally = &tallies.at[i];

		table_row(&table, "%s%s\t%zu\t%s\t%s\t%s", cell(tally->name),
			  sections[kind].detail ? fmt("\t%s", cell(tally->detail)) : "",
			  tally->jobs, short_time(tally->seen.first), short_time(tally->seen.last),
			  strings_join(tally->codes, ","));
	}
	fprintf(out, "\n%s:\n", sections[kind].title);
	table_print(&table, "  ", out);
	if (tallies.n > MOST_ROWS)
		fprintf(out, "  and %zu more, which --json lists\n", tallies.n - MOST_ROWS);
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
	for (int kind = 0; kind < TALLY_KIND_COUNT; kind++)
		if (summary->ranked[kind].n)
			print_section(kind, summary->ranked[kind], out);
	fputc('\n', out);
	if (summary->lines[LINE_READ] && !summary->ranked[TALLY_NODE].n)
		fputs("No node is to blame.\n", out);
	if (summary->unnamed)
		fprintf(out, "%s of an older snccl told of a lost rail without naming the node.\n",
			text_counted(summary->unnamed, "line"));
	fprintf(out, "%s read, %zu broken, %zu not snccl's.\n",
		text_counted(summary->lines[LINE_READ], "line"), summary->lines[LINE_BROKEN],
		summary->lines[LINE_FOREIGN]);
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

static json_t *json_tally(const struct tally *tally)
{
	json_t *object = json_pack("{so}", sections[tally->kind].name, json_text(tally->name));

	if (sections[tally->kind].detail)
		json_object_set_new(object, sections[tally->kind].detail, json_text(tally->detail));
	json_object_set_new(object, "jobs", json_integer((json_int_t)tally->jobs));
	json_object_set_new(object, "first_seen", json_time(tally->seen.first));
	json_object_set_new(object, "last_seen", json_time(tally->seen.last));
	if (tally->kind != TALLY_SETTING)
		json_object_set_new(object, "codes", json_texts(tally->codes));
	return object;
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

/* A tally at a time, since jansson would take a kilobyte for each of a large cluster's ports. */
void fleet_print_json(const struct fleet_summary *summary, FILE *out)
{
	fputs("{\n", out);
	print_member("lines", json_counts(line_kind_names, summary->lines, LINE_KIND_COUNT), out);
	print_member("first_seen", json_time(summary->seen.first), out);
	print_member("last_seen", json_time(summary->seen.last), out);
	print_member("jobs", json_integer((json_int_t)summary->jobs), out);
	print_member("steps", json_counts(step_class_names, summary->steps, STEP_CLASS_COUNT), out);
	for (int kind = 0; kind < TALLY_KIND_COUNT; kind++) {
		fprintf(out, "  \"%s\": [", sections[kind].list);
		EACH(tally, summary->ranked[kind])
			fprintf(out, "%s\n    %s", tally == summary->ranked[kind].at ? "" : ",",
				json_dumped(json_tally(tally), 0));
		fprintf(out, "%s]%s\n", summary->ranked[kind].n ? "\n  " : "",
			kind + 1 < TALLY_KIND_COUNT ? "," : "");
	}
	fputs("}\n", out);
}
