// SPDX-License-Identifier: GPL-2.0-or-later
/* Which jobs a log holds, and which of a job's ranks held the others up. */
#include "tests/unit/logs.h"

/* Rank R is on host n(first + R / 2). */
struct run {
	int first, ranks, pid;
	const char *version, *id;
};

static const char *rank_of(struct run run, int rank)
{
	const char *head = fmt("n%d:%d:9 [0] NCCL INFO", run.first + rank / 2, run.pid + rank % 2);

	return fmt(
		"%s NCCL version %s+cuda12\n%s comm 0x1 rank %d nranks %d cudaDev 0 busId 1%s - Init COMPLETE\n",
		head, run.version, head, rank, run.ranks, run.id ? fmt(" commId %s", run.id) : "");
}

static const char *log_of(struct run run)
{
	const char *all = "";

	for (int rank = run.ranks; rank--;)
		all = fmt("%s%s", all, rank_of(run, rank));
	return all;
}

static const struct run second_runs[] = {
	{ 1, 4, 200, "2.27.3", "0xb" },
	{ 1, 4, 100, "2.27.3", "0xb" }, /* in containers, with the same process ids */
	{ 2, 6, 200, "2.27.3", "0xb" },
	{ 3, 4, 100, "2.14.3", NULL },
};

TEST_LOOP(a_second_job_is_not_compared_with_the_first, COUNT(second_runs))
{
	struct log_reports reports =
		REPORTS(log_of((struct run){ 1, 4, 100, "2.21.5", "0xa" }), log_of(second_runs[_i]),
			"[rank3]: Traceback (most recent call last):\n");

	ck_assert_uint_eq(reports.n, 2);
	ck_assert_str_eq(findings(reports.at[0]), "");
	ck_assert_str_eq(findings(reports.at[1]),
			 fmt("error n%d traceback", second_runs[_i].first + 1));
	ck_assert_str_eq(reports.at[1].facts.at[0].value, second_runs[_i].version);
	ck_assert_uint_eq(reports.at[1].start.number, 9);
}

TEST(jobs_that_run_at_once_are_told_apart_by_their_communicators)
{
	struct run a = { 1, 4, 100, "2.21.5", "0xa" }, b = { 3, 4, 100, "2.27.3", "0xb" };
	struct log_reports reports =
		REPORTS(rank_of(a, 1), rank_of(b, 2), rank_of(b, 0), rank_of(a, 3), rank_of(a, 0));

	ck_assert_uint_eq(reports.n, 2);
	ck_assert_str_eq(hostlist_fold(reports.at[0].hosts), "n[1-2]");
	ck_assert_str_eq(hostlist_fold(reports.at[1].hosts), "n[3-4]");
}

TEST(ranks_of_one_communicator_are_one_job_whatever_their_release)
{
	struct run a = { 1, 4, 100, "2.21.5", "0xa" }, b = { 1, 4, 100, "2.27.3", "0xa" };

	ck_assert_str_eq(
		findings(REPORT(rank_of(a, 0), rank_of(a, 1), rank_of(b, 2), rank_of(b, 3))),
		"error n[1-2] version-mismatch");
}

static const char *timeout(int rank, int in_group, int number, const char *operation)
{
	return fmt(
		"[rank%d]:[E a.cpp:1] [Rank %d] Watchdog caught collective operation timeout: "
		"WorkNCCL(SeqNum=%d, OpType=%s, Timeout(ms)=600000) ran for 600001 milliseconds\n",
		rank, in_group, number, operation);
}

static const char *timeouts(const char *ranks, const char *operation)
{
	const char *all = "";

	for (; *ranks; ranks++)
		all = fmt("%s%s", all, timeout(*ranks - '0', *ranks - '0', 80, operation));
	return all;
}

static const struct run six = { 1, 6, 100, "2.27.3", "0xa" };

TEST(the_one_rank_that_did_not_time_out_is_named_with_its_host)
{
	struct log_report report = REPORT(log_of(six), timeouts("01234", "ALLREDUCE"));

	ck_assert_str_eq(findings(report), "error n3 stuck-rank|note n[1-3] collective-timeout");
	assert_contains(report.findings.at[0].fact, "rank 5 on n3 did not time out");
}

