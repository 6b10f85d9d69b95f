// SPDX-License-Identifier: GPL-2.0-or-later
/* From a step's lines in syslog, as logs keep them, to the summary. */
#include "tools/fleet/fleet.h"

#include <pwd.h>
#include <time.h>

#include "output/step_json.h"
#include "tests/unit/test.h"
#include "util/file.h"
#include "util/hostlist.h"
#include "util/json_value.h"

#define NOON 1767614400 /* 2026-01-05T12:00:00 in UTC */

#define FAULT_LINE                                                                             \
	"{\"job\":\"7\",\"step\":\"0\",\"version\":2,\"event\":\"fault\",\"time\":1767614460," \
	"\"faults\":[{\"code\":\"link-down\",\"nodes\":\"n2\",\"ports\":[\"mlx5_5\"],"         \
	"\"blamed\":true}]}"

static struct strings log_lines;

static struct fleet_summary summary_of(const char *text)
{
	struct fleet *fleet = &(struct fleet){ .now = NOON + 86400 };
	FILE *in = fmemopen(text_copy(text), strlen(text), "r");
	const char *error;

	setenv("TZ", "UTC", 1);
	tzset();
	ck_assert(lines_read("log", in, fleet_take_line, fleet, &error));
	fclose(in);
	return fleet_finish(fleet);
}

static struct fleet_summary summary(void)
{
	return summary_of(strings_join(log_lines, "\n"));
}

static const char *ranking(struct fleet_summary of, enum row_kind kind)
{
	struct strings texts = { 0 };

	EACH(row, of.ranked[kind])
		PUSH(texts,
		     fmt("%s%s%s %zu", row->name, *row->detail ? " " : "", row->detail, row->jobs));
	return strings_join(texts, ", ");
}

static const char *printed(void (*print)(const struct fleet_summary *, FILE *))
{
	struct fleet_summary all = summary();
	struct text text;

	print(&all, text_open(&text));
	return text_close(&text);
}

static struct event step_on(const char *job, const char *step, int rails)
{
	struct step_options *options = NEW(struct step_options);
	struct choice *choice = NEW(struct choice);

	choice->transport = rails ? TRANSPORT_RDMA : TRANSPORT_TCP;
	choice->rails_present = 8;
	for (int i = 0; i < rails; i++)
		PUSH(choice->ports, (struct chosen_port){ fmt("mlx5_%d", i), 1, NO_GID });
	*options = (struct step_options){ job, step, "auto", .partition = "main" };
	return (struct event){ EVENT_LAUNCH, options, .nodelist = "n[1-4]", .choice = choice };
}

static struct findings fault(enum finding_code code, const char *nodelist, const char *ports)
{
	struct findings findings = { 0 };
	struct strings nodes = { 0 };
	const char *error;

	ck_assert(hostlist_expand(nodelist, &nodes, &error));
	EACH(node, nodes)
		FIND(&findings, code, *node, "it is down", .devices = text_split(ports, ","));
	return findings;
}

static struct strings lines_of(struct event event, struct findings findings)
{
	event.findings = findings;
	return syslog_lines(&event, "ann");
}

static void keep(struct strings lines)
{
	EACH(line, lines)
		PUSH(log_lines, fmt("Jan  5 12:00:00 login snccl: %s", *line));
}

static void log_step(struct event step, struct findings findings)
{
	keep(lines_of(step, findings));
}

static void log_faults(const char *job, struct findings findings)
{
	keep(lines_of((struct event){ EVENT_FAULT, .options = step_on(job, "0", 8).options },
		      findings));
}

static struct event overriding(struct event step, const char *name, const char *value, int rails)
{
	PUSH(step.reviews, (struct review){ "n1", .votes = true, .rails = rails });
	PUSH(step.reviews.at->variables,
	     (struct reviewed_variable){ name, value, .overrides = true });
	return step;
}

