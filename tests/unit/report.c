// SPDX-License-Identifier: GPL-2.0-or-later
/* From reports to warnings and the table. */
#include "watch/traffic.h"

#include <string.h>

#include "output/tell.h"
#include "proto/codec.h"
#include "tests/unit/test.h"
#include "util/file.h"

#define GB ((uint64_t)1000000000)

/* Four GPUs and four RoCE rails that have sent so much each, as DSCP 26 on priority 3. */
static struct traffic_report healthy(const char *node, uint64_t bytes)
{
	struct traffic_report report = { .node = node, .step = "7.0", .seconds = 60, .gpus = 4 };

	for (int i = 0; i < 4; i++)
		PUSH(report.rails,
		     (struct rail_tally){ fmt("mlx5_%d", i), .roce = true, .up = true, .due = true,
					  .sent = bytes, .priorities[3] = bytes, .dscp = 26,
					  .priority = 3, .lossless = 1 << 3 });
	PUSH(report.interfaces,
	     (struct interface_tally){ "eth0", 25000, true, .sent = 5000, .received = 5000 });
	return report;
}

static const char *warnings(struct traffic_report report)
{
	struct findings findings = { 0 };
	const char *text = "";

	report_judge(&report, &findings);

	struct messages messages = findings_fold(findings);
	EACH(message, messages)
		text = fmt("%s%s\n", text, message->text);
	return text;
}

static struct traffic_report on_priority_0(uint64_t bytes)
{
	struct traffic_report report = healthy("n1", bytes);

	EACH(rail, report.rails) {
		rail->priorities[0] = bytes;
		rail->priorities[3] = 0;
	}
	return report;
}

static struct traffic_report over_tcp(uint64_t sent, uint64_t received)
{
	struct traffic_report report = healthy("n1", 0);

	report.interfaces.at[0].sent = sent;
	report.interfaces.at[0].received = received;
	return report;
}

TEST(a_healthy_step_gets_no_warning)
{
	ck_assert_str_eq(warnings(healthy("n1", GB)), "");
}

TEST(a_step_that_sent_next_to_nothing_gets_no_warning)
{
	struct traffic_report lopsided = healthy("n1", 0);

	lopsided.rails.at[0].sent = NOTABLE_BYTES - 1;
	ck_assert_str_eq(warnings(lopsided), "");
	ck_assert_str_eq(warnings(on_priority_0(NOTABLE_BYTES - 1)), "");
	ck_assert_str_eq(warnings(over_tcp(NOTABLE_BYTES - 1, GB)), "");
}

TEST(bytes_that_miss_the_priority_of_their_class_are_news)
{
	assert_contains(warnings(on_priority_0(GB)), "n1: mlx5_0,mlx5_1,mlx5_2,mlx5_3 sent on "
						     "priority 0; DSCP 26 belongs on priority 3;");
}

TEST(without_a_mapping_any_lossless_priority_will_do)
{
	struct traffic_report report = on_priority_0(GB);

	EACH(rail, report.rails) {
		rail->priority = NO_PRIORITY;
		rail->dscp = NO_DSCP;
	}
	assert_contains(warnings(report), "only priority 3 is lossless; no NCCL_IB_TC is set");
	report.rails.at[0].trusts_pcp = true;
	assert_contains(warnings(report), "the card ignores DSCP");
	EACH(rail, report.rails)
		rail->lossless = rail - report.rails.at < 2 ? 0 : 1 << 0 | 1 << 3;
	ck_assert_str_eq(warnings(report), "");
}

TEST(storage_traffic_on_another_priority_is_no_miss)
{
	struct traffic_report report = healthy("n1", GB);

	report.rails.at[0].priorities[0] = 50 * GB;
	ck_assert_str_eq(warnings(report), "");
}

TEST(an_idle_rail_is_news_only_if_the_step_has_a_gpu_for_it)
{
	struct traffic_report report = healthy("n1", GB);

	report.rails.at[2].sent = 4096;
	assert_contains(warnings(report), "n1: mlx5_2 stayed idle");
	report.gpus = 3;
	ck_assert_str_eq(warnings(report), "");
	report.gpus = 4;
	report.rails.at[2].due = false;
	ck_assert_str_eq(warnings(report), "");
}

TEST(tcp_is_news_only_where_rdma_was_meant_and_the_bytes_went_both_ways)
{
	struct traffic_report report = over_tcp(GB, GB);

	assert_contains(warnings(report), "n1: the data went over TCP on eth0");
	ck_assert_str_eq(warnings(over_tcp(500 * GB, 1000000)), "");
	report.tcp_meant = true;
	ck_assert_str_eq(warnings(report), "");
	report.tcp_meant = false;
	report.rails.n = 0;
	ck_assert_str_eq(warnings(report), "");
}

