// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The summary for node_exporter's textfile collector. All are gauges: they count what is in the
 * lines that were read, and fall when old lines are left out.
 */
#include <inttypes.h>

#include "tools/fleet/fleet.h"

static void print_header(const char *metric, const char *help, FILE *out)
{
	fprintf(out, "# HELP snccl_%s %s\n# TYPE snccl_%s gauge\n", metric, help, metric);
}

/* The value is printable, so it has no newline. */
static void print_label(const char *before, const char *label, const char *value, FILE *out)
{
	fprintf(out, "%s%s=\"", before, label);
	for (; *value; value++) {
		if (*value == '"' || *value == '\\')
			fputc('\\', out);
		fputc(*value, out);
	}
	fputc('"', out);
}

static void print_sample(const char *metric, const struct tally *tally, int64_t value, FILE *out)
{
	static const char *const labels[TALLY_KIND_COUNT][2] = {
		[TALLY_NODE] = { "node" },
		[TALLY_PORT] = { "node", "port" },
		[TALLY_SHARED] = { "nodes", "ports" },
		[TALLY_SETTING] = { "user", "setting" },
	};

	fprintf(out, "snccl_%s", metric);
	print_label("{", labels[tally->kind][0], tally->name, out);
	if (labels[tally->kind][1])
		print_label(",", labels[tally->kind][1], tally->detail, out);
	fprintf(out, "} %" PRId64 "\n", value);
}

static void print_jobs(const char *metric, const char *help, struct tallies tallies, FILE *out)
{
	print_header(metric, help, out);
	EACH(tally, tallies)
		print_sample(metric, tally, (int64_t)tally->jobs, out);
}

void fleet_print_prometheus(const struct fleet_summary *summary, FILE *out)
{
	const char *last_fault = "node_last_fault_timestamp_seconds";

	print_jobs("node_jobs_hurt", "Jobs that a fault of the node has hurt.",
		   summary->ranked[TALLY_NODE], out);
	print_jobs("port_jobs_hurt", "Jobs that a fault of the port has hurt.",
		   summary->ranked[TALLY_PORT], out);
	print_jobs("shared_fault_jobs_hurt",
		   "Jobs hurt by a fault that no single node is to blame for.",
		   summary->ranked[TALLY_SHARED], out);
	print_jobs("setting_jobs_hurt", "Jobs that lost rails to a setting of their user.",
		   summary->ranked[TALLY_SETTING], out);
	print_header(last_fault, "When the node last hurt a job.", out);
	EACH(tally, summary->ranked[TALLY_NODE])
		if (tally->seen.last)
			print_sample(last_fault, tally, tally->seen.last, out);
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