TEST(the_step_line_keeps_the_first_releases_fields)
{
	struct event step = overriding(step_on("12", "3", 1), "NCCL_IB_TC", "0", 1);
	const char *line = lines_of(step, fault(FINDING_RAIL_DROPPED, "n2", "mlx5_5")).at[0];

	assert_contains(line, "{\"job\":\"12\",\"step\":\"3\",\"version\":2,\"event\":\"step\",");
	ck_assert_str_eq(
		strstr(line, "\"user\""),
		"\"user\":\"ann\",\"partition\":\"main\",\"mode\":\"on\",\"profiles\":[\"auto\"],"
		"\"outcome\":\"agreed\",\"choice\":{\"transport\":\"rdma\",\"ports\":[\"mlx5_0:1\"],"
		"\"interfaces\":[]},\"findings\":[\"rail-dropped\"],\"ms\":0,"
		"\"rails\":{\"used\":1,\"present\":8},\"overrides\":{\"NCCL_IB_TC\":\"0\"},"
		"\"faults\":[{\"code\":\"rail-dropped\",\"nodes\":\"n2\",\"ports\":[\"mlx5_5\"],"
		"\"blamed\":true}],\"nodes\":\"n[1-4]\"}");
}

TEST(a_job_counts_once_however_many_lines_it_has)
{
	struct findings dropped = fault(FINDING_RAIL_DROPPED, "n2", "mlx5_5");
	struct event script = step_on("1", "batch", 7);
	struct step_options options = *script.options;

	script.options = &options;
	options.for_script = true;
	log_step(script, dropped);
	log_step(step_on("1", "0", 7), dropped);
	log_step(step_on("2", "0", 8), (struct findings){ 0 });
	log_step(step_on("1", "1", 7), dropped);
	log_faults("1", fault(FINDING_LINK_DOWN, "n[2-3]", "mlx5_1"));
	log_faults("2", fault(FINDING_LINK_FLAPPED, "n3", "mlx5_1"));
	options.job = "3";
	log_step(script, (struct findings){ 0 });
	options.step = "0";
	log_step(script, (struct findings){ 0 });
	log_step(step_on("4", "0", 0), (struct findings){ 0 });
	PUSH(log_lines, strings_join(log_lines, "\n"));

	struct fleet_summary all = summary();
	ck_assert_str_eq(ranking(all, ROW_NODE), "n3 2, n2 1");
	ck_assert_str_eq(ranking(all, ROW_PORT), "n3 mlx5_1 2, n2 mlx5_5 1, n2 mlx5_1 1");
	ck_assert_uint_eq(all.jobs, 4);
	ck_assert_uint_eq(all.steps[STEP_ALL_RAILS], 1);
	ck_assert_uint_eq(all.steps[STEP_FEWER_RAILS], 3);
	ck_assert_uint_eq(all.steps[STEP_TCP], 1);
}

TEST(no_node_is_blamed_for_a_switch_or_for_the_users_choice)
{
	log_faults("1", fault(FINDING_SWITCH_SUSPECTED, "n[1-3]", "mlx5_3"));
	log_step(step_on("2", "0", 0), fault(FINDING_FABRIC_MISSING, "n[1-4]", ""));
	log_step(step_on("6", "0", 7), fault(FINDING_RAIL_DROPPED, "n[1-4]", "mlx5_1"));
	log_step(step_on("3", "0", 8), fault(FINDING_VALUE_MISMATCH, "n1", ""));
	log_step(step_on("4", "0", 8), fault(FINDING_VALUE_HARMFUL, "n1", ""));
	log_step(step_on("5", "0", 8), fault(FINDING_NODE_SILENT, "n4", ""));
	ck_assert_str_eq(ranking(summary(), ROW_NODE), "n4 1");
	assert_contains(ranking(summary(), ROW_SHARED), "n[1-3] mlx5_3 1");
}

