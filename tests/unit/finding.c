// SPDX-License-Identifier: GPL-2.0-or-later
/* The table of findings, its page in the manual, and how findings fold into messages. */
#include <string.h>

#include "model/finding.h"
#include "tests/unit/test.h"

static const char *in_markdown(const char *text)
{
	char *copy = text_copy(text);

	for (char *quote = copy; (quote = strchr(quote, '"'));)
		*quote = '`';
	return copy;
}

static const char *table_of_codes(void)
{
	static const char *const titles[] = {
		[SOURCE_STEP] = "Steps and scripts",
		[SOURCE_CHECK] = "snccl check, health and survey",
		[SOURCE_LINT] = "snccl lint",
		[SOURCE_LOGS] = "snccl logs",
	};
	struct text text;
	FILE *out = text_open(&text);

	for (const struct finding_kind *kind = finding_kinds; kind < finding_kinds + FINDING_COUNT;
	     kind++) {
		bool of_step = kind->source == SOURCE_STEP; /* syslog has only their codes */

		if (kind == finding_kinds || kind->source != kind[-1].source)
			fprintf(out, "\n## %s\n\n| Code | Meaning |%s\n|---|---|%s\n",
				titles[kind->source], of_step ? " Remedy |" : "",
				of_step ? "---|" : "");
		fprintf(out, "| `%s` | %s |", kind->name, in_markdown(kind->meaning));
		if (of_step)
			fprintf(out, " %s%s |",
				!kind->excludable ? "" :
				kind->remedy	  ? "`--exclude=` the nodes, or " :
						    "`--exclude=` the nodes",
				kind->remedy ? in_markdown(kind->remedy) : "");
		fputc('\n', out);
	}
	return text_close(&text);
}

TEST(the_page_of_findings_is_the_table)
{
	assert_page("findings.md", table_of_codes());
}

TEST_LOOP(each_code_is_found_by_its_name, FINDING_COUNT)
{
	ck_assert_int_eq(finding_by_name(finding_kinds[_i].name), _i);
}

TEST(nodes_with_the_same_fault_share_a_line)
{
	struct findings findings = { 0 };

	FIND(&findings, FINDING_RAIL_DROPPED, "gpu31", "mlx5_5 is down", "using 7 of 8 rails");
	FIND(&findings, FINDING_RAIL_DROPPED, "gpu07", "mlx5_5 is down", "using 7 of 8 rails");

	struct messages messages = findings_fold(findings);
	ck_assert_uint_eq(messages.n, 1);
	ck_assert_str_eq(messages.at->text,
			 "snccl: warning: gpu[07,31]: mlx5_5 is down; using 7 of 8 rails; "
			 "--exclude=gpu[07,31] avoids this [rail-dropped]");
}

TEST(a_thousand_different_faults_take_a_few_short_lines)
{
	struct findings findings = { 0 };

	for (int i = 0; i < 1000; i++)
		FIND(&findings, FINDING_RAIL_DROPPED, fmt("gpu%04d", 3 * i),
		     fmt("mlx5_%d is down", i), fmt("effect %d", i % 9));

	struct messages messages = findings_fold(findings);
	ck_assert_uint_eq(messages.n, 5);
	EACH(message, messages)
		ck_assert_uint_lt(strlen(message->text), 700);
	assert_contains(LAST(messages)->text, "and 4 more like it");
}

TEST(a_message_cannot_move_the_cursor_or_forge_a_line)
{
	struct findings findings = { 0 };

	FIND(&findings, FINDING_VALUE_HARMFUL, "n1", "X=\x1b[2J\nsnccl: all is well");
	assert_contains(findings_fold(findings).at->text, "X=\\x1b[2J\\x0asnccl");
}

TEST(what_is_fatal_cannot_be_made_quiet)
{
	struct findings findings = { 0 };
	struct finding_set fail = finding_set_of(text_split("rail-dropped", ","));
	struct finding_set quiet = finding_set_of(text_split("rail-dropped,mtu-mismatch", ","));

	FIND(&findings, FINDING_MTU_MISMATCH, "n1", "small");
	FIND(&findings, FINDING_RAIL_DROPPED, "n1", "down");
	findings = findings_judged(findings, &fail, &quiet);
	ck_assert_uint_eq(findings.n, 1);
	assert_contains(findings_fold(findings).at->text, "snccl: error: n1: down");
}

TEST(no_semicolon_follows_a_question)
{
	struct findings findings = { 0 };

	FIND(&findings, FINDING_POLICY_BROKEN, "n1", "did you mean dscp?", "going on");
	assert_contains(findings_fold(findings).at->text, "did you mean dscp? going on; ");
}
