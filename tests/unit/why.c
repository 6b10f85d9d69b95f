// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/why/why.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output/record.h"
#include "output/step_json.h"
#include "tests/unit/test.h"
#include "util/clock.h"
#include "util/file.h"
#include "watch/rank_groups.h"

#define LAUNCH(more) \
	"{\"job\":\"7\",\"step\":\"0\",\"event\":\"step\",\"outcome\":\"agreed\"," more "}\n"
#define DOWN \
	"\"faults\":[{\"code\":\"rail-dropped\",\"nodes\":\"n2\",\"ports\":[\"mlx5_5\"],\"blamed\":true}]"

static const struct step_options options = {
	"7", "0", "auto", .id = "7", .cluster = "a", .record = "~/record", .several_nodes = true
};

static const char *printed(struct reading *reading)
{
	struct verdict verdict = verdict_of(reading, false);
	struct text text;
	FILE *out = text_open(&text);

	if (verdict.focus)
		verdict_print(&verdict, out);
	return text_close(&text);
}

static const char *why_of_file(const char *job, const char *path)
{
	struct reading reading = { .now = clock_wall_ms() };
	const char *error;

	ck_assert(reading_open(&reading, job));
	ck_assert(lines_read_files((const char *[]){ path, NULL }, reading_take, &reading, &error));
	return printed(&reading);
}

static const char *why(const char *job, const char *log)
{
	return why_of_file(job, test_file("log", log));
}

static const char *folder(void)
{
	return fmt("%s/record", test_folder());
}

static void put(struct record *record, struct event event)
{
	event.options = event.options ?: &options;
	record_put(record, &event, &(struct user){ "ann", test_folder() });
	sink_flush(&record->writer, NEVER);
	sink_flush(&record->pruner, NEVER);
}

static struct record_files files(void)
{
	return record_list(record_open_folder(folder(), false), true);
}

/* 4,096 nodes, of which every tenth has a finding of its own, and whose ranks end in all ways. */
static struct event large_end(void)
{
	struct event end = { EVENT_END, &options, .began = 1, .failed = true };
	struct ranks ranks = { 0 };

	for (int i = 0; i < 4096; i++) {
		const char *node = fmt("rack%d-node%04d", i % 97, i);

		if (i % 10 == 0)
			FIND(&end.findings, FINDING_LINK_ERRORS, node,
			     fmt("mlx5_0 counted %d errors", i));
		for (int k = 0; k < 8; k++) {
			PUSH(ranks, (struct rank){ PROCESS_RANK, 1, 8 * i + k, 32768, (i + k) % 160,
						   1 + i * 100L, .node = node });
			PUSH(end.tallies, (struct port_tally){ fmt("mlx5_%d", k),
							       { 1000000000, 1, UNKNOWN_COUNT },
							       node });
		}
	}
	end.ranks = ranks_fold(ranks);
	return end;
}

TEST(the_record_of_a_large_step_is_small_and_stays_so_however_long_it_runs)
{
	struct event end = large_end();
	struct reading reading = { "7", .folders = text_split(folder(), ":"), .cluster = "a" };
	static struct record record;
	struct stat status;

	put(&record, (struct event){ EVENT_LAUNCH, .nodelist = "n[1-4096]" });
	for (int i = 0; i < 100; i++)
		put(&record, end);
	ck_assert(stat(fmt("%s/%s", folder(), record.name), &status) == 0);
	ck_assert_int_lt(status.st_size, RECORD_BYTES + 20000);
	ck_assert_int_eq(status.st_mode & 077, 0);
	reading_from_record(&reading);

	const char *text = printed(&reading);
	assert_contains(text, "on 4096 nodes");
	assert_contains(text, "32.8 TB sent, 32768 lost packets");
	ck_assert_uint_le(text_split(text, "\n").n, 20);
}

TEST(the_lines_of_an_end_fit_syslog_and_a_step_that_ended_well_has_none)
{
	struct event end = large_end();
	struct strings lines = syslog_lines(&end, "ann");

	ck_assert_uint_gt(lines.n, 1);
	EACH(line, lines)
		ck_assert_uint_le(strlen(*line), 920);
	end.failed = false;
	end.ranks.n = 1;
	ck_assert_uint_eq(syslog_lines(&end, "ann").n, 0);
}