TEST(the_blamed_nodes_are_those_with_a_fault_of_their_own)
{
	struct findings findings = fault(FINDING_LINK_DOWN, "n[10,2]", "mlx5_3");

	findings_append(&findings, fault(FINDING_LINK_VANISHED, "n2", "mlx5_4"));
	findings_append(&findings, fault(FINDING_SWITCH_SUSPECTED, "n[3-5]", "mlx5_1"));
	findings_append(&findings, fault(FINDING_NET_PLUGIN_MISSING, "n6", ""));
	findings_append(&findings, fault(FINDING_RAIL_DROPPED, "n[1-10]", "mlx5_7"));
	findings_append(&findings, fault(FINDING_TCP_FALLBACK, "n7", ""));
	LAST(findings)->by_settings = true;
	ck_assert_str_eq(strings_join(blamed_nodes(findings, "n[1-10]"), " "), "n2 n10");
	ck_assert_str_eq(
		strings_join(blamed_nodes(fault(FINDING_LINK_DOWN, "n[1-2]", "mlx5_3"), "n[1-2]"),
			     " "),
		"");
	ck_assert_str_eq(
		strings_join(blamed_nodes(fault(FINDING_LINK_DOWN, "n1", "mlx5_3"), "n1"), " "),
		"n1");
}

TEST(a_setting_is_named_only_if_it_cost_rails)
{
	const struct findings none = { 0 };

	log_step(overriding(step_on("1", "0", 8), "NCCL_IB_HCA", "mlx5_0", 1), none);
	log_step(overriding(step_on("2", "0", 8), "NCCL_IB_HCA", "mlx5_0", 1), none);
	log_step(overriding(step_on("3", "0", 0), "NCCL_IB_DISABLE", "1", 0), none);
	log_step(overriding(step_on("4", "0", 8), "NCCL_IB_HCA", "mlx5", 8), none);
	log_step(overriding(step_on("5", "0", 7), "NCCL_IB_TC", "0", 7), none);
	log_step(overriding(step_on("6", "0", 7), "NCCL_IB_HCA", "mlx5_", 7),
		 fault(FINDING_RAIL_DROPPED, "n2", "mlx5_5"));
	ck_assert_str_eq(ranking(summary(), ROW_SETTING),
			 "ann NCCL_IB_HCA=mlx5_0 2, ann NCCL_IB_DISABLE=1 1");
}

static void log_launch(const char *job, const char *step, const char *nodes, int rails)
{
	struct event launch = step_on(job, step, rails);

	launch.nodelist = nodes;
	log_step(launch, (struct findings){ 0 });
}

/* As a job writes it so many seconds after noon. */
static const char *fault_line(int job, int64_t seconds, const char *code, const char *nodes,
			      const char *port)
{
	return fmt(
		"{\"job\":\"%d\",\"step\":\"0\",\"version\":2,\"event\":\"fault\",\"time\":%lld,"
		"\"user\":\"daemon\",\"faults\":[{\"code\":\"%s\",\"nodes\":\"%s\",\"ports\":[\"%s\"],"
		"\"blamed\":%s}]}",
		job, (long long)(NOON + seconds), code, nodes, port,
		text_equal(code, "switch-suspected") ? "false" : "true");
}

static void log_flap(int job, int seconds, const char *nodes, const char *port)
{
	PUSH(log_lines, fault_line(job, seconds, "link-flapped", nodes, port));
}

TEST(a_job_on_one_node_is_hurt_only_by_a_lost_gpu)
{
	log_flap(1, 0, "n1", "mlx5_5");
	log_launch("1", "0", "n1", 0);
	log_launch("1", "1", "n1", 8);
	log_launch("2", "0", "n2", 8);
	PUSH(log_lines, fault_line(2, 0, "gpu-lost", "n2", "0000:1b:00.0"));
	/* As for Ray. */
	log_launch("3", "0", "n3", 0);
	log_launch("3", "1", "n4", 0);
	log_flap(3, 100, "n3", "mlx5_5");

	struct fleet_summary all = summary();
	ck_assert_str_eq(ranking(all, ROW_NODE), "n2 1, n3 1");
	ck_assert_uint_eq(all.steps[STEP_ONE_NODE], 3);
	ck_assert_uint_eq(all.steps[STEP_TCP], 2);
}

