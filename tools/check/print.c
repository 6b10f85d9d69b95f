// SPDX-License-Identifier: GPL-2.0-or-later
/* A check's result as text. */
#include "tools/check/summary.h"
#include "util/hostlist.h"

#define LINES_OF_A_CODE 4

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
	fputs(text_printable(group_fact(group)), out);
	if (group_remedy(group))
		fprintf(out, "; %s", text_printable(group_remedy(group)));
	fprintf(out, " [%s]\n", finding_kinds[group->first->code].name);
}

void check_print_groups(const struct check_summary *summary, enum severity severity,
			const char *word, FILE *out)
{
	size_t alike = 0;

	EACH(group, summary->groups) {
		if (group->first->severity != severity)
			continue;
		if (++alike <= LINES_OF_A_CODE)
			print_group(group, word, out);
		if (group < LAST(summary->groups) && group[1].first->severity == severity &&
		    group[1].first->code == group->first->code)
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

	if (result->verdicts) {
		print_settings(result, out);
		fputc('\n', out);
		grid_print(result, out);
		fputc('\n', out);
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