TEST(old_and_surplus_files_are_pruned_once_an_hour_and_no_others)
{
	const struct timespec long_ago[] = { { .tv_sec = 1 }, { .tv_sec = 1 } };
	const char *old = test_file("record/a.1.1.0.x.jsonl", "");
	const char *foreign = test_file("record/notes.jsonl", "");

	utimensat(AT_FDCWD, old, long_ago, 0);
	utimensat(AT_FDCWD, foreign, long_ago, 0);
	put(NEW(struct record), (struct event){ .kind = EVENT_END });
	ck_assert(access(old, F_OK) < 0 && access(foreign, F_OK) == 0);

	for (int i = 0; i < RECORD_KEEP_FILES + 5; i++)
		test_file(fmt("record/a.2.2.%d.x.jsonl", i), "");
	put(NEW(struct record), (struct event){ .kind = EVENT_END });
	ck_assert_uint_gt(files().n, RECORD_KEEP_FILES);
	utimensat(AT_FDCWD, fmt("%s/.pruned", folder()), long_ago, 0);
	put(NEW(struct record), (struct event){ .kind = EVENT_END });
	ck_assert_uint_eq(files().n, RECORD_KEEP_FILES);
}

TEST(a_step_that_is_not_watched_prunes_too)
{
	const char *old = test_file("record/a.1.1.0.x.jsonl", "");

	utimensat(AT_FDCWD, old, (struct timespec[]){ { .tv_sec = 1 }, { .tv_sec = 1 } }, 0);
	put(NEW(struct record), (struct event){ EVENT_LAUNCH, .nodelist = "n[1-2]" });
	ck_assert(access(old, F_OK) < 0);
}

TEST(a_step_on_one_node_is_kept_only_once_it_fails_and_then_with_its_launch)
{
	struct step_options alone = options;
	static struct record record;
	const char *error;

	alone.several_nodes = false;
	put(&record, (struct event){ EVENT_LAUNCH, &alone, .nodelist = "n1" });
	put(&record, (struct event){ EVENT_STATE, .options = &alone });
	ck_assert(access(folder(), F_OK) < 0);
	put(&record, (struct event){ EVENT_END, &alone, .failed = true });
	ck_assert_uint_eq(
		text_split(file_read(fmt("%s/%s", folder(), files().at->name), 9999, NULL, &error),
			   "\n")
			.n,
		2);
}

TEST(a_folder_that_others_can_write_to_gets_no_record)
{
	ck_assert(mkdir(folder(), 0) == 0 && chmod(folder(), 0777) == 0);
	put(NEW(struct record), (struct event){ .kind = EVENT_END });
	ck_assert(rmdir(folder()) == 0);
}

TEST(the_first_records_and_the_oldest_syslog_lines_are_still_read)
{
	const char *text = why_of_file("1", test_source("tests/fixtures/0.3/record.jsonl"));

	assert_contains(text, "Job 1: n2: rank 3 was killed by signal 9");
	assert_contains(text, "8 of 8 rails");
	assert_contains(why_of_file("1", test_source("tests/fixtures/0.1/syslog")),
			"[rail-dropped]");
}

TEST(torn_foreign_and_newer_lines_are_counted_and_a_cut_host_list_is_no_harm)
{
	const char *text = why(
		"7",
		"kernel: hello\n{\"job\":\"7\",\"step\":\"0\",\"ev\n" LAUNCH(
			"\"record\":2") "{\"job\":\"7\",\"step\":\"0\",\"outcome\":\"agreed\"," DOWN
					",\"nodes\":\"n[1-");

	assert_contains(text, "Job 7: n2: mlx5_5");
	assert_contains(text, "--exclude=n2 ");
	assert_contains(text, "3 torn or foreign lines");
}