TEST(one_flap_under_many_small_jobs_is_their_switch)
{
	log_flap(3, 11, "n5", "mlx5_5");
	log_flap(1, 0, "n[1-2]", "mlx5_5");
	log_flap(2, 4, "n2", "mlx5_5");
	PUSH(log_lines, fault_line(4, 6, "link-down", "n7", "mlx5_5"));
	/* Job 1 fails an hour later, and tells of it again. */
	log_flap(1, 3600, "n[1-2]", "mlx5_5");
	log_flap(5, 5, "n8", "mlx5_1");
	log_flap(6, 600, "n5", "mlx5_5");
	PUSH(log_lines, strings_join(log_lines, "\n"));
	ck_assert_str_eq(ranking(summary(), ROW_SHARED), "n[1-2,5,7] mlx5_5 4");
	ck_assert_str_eq(ranking(summary(), ROW_PORT), "n5 mlx5_5 1, n8 mlx5_1 1");
	ck_assert_str_eq(ranking(summary(), ROW_NODE), "n5 1, n8 1");
}

TEST(a_small_job_beside_a_large_one_shares_its_switch)
{
	log_flap(1, 0, "n1", "mlx5_5");
	PUSH(log_lines, fault_line(1, 9, "switch-suspected", "n[1-3]", "mlx5_5"));
	log_flap(2, 2, "n4", "mlx5_5");
	ck_assert_str_eq(ranking(summary(), ROW_SHARED), "n[1-4] mlx5_5 2");
	ck_assert_str_eq(ranking(summary(), ROW_NODE), "");
}

TEST(flaps_that_are_apart_or_on_few_nodes_are_no_switch)
{
	for (int job = 1; job <= 4; job++) {
		log_flap(job, 20 * job, fmt("a%d", job), "mlx5_0");
		log_flap(10 + job, 0, fmt("b%d", job % 2), "mlx5_1");
		log_flap(20 + job, 0, fmt("c%d", job), fmt("mlx5_%d", 1 + job));
	}
	/* A failed step's last line, about flaps at three different times. */
	log_flap(30, 0, "d[1-3]", "mlx5_1");
	ck_assert_uint_eq(summary().ranked[ROW_NODE].n, 4 + 2 + 4 + 3);
	ck_assert_str_eq(ranking(summary(), ROW_SHARED), "");
}

TEST(a_port_that_flapped_before_its_switch_did_is_still_blamed)
{
	log_flap(1, 0, "n1", "mlx5_5");
	for (int node = 1; node <= 3; node++)
		log_flap(node, 900, fmt("n%d", node), "mlx5_5");
	ck_assert_str_eq(ranking(summary(), ROW_NODE), "n1 1");
}

TEST(stored_blame_for_the_users_list_goes_to_the_user)
{
	struct event step = overriding(step_on("1", "0", 8), "NCCL_IB_HCA", "mlx5", 0);

	log_step(step, fault(FINDING_RAIL_DROPPED, "n2", ""));
	log_step(step_on("2", "0", 0), fault(FINDING_TCP_FALLBACK, "n3", ""));
	ck_assert_str_eq(ranking(summary(), ROW_NODE), "n3 1");
	ck_assert_str_eq(ranking(summary(), ROW_SETTING), "ann NCCL_IB_HCA=mlx5 1");
}

TEST(wide_stray_lines_neither_use_up_the_room_nor_outrank_a_real_fault)
{
	log_flap(900, 0, "a[1-131072]", "mlx5_5");
	for (int i = 0; i < 40; i++)
		log_flap(901 + i, 0, fmt("a%d-[1-8000]", i), "mlx5_5");
	log_flap(1, 0, "n2", "mlx5_5");

	struct fleet_summary all = summary();
	ck_assert_str_eq(all.ranked[ROW_NODE].at->name, "n2");
	ck_assert_uint_eq(all.lines[LINE_BROKEN], 0);
}