TEST(a_whole_silent_host_is_named)
{
	assert_contains(REPORT(log_of(six), timeouts("0145", "ALLREDUCE")).findings.at[0].fact,
			"ranks 2, 3 on n2");
}

TEST(the_culprits_own_error_is_quoted)
{
	struct log_report report =
		REPORT(log_of(six),
		       "[rank2]: Traceback (most recent call last):\n[rank2]: OSError: disk\n",
		       timeouts("01345", "ALLREDUCE"));

	assert_contains(report.findings.at[0].line.text, "OSError: disk");
}

TEST(nobody_is_blamed_if_all_or_only_a_few_timed_out)
{
	ck_assert_str_eq(findings(REPORT(log_of(six), timeouts("012345", "ALLREDUCE"))),
			 "error n[1-3] collective-timeout");
	ck_assert_str_eq(findings(REPORT(log_of(six), timeouts("0", "ALLREDUCE"))),
			 "error n1 collective-timeout|note  collective-timeout");
	ck_assert_str_eq(findings(REPORT(timeouts("1", "ALLREDUCE"))), "error  collective-timeout");
}

TEST(the_one_rank_in_another_collective_is_named)
{
	struct log_report report =
		REPORT(log_of(six), timeouts("12345", "ALLREDUCE"), timeouts("0", "BROADCAST"));

	assert_contains(findings(report), "error n1 call-mismatch");
	assert_contains(report.findings.at[0].fact,
			"rank 0 on n1 timed out in (SeqNum=80, OpType=BROADCAST)");
}

TEST(ranks_that_may_be_ahead_in_a_broadcast_are_not_blamed)
{
	struct log_report report = REPORT(log_of(six), timeouts("0145", "BROADCAST"));

	ck_assert_str_eq(findings(report),
			 "error n[1,3] collective-timeout|note  collective-timeout");
	assert_contains(LAST(report.findings)->fact, "cannot tell whether a rank or the network");
	assert_contains(LAST(report.findings)->fact, "ranks 2, 3 on n2");
	ck_assert_str_eq(findings(REPORT(log_of(six), timeouts("12345", "REDUCE"),
					 timeout(0, 0, 81, "REDUCE"))),
			 "error n[1-3] collective-timeout|note  collective-timeout");
}

TEST(a_rank_that_is_far_behind_is_named_though_others_are_silent)
{
	struct log_report report =
		REPORT(log_of(six), timeouts("01", "BROADCAST"), timeout(4, 4, 9, "BROADCAST"));

	ck_assert_str_eq(findings(report), "error n3 stuck-rank|note n[1,3] collective-timeout");
	assert_contains(report.findings.at[0].fact, "rank 4 on n3 fell 71 collectives behind");
}

TEST(counts_of_other_process_groups_or_of_receives_are_not_compared)
{
	const char *most = timeouts("012", "ALLREDUCE");
	const char *expected = "error n[1-3] collective-timeout";

	ck_assert_str_eq(findings(REPORT(log_of(six), most, timeout(4, 0, 9, "ALLREDUCE"))),
			 fmt("%s|note  collective-timeout", expected));
	ck_assert_str_eq(findings(REPORT(log_of(six), most, timeouts("35", "ALLREDUCE"),
					 timeout(4, 4, 9, "RECV"))),
			 expected);
	ck_assert_str_eq(
		findings(REPORT(
			log_of(six), most, timeouts("35", "ALLREDUCE"),
			timeout(4, 4, 9, "ALLREDUCE"),
			"[rank4]:[E a.cpp:1] [PG 2 Rank 4] Timeout at NCCL work: 9, last\n")),
		expected);
}

TEST(a_timeout_in_the_middle_of_one_of_nccls_lines_counts)
{
	struct log_report report =
		REPORT(log_of(six), timeouts("0123", "ALLREDUCE"),
		       "n3:100:9 [0] NCCL INFO Using netw", timeouts("4", "ALLREDUCE"));

	assert_contains(report.findings.at[0].fact, "rank 5 on n3 did not time out");
}
