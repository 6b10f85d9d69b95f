// SPDX-License-Identifier: GPL-2.0-or-later
#include "watch/laggards.h"

#include <string.h>

#include "tests/unit/test.h"

/*
 * A letter for each rank: c gave its counts, s is silent, x waits in a receive, g is gone. Two
 * ranks share a host. A communicator is "RANK:COUNT ...", with "+N" after a count for N broadcasts.
 */
static struct job_progress job_of(const char *states, const char *communicators)
{
	static const char letters[] = "scxg";
	struct strings lists = text_split(communicators, "|");
	struct job_progress job = { 0 };

	for (size_t rank = 0; states[rank]; rank++)
		PUSH(job.ranks, (struct rank_status){ strchr(letters, states[rank]) - letters,
						      fmt("n%zu", rank / 2) });
	EACH(list, lists) {
		PUSH(job.communicators, (struct communicator){ 0 });
		for (char *at = text_copy(*list); *at;) {
			struct rank_count count = { .rank = strtoul(at, &at, 10) };

			count.unrooted = strtoul(at + 1, &at, 10);
			count.rooted = *at == '+' ? strtoul(at, &at, 10) : 0;
			PUSH(*LAST(job.communicators), count);
		}
	}
	return job;
}

static const char *verdict(struct job_progress job)
{
	static const char *const states[] = { "silent", "behind", "", "gone" };
	static const char *const doubts[] = { "", ", but rooted", ", but a crowd" };
	struct laggards found = laggards_find(&job);
	const char *ranks = "";

	EACH(rank, found.ranks)
		ranks = fmt("%s%zu ", ranks, *rank);
	return *ranks ? fmt("%s%s%s", ranks, states[found.state], doubts[found.doubt]) : "nobody";
}

#define JUDGES(states, communicators, expected) \
	ck_assert_str_eq(verdict(job_of(states, communicators)), expected)

TEST(level_counts_name_nobody)
{
	JUDGES("cccc", "0:7 1:7 2:7 3:7|0:2 1:2", "nobody");
	JUDGES("", "", "nobody");
}

TEST(the_rank_with_the_lowest_count_is_behind)
{
	struct job_progress job = job_of("cccc", "0:9 1:4 2:7 3:9");

	ck_assert_str_eq(verdict(job), "1 behind");
	ck_assert_uint_eq(laggards_find(&job).behind, 5);
	ck_assert_uint_eq(laggards_find(&job).waiting, 3);
	JUDGES("cc", "0:5 1:4", "1 behind");
}

TEST(a_victim_is_behind_too_but_is_not_named)
{
	JUDGES("cccccc", "0:8 1:8 2:7 3:7 4:8 5:8|0:8 1:8|2:8 3:7|4:8 5:8", "3 behind");
	JUDGES("cccc", "0:2 1:1|1:2 2:1|2:2 3:1", "3 behind");
}

TEST(ranks_that_wait_for_each_other_name_nobody)
{
	JUDGES("cc", "0:2 1:1|0:1 1:2", "nobody");
}

TEST(a_crowd_behind_a_few_is_not_blamed)
{
	JUDGES("cccc", "0:8 1:7 2:7 3:7", "1 2 3 behind, but a crowd");
	JUDGES("cccc", "0:8 1:7 2:7 3:8", "1 2 behind, but a crowd");
	JUDGES("cccc", "0:8 1:8 2:7 3:7", "2 3 behind");
	JUDGES("cccccc", "0:8 1:7 2:7 3:8 4:8 5:8", "1 2 behind");
	JUDGES("gggc", "3:8", "0 1 2 gone, but a crowd");
}

TEST(a_broadcast_explains_a_small_lead_only)
{
	JUDGES("cc", "0:7+2 1:7+1", "1 behind, but rooted");
	JUDGES("cccc", "0:0+940 1:0+940 2:0+9 3:0+940", "2 behind");
	JUDGES("cc", "0:8+2 1:7+2", "1 behind");
}

TEST(a_root_that_is_ahead_may_still_be_the_one_that_is_behind)
{
	JUDGES("cccc", "0:0+2 1:0+1|0:5 1:6 2:6 3:6", "0 behind");
}

TEST(a_rank_that_waits_in_a_receive_is_a_victim)
{
	JUDGES("cxcc", "0:8 1:7 2:8 3:8", "nobody");
	JUDGES("cxcc", "0:8 1:7 2:8 3:7", "3 behind");
	JUDGES("xxsx", "", "2 silent");
}

TEST(silence_counts_on_one_host_only)
{
	JUDGES("ccsscc", "0:8 1:8 4:8 5:8", "2 3 silent");
	JUDGES("csccsc", "0:8 2:8 3:8 5:8", "1 4 silent, but a crowd");

	struct job_progress job = job_of("ccsscc", "0:8 1:8 4:8 5:8");
	EACH(rank, job.ranks)
		rank->host = NULL;
	ck_assert_str_eq(verdict(job), "2 3 silent, but a crowd");
}

TEST(a_silent_rank_may_be_ahead_in_a_broadcast_but_one_that_is_gone_is_not)
{
	JUDGES("sccc", "1:0+5 2:0+5 3:0+5", "0 silent, but rooted");
	JUDGES("gccc", "1:0+5 2:0+5 3:0+5", "0 gone");
}

TEST(the_surest_evidence_comes_first)
{
	JUDGES("gscccc", "2:7 3:8 4:8 5:8", "0 gone");
	JUDGES("cscccc", "0:8 2:7 3:8 4:8 5:8", "1 silent");
	JUDGES("cccssscs", "0:0+940 1:0+940 2:0+940 6:0+9", "6 behind");
}