TEST(a_line_with_an_absurd_date_counts_without_it)
{
	log_flap(1, 0, "n2", "mlx5_5");
	PUSH(log_lines, fault_line(2, 253402300799, "link-down", "n2", "mlx5_5"));
	PUSH(log_lines, fmt("2099-01-01T00:00:00Z a snccl: %s",
			    fault_line(3, 1 - NOON, "link-down", "n2", "mlx5_5")));
	PUSH(log_lines,
	     fmt("Jan  5 12:00:00 a snccl: %s", fault_line(4, NOON, "link-down", "n2", "mlx5_5")));

	struct fleet_summary all = summary();
	ck_assert_str_eq(ranking(all, ROW_NODE), "n2 4");
	ck_assert(all.seen.first == NOON && all.ranked[ROW_NODE].at->seen.last == NOON);
}

TEST(events_of_other_kinds_are_neither_steps_nor_damage)
{
	PUSH(log_lines,
	     "snccl: {\"job\":\"7\",\"version\":3,\"event\":\"new\",\"outcome\":\"bad\"}");
	PUSH(log_lines, "snccl: {\"job\":\"7\",\"version\":2,\"event\":\"newer\"}");
	ck_assert(summary().lines[LINE_READ] == 2 && !summary().jobs);
}

enum journal_format {
	JOURNAL_JSON,
	JOURNAL_PRETTY,
	JOURNAL_EXPORT,
	JOURNAL_VERBOSE,
	JOURNAL_FORMATS
};

/* The fields are "NAME=value", and follow the message. */
static void log_record(enum journal_format format, const char *message, const char *fields)
{
	struct strings all =
		text_split(fmt("MESSAGE=%s|SYSLOG_IDENTIFIER=snccl|%s", message, fields), "|");
	json_t *object = json_object();

	EACH(field, all)
		json_object_set_new(object, text_slice(*field, strcspn(*field, "=")),
				    json_string(strchr(*field, '=') + 1));

	const char *json = json_dumped(object, format == JOURNAL_JSON ? 0 : JSON_INDENT(8));
	if (format == JOURNAL_EXPORT)
		PUSH(log_lines, fmt("__CURSOR=s=1\n%s\n", strings_join(all, "\n")));
	else if (format == JOURNAL_VERBOSE)
		PUSH(log_lines, fmt("Mon 2026-01-05 12:00:00 UTC [s=1]\n    %s",
				    strings_join(all, " \n    ")));
	else
		PUSH(log_lines, json);
}

TEST_LOOP(the_journal_tells_which_lines_are_forged, JOURNAL_FORMATS)
{
	static const char *const writers[] = {
		"_UID=4242|_COMM=snccl",
		"_COMM=logger",
		"_COMM=snccl|_EXE=/usr/bin/python3",
		"_COMM=snccl|_EXE=/usr/bin/snccl (deleted)",
		"",
		"_UID=0|_COMM=rsyslogd",
	};

	for (int i = 0; i < (int)COUNT(writers); i++)
		log_record(_i, fault_line(1, 0, "rail-dropped", fmt("n%d", i), "mlx5_5"),
			   strstr(writers[i], "_UID") ?
				   writers[i] :
				   fmt("_UID=%u|%s", getpwnam("daemon")->pw_uid, writers[i]));
	ck_assert_str_eq(ranking(summary(), ROW_NODE), "n3 1, n4 1, n5 1");
	ck_assert_uint_eq(summary().lines[LINE_FORGED], 3);
}

TEST(one_writer_cannot_use_up_the_room_of_all)
{
	const char *uid = fmt("_UID=%u", getpwnam("daemon")->pw_uid);

	for (int i = 0; i < 40; i++)
		log_record(JOURNAL_JSON,
			   fault_line(9, 0, "rail-dropped", fmt("a%d-[1-8000]", i), "p"), uid);
	log_record(JOURNAL_JSON, fault_line(9, 0, "rail-dropped", "b", "p"), uid);
	log_flap(1, 0, "n2", "mlx5_5");

	struct fleet_summary all = summary();
	ck_assert_str_eq(all.ranked[ROW_NODE].at->name, "n2");
	ck_assert_uint_gt(all.no_room, 0);
}