TEST(a_dropped_rail_is_not_given_as_the_cause_of_a_hang_or_a_failure)
{
	const char *launch = LAUNCH("\"time\":1767614400," DOWN);
	const char *text = why("7", launch);

	assert_contains(text, "; that slows a job, and does not stop it [rail-dropped]");
	assert_contains(text, "sudo -u OWNER snccl why 7");
	text = why("7", fmt("%s{\"job\":\"7\",\"step\":\"0\",\"event\":\"end\",\"time\":1767614460,"
			    "\"failed\":true,\"faults\":[]}\n",
			    launch));
	assert_contains(text, "\"snccl logs\" finds the first error");
	assert_contains(text, fmt("started at %s", timestamp_text(1767614400)));
}

TEST(a_name_that_starts_a_meaning_keeps_its_capitals)
{
	for (enum finding_code code = 0; code < FINDING_COUNT; code++)
		if (text_after(finding_kinds[code].meaning, "NCCL"))
			assert_contains(why("7", fmt(LAUNCH("\"findings\":[\"%s\"]"),
						     finding_kinds[code].name)),
					"Job 7: NCCL");
}

TEST(a_requeued_job_is_judged_by_its_last_run_and_a_reused_number_by_its_last_job)
{
	const char *text =
		why("7", LAUNCH("\"time\":200,\"restarts\":1") LAUNCH("\"time\":100," DOWN));

	assert_contains(text, "Job 7: No fault");
	assert_contains(text, "1 time, after this: n2: mlx5_5");
	ck_assert(!strstr(why("7", LAUNCH("\"time\":200") LAUNCH("\"time\":100," DOWN)), "n2"));
}

TEST(an_array_is_told_by_its_first_task_with_a_cause)
{
	const char *log = LAUNCH("\"id\":\"5_0\"") LAUNCH("\"id\":\"5_1\"," DOWN)
		LAUNCH("\"id\":\"5_10\"," DOWN);

	assert_contains(why("5", log), "Job 5_1: n2");
	assert_contains(why("5_0.0", log), "Job 5_0: No fault");
	ck_assert_str_eq(why("5_0.1", log), "");
	ck_assert(!reading_open(&(struct reading){ 0 }, "5_[0-1]"));
}

static const char *ras_rank(int rank, int pid, int count, int error)
{
	return fmt(
		"{\"rank\": %d,\n\"host\": \"10.0.0.%d\", \"pid\": %d, \"status\": {\"async_error\": %d},"
		" \"collective_counts\": {\"Broadcast\": 0, \"AllReduce\": %d}}",
		rank, pid, pid, error, count);
}

static const char *ras_says(int count, int error, const char *missing)
{
	struct ras_answer answer = ras_judge(
		fmt("{\"communicators\": [{\"size\": 2, \"ranks\": [%s, %s]},\n"
		    "{\"size\": 4, \"ranks\": [%s, %s, %s], \"missing_ranks\": [%s]}]}",
		    ras_rank(0, 3, count, error), ras_rank(1, 2, 9, 0), ras_rank(0, 1, 9, 0),
		    ras_rank(1, 2, count, 0), ras_rank(2, 3, count, error), missing));

	return fmt("%s: %s", strings_join(answer.culprits, " "), answer.words);
}

TEST(ras_names_a_rank_by_its_place_in_the_largest_communicator_and_not_its_victim)
{
	const char *gone =
		"{\"rank\": 3, \"host\": \"h\", \"pid\": 4, \"status\": {\"unresponsive\": true}}";

	ck_assert(text_after(ras_says(8, 0, ""), "10.0.0.3/3/2: has launched fewer"));
	ck_assert(text_after(ras_says(9, 2, ""), "10.0.0.3/3/2: has an asynchronous error"));
	ck_assert(text_after(ras_says(9, 7, ""), ": no collective was launched"));
	ck_assert(text_after(ras_says(9, 0, gone), "h/4/3: does not answer"));
	assert_contains(ras_judge(text_copy("{\"communicators\": [{\"si")).words,
			"did not come whole");
}

TEST(ranks_do_not_go_on_waiting_in_a_record_that_breaks_off)
{
	assert_contains(
		why("7",
		    "{\"job\":\"7\",\"step\":\"0\",\"event\":\"state\",\"time\":9,\"began\":1,\"record\":1,"
		    "\"ranks\":[{\"count\":1,\"status\":-1},{\"count\":1,\"one_node\":true,"
		    "\"status\":143,\"first_end\":9000,\"last_end\":9000}]}"),
		"no rank stands out");
}
