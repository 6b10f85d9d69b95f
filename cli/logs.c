// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/logs/logs.h"

#include <unistd.h>

#include "cli/cli.h"
#include "util/hostlist.h"
#include "util/json_value.h"
#include "util/table.h"

#define MAX_ROWS_PER_TOPIC 8
#define LONGEST_HOST_LIST 40
#define LONGEST_QUOTE 72 /* in the table; a finding quotes its whole line */

static const char help[] =
	"Usage: snccl logs [--json] FILE...\n"
	"\n"
	"Reads the output of a job that ran with NCCL_DEBUG=INFO. Shows what each host used,\n"
	"which hosts differ, and the likely cause of each failure. The files are read as one log,\n"
	"and jobs in it are told apart by their ranks and communicators.\n"
	"A FILE of -, or none in a pipe, is standard input.\n"
	"\n"
	"  --json  print the same as JSON\n"
	"\n"
	"Exit status: 0 nothing but notes, 1 warnings or errors, 2 bad usage or no NCCL output.\n";

static const char *hosts_text(const struct log_report *report, struct strings hosts)
{
	const char *list = hostlist_brief(hosts);

	if (!hosts.n)
		return "(no host named)";
	if (strlen(list) > LONGEST_HOST_LIST && hosts.n > 1 && hosts.n == report->hosts.n)
		return fmt("all %zu hosts", hosts.n);
	return list;
}

static const char *shown_by(const struct log_fact *fact)
{
	if (!fact->value)
		return fact->hint;

	const char *quote = text_printable(fact->line.text);
	int length = (int)strnlen(quote, LONGEST_QUOTE);
	while ((quote[length] & 0xc0) == 0x80)
		length--;
	return fmt("%s:%zu: %.*s%s", text_printable(basename(fact->line.file)), fact->line.number,
		   length, quote, quote[length] ? "..." : "");
}

static void print_facts(const struct log_report *report)
{
	struct table table = { 0 };
	size_t row = 0;

	table_row(&table, "\tHOSTS\tVALUE\tSHOWN BY");
	EACH(fact, report->facts) {
		row = fact > report->facts.at && fact[-1].topic == fact->topic ? row + 1 : 0;
		if (row < MAX_ROWS_PER_TOPIC)
			table_row(&table, "%s\t%s\t%s\t%s", row ? "" : fact->topic,
				  hosts_text(report, fact->hosts),
				  fact->value ? text_printable(fact->value) : "not logged",
				  shown_by(fact));
		else if (row == MAX_ROWS_PER_TOPIC)
			table_row(&table, "\t...\t...\t--json lists the rest");
	}
	if (report->facts.n) {
		table_print(&table, "", stdout);
		putchar('\n');
	}
}

static void print_finding(const struct finding *finding)
{
	printf("%s: %s%s%s [%s]\n", finding_level(finding), hostlist_brief(finding->devices),
	       finding->devices.n ? ": " : "", text_printable(finding->fact),
	       finding_kinds[finding->code].name);
	printf("  seen:   %s:%zu: %s\n", text_printable(finding->line.file), finding->line.number,
	       text_printable(finding->line.text));
	printf("  remedy: %s\n", text_printable(finding->remedy));
}

static void print_text(struct log_reports reports)
{
	EACH(report, reports) {
		if (reports.n > 1)
			printf("%sJob %td of %zu, from %s:%zu, on %s\n\n",
			       report > reports.at ? "\n" : "", report - reports.at + 1, reports.n,
			       text_printable(report->start.file), report->start.number,
			       hostlist_brief(report->hosts));
		print_facts(report);
		EACH(each, report->findings)
			print_finding(each);
		if (!report->findings.n)
			puts(reports.n > 1 ? "Nothing is wrong in this job's lines." :
					     "No problems found.");
	}
}

static json_t *line_json(struct file_line line)
{
	if (!line.file)
		return json_null();
	return json_pack("{so sI so}", "file", json_printable(line.file), "number",
			 (json_int_t)line.number, "text", json_printable(line.text));
}

static json_t *fact_json(const struct log_fact *fact, size_t job)
{
	return json_pack("{ss so so so so sI}", "topic", fact->topic, "hosts",
			 json_printables(fact->hosts), "value", json_printable(fact->value), "hint",
			 json_printable(fact->hint), "line", line_json(fact->line), "job",
			 (json_int_t)job);
}

static json_t *finding_json(const struct finding *finding, size_t job)
{
	return json_pack("{ss ss so so so so sI}", "level", finding_level(finding), "code",
			 finding_kinds[finding->code].name, "hosts",
			 json_printables(finding->devices), "problem",
			 json_printable(finding->fact), "remedy", json_printable(finding->remedy),
			 "line", line_json(finding->line), "job", (json_int_t)job);
}

static void print_json(struct log_reports reports)
{
	json_t *facts = json_array(), *findings = json_array(), *jobs = json_array();
	struct strings hosts = { 0 };

	EACH(report, reports) {
		size_t job = report - reports.at + 1;

		strings_append(&hosts, report->hosts);
		EACH(fact, report->facts)
			json_array_append_new(facts, fact_json(fact, job));
		EACH(each, report->findings)
			json_array_append_new(findings, finding_json(each, job));
		json_array_append_new(jobs,
				      json_pack("{so so}", "hosts", json_printables(report->hosts),
						"line", line_json(report->start)));
	}
	json_print(json_pack("{so so so so}", "hosts", json_printables(hosts_once(hosts)), "facts",
			     facts, "findings", findings, "jobs", jobs),
		   stdout);
}

static enum exit_code run(char **argv)
{
	bool json = false;
	const struct cli_option options[] = { { "json", .flag = &json }, { 0 } };
	struct strings paths = cli_parse(argv, options);
	struct logs *logs = logs_new();
	const char *error;

	if (!paths.n && isatty(STDIN_FILENO))
		return cli_error("name a log, or - for standard input");
	if (!lines_read_files(paths.at, logs_take_line, logs, &error))
		return cli_refuse(error);

	struct log_reports reports = logs_report(logs);
	if (!reports.n)
		return cli_error("found no output of NCCL; run the job with NCCL_DEBUG=INFO, or if "
				 "it hung with --nccl-profile=debug");

	(json ? print_json : print_text)(reports);
	EACH(report, reports)
		EACH(each, report->findings)
			if (each->severity > SEVERITY_NOTE)
				return EXIT_PROBLEMS;
	return EXIT_FINE;
}

const struct command logs_command = { "logs", "Explain the output of NCCL_DEBUG=INFO", help, run };