TEST(thousands_of_nodes_survive_a_relay_that_cuts_lines)
{
	struct event step = step_on("1", "0", 7);
	struct strings odd = { 0 };

	for (int i = 1; i < 8000; i += 2)
		PUSH(odd, fmt("n%d", i));
	step.nodelist = fmt("%s,n8002", hostlist_fold(odd));
	log_step(step, fault(FINDING_RAIL_DROPPED, hostlist_fold(odd), "mlx5_5"));
	EACH(line, log_lines)
		*line = fmt("%.1024s", *line);

	struct fleet_summary all = summary();
	ck_assert_uint_eq(all.ranked[ROW_PORT].n, 4000);
	ck_assert_uint_eq(all.steps[STEP_FEWER_RAILS], 1);
	ck_assert_uint_eq(all.lines[LINE_BROKEN], 0);
}

/* Each says noon, or has no time of its own. */
static const struct {
	const char *before;
	const char *after;
	int64_t time;
} wrappings[] = {
	{ "", "", NOON + 60 },
	{ "\xef\xbb\xbf", "\r\n\r\n", NOON + 60 },
	{ " \rJan  5 12:00:00 login snccl: ", "\r \r", NOON },
	{ "<12>Jan  5 12:00:00 snccl: ", "\n", NOON },
	{ "Jan 05 12:00:00 login snccl[105]: ", "\n", NOON },
	{ "Jan 05 12:00:00.412345 login snccl[105]: ", "\n", NOON },
	{ "Jan  5 12:00:00 login user.warn snccl: ", "\n", NOON },
	{ "Jan  5 12:00:00 login snccl: message repeated 2 times: [ ", "]\n", NOON },
	{ "Dec 31 12:00:00 login snccl: ", "\n", NOON - 5 * 86400 },
	{ "2026-01-05T13:00:00+0100 login snccl[105]: ", "\n", NOON },
	{ "2026-01-05T06:30:00.792877-05:30 login snccl: ", "\n", NOON },
	{ "Mon 2026-01-05 12:00:00 UTC login snccl[105]: ", "\n", NOON },
	{ "1767614400.412345 login snccl[105]: ", "\n", NOON },
	{ "[ 1741.476797] login snccl[105]: ", "\n", NOON + 60 },
	{ "<12>1 2026-01-05T12:00:00Z login snccl - - [meta sequenceId=\"1\"] ", "\n", NOON },
	{ "login1: Jan  5 12:00:00 login1 snccl: ", "\n", NOON },
	{ "/var/log/syslog.1:Jan  5 12:00:00 login snccl: ", "\n", NOON },
	{ "    MESSAGE=", "\n", NOON + 60 },
};

TEST_LOOP(a_line_is_found_as_each_log_writes_it, COUNT(wrappings))
{
	struct fleet_summary all =
		summary_of(fmt("%s" FAULT_LINE "%s", wrappings[_i].before, wrappings[_i].after));

	ck_assert_str_eq(ranking(all, ROW_PORT), "n2 mlx5_5 1");
	ck_assert_int_eq(all.ranked[ROW_PORT].at->seen.last, wrappings[_i].time);
	ck_assert_uint_eq(all.lines[LINE_BROKEN] + all.lines[LINE_FOREIGN], 0);
}

static const char *journal_record(const char *tag, size_t flags)
{
	return json_dumped(json_pack("{ss ss ss}", "MESSAGE", FAULT_LINE, "__REALTIME_TIMESTAMP",
				     "1767614400412345", "SYSLOG_IDENTIFIER", tag),
			   flags);
}

TEST(the_journals_json_is_unwrapped)
{
	struct fleet_summary all = summary_of(journal_record("snccl", JSON_COMPACT));

	ck_assert_str_eq(ranking(all, ROW_PORT), "n2 mlx5_5 1");
	ck_assert_int_eq(all.seen.first, NOON);
	all = summary_of(journal_record("snccl", JSON_INDENT(8)));
	ck_assert_str_eq(ranking(all, ROW_PORT), "n2 mlx5_5 1");
	ck_assert_uint_eq(all.lines[LINE_BROKEN], 0);
}

