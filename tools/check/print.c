// SPDX-License-Identifier: GPL-2.0-or-later
/* A checkup as text. */
#include "tools/check/grid.h"
#include "util/hostlist.h"

#define REMARKS_OF_A_CODE 4

static void print_settings(const struct checkup *checkup, FILE *out)
{
	const struct usage *usage = &checkup->usual;
	size_t rails = 0;

	EACH(endpoint, usage->endpoints)
		rails += endpoint->rdma;
	fprintf(out, "%s, ", text_counted(checkup->members.n, "node"));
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

/* Those that passed on every node. The others have remarks. */
static void print_passed_checks(const struct checkup *checkup, FILE *out)
{
	struct strings passed = { 0 };

	EACH(member, checkup->members)
		EACH(check, member->hello.checks)
			strings_add_once(&passed, check->name);
	EACH(remark, checkup->remarks)
		KEEP(name, passed, !text_equal(*name, remark->code));
	if (passed.n)
		fprintf(out, "ok: %s\n", strings_join(passed, ", "));
}

static void print_remark(const struct check_remark *remark, FILE *out)
{
	static const char *const words[] = { [GRAVITY_UNKNOWN] = "unknown",
					     [GRAVITY_WARNING] = "warning",
					     [GRAVITY_PROBLEM] = "PROBLEM" };

	fprintf(out, "%s: ", words[remark->gravity]);
	if (remark->nodes.n && !remark->names_nodes)
		fprintf(out, "%s: ", hostlist_brief(remark->nodes));
	fputs(text_printable(remark->fact), out);
	if (remark->remedy)
		fprintf(out, "; %s", text_printable(remark->remedy));
	fprintf(out, " [%s]\n", remark->code);
}

/* The gravest come last, where the eye is when the command ends. */
static void print_remarks(struct check_remarks remarks, enum gravity gravity, FILE *out)
{
	size_t alike = 0;

	EACH(remark, remarks) {
		if (remark->gravity != gravity)
			continue;
		if (++alike <= REMARKS_OF_A_CODE)
			print_remark(remark, out);
		if (remark < LAST(remarks) && remark[1].gravity == gravity &&
		    text_equal(remark[1].code, remark->code))
			continue;
		if (alike > REMARKS_OF_A_CODE)
			fprintf(out, "  and %zu more of these, which --json lists\n",
				alike - REMARKS_OF_A_CODE);
		alike = 0;
	}
}

static void print_bus(const struct checkup *checkup, FILE *out)
{
	double line = checkup_line_gbps(checkup) / 8;

	fprintf(out, "all-reduce of %ld MiB over %d GPUs: bus bandwidth %s GB/s",
		checkup->bus.bytes >> 20, checkup->bus.ranks, figure(checkup->bus.gigabytes));
	if (line > 0 && checkup->members.n > 1)
		fprintf(out, ", %.0f%% of the rails' line rate of %s GB/s",
			checkup->bus.gigabytes / line * 100, figure(line));
	fputc('\n', out);
}

void checkup_print(const struct checkup *checkup, FILE *out)
{
	size_t problems = checkup_count(checkup, GRAVITY_PROBLEM);
	size_t warnings = checkup_count(checkup, GRAVITY_WARNING);
	struct strings excluded = checkup_excluded(checkup);

	if (checkup->verdicts) {
		print_settings(checkup, out);
		fputc('\n', out);
		grid_print(checkup, out);
		fputc('\n', out);
	}
	if (checkup->bus.bytes)
		print_bus(checkup, out);
	print_passed_checks(checkup, out);
	for (enum gravity gravity = GRAVITY_UNKNOWN; gravity <= GRAVITY_PROBLEM; gravity++)
		print_remarks(checkup->remarks, gravity, out);
	fprintf(out, "%s%s%s.\n", problems ? text_counted(problems, "problem") : "No problems",
		warnings ? ", " : "", warnings ? text_counted(warnings, "warning") : "");
	if (excluded.n)
		fprintf(out, "--exclude=%s\n", hostlist_fold(excluded));
}