TEST(a_faster_interface_is_news_unless_the_agreement_found_it_useless)
{
	struct traffic_report report = over_tcp(GB, GB);

	report.rails.n = 0;
	PUSH(report.interfaces, (struct interface_tally){ "eth1", 100000, .usable = true });
	assert_contains(warnings(report), "left by eth0 (25 Gb/s), though eth1 has 100 Gb/s");
	report.interfaces.at[0].settled = true;
	ck_assert_str_eq(warnings(report), "");
}

TEST(nothing_is_concluded_from_what_is_unknown)
{
	struct traffic_report reports[] = { healthy("n1", GB), over_tcp(GB, GB),
					    on_priority_0(GB) };

	reports[0].rails.at[1].sent = reports[1].rails.at[1].sent = UNKNOWN_COUNT;
	EACH(rail, reports[2].rails)
		rail->priorities[3] = UNKNOWN_COUNT;
	for (size_t i = 0; i < COUNT(reports); i++)
		ck_assert_str_eq(warnings(reports[i]), "");
}

TEST(a_warning_admits_company_and_heeds_quiet_and_a_job_of_one_node)
{
	struct traffic_report report = over_tcp(GB, GB);

	report.other_steps = OTHERS_OF_OTHER_JOBS;
	assert_contains(warnings(report), "eth0 (counting others on the node)");
	report.quiet.has[FINDING_DATA_OVER_TCP] = true;
	ck_assert_str_eq(warnings(report), "");
	report.quiet = (struct finding_set){ 0 };
	report.alone = true;
	ck_assert_str_eq(warnings(report), "");
}

TEST(a_thousand_nodes_fold_into_the_manuals_example)
{
	struct traffic_reports reports = { 0 };
	const char *error;

	for (int i = 1; i <= 1000; i++) {
		PUSH(reports, healthy(fmt("gpu%04d", i), 75 * GB + i * GB / 1000));
		LAST(reports)->interfaces.at[0].sent = 20000000;
	}
	reports.at[6].rails.at[2].sent = reports.at[6].rails.at[2].priorities[3] = 0;
	reports.at[30].rails.at[3].sent = UNKNOWN_COUNT;
	reports.at[0].interfaces.at[0].sent = 9 * GB;
	reports.at[511].other_steps = OTHERS_OF_OTHER_JOBS;

	const char *text =
		fmt("%s\n%s", strings_join(report_lines(reports), "\n"), warnings(reports.at[6]));
	assert_contains(file_read(test_source("docs/troubleshooting.md"), 1 << 20, NULL, &error),
			text);
}

TEST(nodes_that_all_have_other_names_still_fit_a_screen)
{
	struct traffic_reports reports = { 0 };

	for (int i = 0; i < 1000; i++) {
		PUSH(reports, healthy(fmt("n%dx", i * 7), GB));
		LAST(reports)->rails.at[0].name = fmt("rdma%d", i);
		LAST(reports)->other_steps = OTHERS_OF_OTHER_JOBS;
	}

	struct strings lines = report_lines(reports);
	ck_assert_uint_le(lines.n, 32);
	assert_contains(strings_join(lines, "\n"), "979 more rails  979 GB");
	EACH(line, lines)
		ck_assert_uint_le(strlen(*line), 300);
}

TEST(bytes_are_shown_to_three_digits)
{
	ck_assert_str_eq(bytes_text(0), "0 B");
	ck_assert_str_eq(bytes_text(999), "999 B");
	ck_assert_str_eq(bytes_text(999600), "1.00 MB");
	ck_assert_str_eq(bytes_text(99960000), "100 MB");
	ck_assert_str_eq(bytes_text(UNKNOWN_COUNT - 1), "18.4 EB");
	ck_assert_str_eq(bytes_text(UNKNOWN_COUNT), "unknown");
}

static char *encoded(struct traffic_report report)
{
	return ENCODE(code_traffic_report, &report);
}

static bool decode(const char *line, struct traffic_report *report)
{
	*report = (struct traffic_report){ .node = "n1" };
	return DECODE(code_traffic_report, line, report);
}

TEST(a_report_crosses_the_wire_whole_or_not_at_all)
{
	struct traffic_report sent = on_priority_0(GB);
	struct traffic_report got;

	sent.rails.at[1].sent = UNKNOWN_COUNT;
	sent.other_steps = OTHERS_OF_THIS_JOB;

	const char *line = encoded(sent);
	ck_assert(decode(text_copy(line), &got));
	ck_assert_str_eq(encoded(got), line);
	ck_assert_str_eq(warnings(got), warnings(sent));
	for (const char *space = line; (space = strchr(space + 1, ' '));)
		ck_assert(!decode(text_slice(line, space - line), &got));
}