TEST(another_programs_text_blames_nobody)
{
	PUSH(log_lines, "Jan  5 12:00:00 login sshd[7]: Invalid user snccl: " FAULT_LINE);
	PUSH(log_lines,
	     "<12>1 2026-01-05T12:00:00Z login sshd 7 - - Invalid user snccl: " FAULT_LINE);
	PUSH(log_lines, "Jan  5 12:00:00 login snccl-test: " FAULT_LINE);
	PUSH(log_lines, journal_record("sshd", JSON_COMPACT));
	PUSH(log_lines, "-- No entries --");
	ck_assert_uint_eq(summary().lines[LINE_FOREIGN], 5);
}

TEST(a_line_that_is_cut_anywhere_is_counted_and_not_fatal)
{
	const char *whole = "snccl: " FAULT_LINE;

	for (size_t length = strlen("snccl:"); length < strlen(whole); length++)
		PUSH(log_lines, text_slice(whole, length));
	PUSH(log_lines, fmt("snccl: %0600000d", 0));
	PUSH(log_lines, "snccl: {\"job\":\"8\",\"faults\":[{\"code\":\"a\",\"nodes\":\"n[1-\","
			"\"ports\":[],\"blamed\":true}]}");
	PUSH(log_lines, whole);
	ck_assert_uint_eq(summary().lines[LINE_BROKEN], log_lines.n - 1);
	ck_assert_str_eq(ranking(summary(), ROW_NODE), "n2 1");
}

TEST(the_first_releases_lines_still_count)
{
	struct fleet *fleet = &(struct fleet){ .now = NOON };
	FILE *in = fopen(test_source("tests/fixtures/0.1/syslog"), "re");
	const char *error;

	ck_assert(lines_read("syslog", in, fleet_take_line, fleet, &error));
	fclose(in);

	struct fleet_summary all = fleet_finish(fleet);
	ck_assert_uint_eq(all.steps[STEP_ALL_RAILS], 1);
	ck_assert_uint_eq(all.steps[STEP_ONE_NODE], 1);
	ck_assert_uint_eq(all.steps[STEP_FEWER_RAILS], 1);
	ck_assert_uint_eq(all.steps[STEP_TCP], 1);
	ck_assert_uint_eq(all.steps[STEP_REFUSED], 1);
	ck_assert_uint_eq(all.unnamed, 1);
	ck_assert_str_eq(ranking(all, ROW_NODE), "");
}

/* A user's list, a switch under two jobs, a flap under a job on one node, and a rail that is down.
 */
TEST(the_second_releases_lines_blame_only_the_sick_node)
{
	const char *error;
	struct fleet_summary all = summary_of(
		file_read(test_source("tests/fixtures/0.2/syslog"), 1 << 20, NULL, &error));

	ck_assert_str_eq(ranking(all, ROW_NODE), "n2 1");
	ck_assert_str_eq(ranking(all, ROW_SHARED), "n[1-4] mlx5_1 2");
	ck_assert_str_eq(ranking(all, ROW_SETTING), "user NCCL_IB_HCA=mlx5 1");
	ck_assert_uint_eq(all.steps[STEP_ONE_NODE], 1);
}

TEST(a_users_text_stays_text)
{
	log_step(overriding(step_on("1", "0", 8), "NCCL_IB_HCA", "a\"} 9\n\033[2J\\\xff", 1),
		 (struct findings){ 0 });
	log_faults("1", fault(FINDING_LINK_DOWN, "n2", "mlx5_5"));
	assert_contains(printed(fleet_print), "NCCL_IB_HCA=a\"} 9\\x0a\\x1b[2J\\\\xff");
	assert_contains(
		printed(fleet_print_prometheus),
		"{user=\"ann\",setting=\"NCCL_IB_HCA=a\\\"} 9\\\\x0a\\\\x1b[2J\\\\\\\\xff\"} 1\n");
	assert_contains(printed(fleet_print_prometheus),
			"\nsnccl_port_jobs_hurt{node=\"n2\",port=\"mlx5_5\"} 1\n");

	json_t *parsed = json_loads(printed(fleet_print_json), 0, NULL);
	ck_assert_uint_eq(json_array_size(json_object_get(parsed, "settings")), 1);
	json_decref(parsed);
}
