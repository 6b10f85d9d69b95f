// SPDX-License-Identifier: GPL-2.0-or-later
#include "watch/rank_groups.h"

#include <string.h>

#include "tests/unit/test.h"

#define START 1767614400000
#define NOW 1000

static int64_t at(const char *seconds)
{
	return START + (int64_t)(strtod(seconds, NULL) * 1000);
}

/*
 * A rank is "STATUS@SECOND", or "run". After it, ",T5" says stopped since then, ",D5" blocked,
 * ",R5" resumed, ",O" killed for memory and ",G" without its GPU. ",t" makes it a task without a
 * GPU, ",l" a launcher, and ",u" takes its number. "|" begins the next node.
 */
static struct rank rank_of(const char *word, int number, const char *node)
{
	struct strings parts = text_split(word, ",");
	const char *time = strchr(word, '@');
	struct rank rank = { PROCESS_RANK,
			     100 + number,
			     number,
			     .node = node,
			     .status = time ? (int)strtol(word, NULL, 10) : STATUS_RUNNING,
			     .ended = time ? at(time + 1) : 0 };

	for (size_t i = 1; i < parts.n; i++) {
		static const char troubles[] = " TDOG";
		char letter = *parts.at[i];

		if (strchr(troubles, letter)) {
			rank.trouble = strchr(troubles, letter) - troubles;
			rank.since = at(parts.at[i] + 1);
		}
		rank.resumed = letter == 'R' ? at(parts.at[i] + 1) : rank.resumed;
		rank.role = letter == 't' ? PROCESS_TASK :
			    letter == 'l' ? PROCESS_LAUNCHER :
					    rank.role;
		rank.number = letter == 'u' ? -1 : rank.number;
	}
	return rank;
}

static const char *verdict(const char *story, struct finding_set codes)
{
	struct strings nodes = text_split(story, "|");
	struct ranks ranks = { 0 };

	EACH(node, nodes) {
		struct strings words = text_split(*node, " ");
		const char *name = fmt("n%zu", node - nodes.at + 1);

		EACH(word, words)
			PUSH(ranks, rank_of(*word, (int)ranks.n, name));
	}

	struct findings found = culprit_find(ranks_fold(ranks), START + NOW * 1000L, codes);
	ck_assert_uint_le(found.n, 1);
	return found.n ? findings_fold(found).at->text : "nobody";
}

static const char *const named[][2] = {
	{ "134@610 134@610 | 143@10.1 137@10", "n2: rank 3 was killed by signal 9" },
	{ "143@10.1 | 137@10 | 143@10.1", "n2: rank 1 was killed by signal 9" },
	{ "137@10 | 137@50 | 137@50", "n1: rank 0 was killed by signal 9" },
	{ "1@10 | 139@11 | 1@10", "n2: rank 1 was killed by signal 11" },
	{ "137@10 | 134@20 | 137@10 | 134@20", "n[1,3]: ranks 0,2 were killed" },
	{ "134@20 | 143@10", "n2: rank 1 was killed by signal 15" },
	{ "143@10.1 | 7@10", "n2: rank 1 exited with 7" },
	{ "1@10 | 134@610", "n1: rank 0 exited with 1" },
	{ "1@10 | 1@610 | 1@610", "n1: rank 0 exited with 1" },
	{ "run | 1@10", "n2: rank 1 exited with 1" },
	{ "134@10 | 134@610", "n1: rank 0 aborted" },
	{ "0@10 | 134@610 | 134@610", "n1: rank 0 exited with 0" },
	{ "-2@10 | -2@20 | -2@20", "n1: rank 0 ended" },
	{ "1@2,t | 143@900 | 143@900", "n1: Slurm's rank 0 exited with 1" },
	{ "137@10,u 1@20,l | -3@20,u", "n1: the rank with PID 100 was killed" },
	{ "134@10 | 143@50", "n2: rank 1 was still alive 40 s" },
	{ "134@10 | 134@15 | 134@19 | 0@50", "n4: rank 3 was still alive" },
	{ "134@10 143@10 | 134@10 143@10 | run run", "n3: ranks 4-5 were still alive" },
	{ "1@10 | 1@10 | 143@50", "n3: rank 2 was still alive" },
	{ "run | run,T10", "n2: rank 1 is stopped" },
	{ "134@20 143@20 | 134@20 137@50,T10", "n2: rank 3 was stopped" },
	{ "143@50 | 143@50,T10", "n2: rank 1 was stopped" },
	{ "134@20 | -3@90,D10", "n2: rank 1 was waiting in the kernel" },
	{ "run,D10 | run,D10", "n[1-2]: ranks 0-1 are waiting in the kernel" },
	{ "137@10,O | 137@10", "n1: rank 0 was killed by the OOM killer" },
	{ "137@10,O | 134@11,G11", "--exclude=n2 " },
};

TEST_LOOP(the_rank_whose_trouble_came_first_is_named, COUNT(named))
{
	const char *said = verdict(named[_i][0], (struct finding_set){ 0 });

	assert_contains(said, named[_i][1]);
	ck_assert(!strstr(said, "--exclude") == !strchr(named[_i][0], 'G'));
}

static const char *const innocent[] = {
	/* All is well, or one rank writes the last checkpoint. */
	"run | run",
	"0@10 | 0@10",
	"run | 0@10 | 0@10",
	"0@10 | 143@900",
	"0@10,T5 | 0@10",
	/* It fails everywhere, and a launcher may end those that are slower. */
	"3@10 | 3@10",
	"3@10 | 3@20 | 3@30",
	"139@10 | 139@15 | 139@15",
	"1@10 143@10.1 143@10.1",
	"2@10 143@10 | 2@10 143@10",
	"3@10,t | 143@10.1,t",
	"139@10",
	/* A cancel, which ranks may handle, ignore or be slow to die of. */
	"143@10 | 143@10",
	"137@10 | 137@10",
	"143@10 | 143@14",
	"143@10 | 137@40",
	"0@20 | 143@10",
	"0@10 | 0@10 | 137@40",
	"0@20 | 1@10",
	"1@10 | 1@10 | 137@40",
	"143@10 | 137@10.1",
	"137@10 | -3@10.1",
	/* A hang in which nobody can be told from the victims. */
	"134@10 | 134@10",
	"134@10 | 134@15 | 134@15",
	"134@10 | 143@10.1 | 143@10.1",
	"134@10 134@10 | 134@10 143@10",
	"134@10 143@10 | 143@50 143@50",
	"-2@10 | -2@50",
	/* A suspension, whose end not every node has seen, and a short stop. */
	"run,T10 | run,T10",
	"143@50,T10 | 143@50,R49.9",
	"run | run,T999",
	/* Ray ends a worker, and a task without a GPU waits beside the ranks. */
	"137@10,u | -3@50,u 143@50,l",
	"134@10 | 134@10 | 143@50,t",
};

TEST_LOOP(evidence_that_fits_a_victim_too_names_nobody, COUNT(innocent))
{
	assert_contains(verdict(innocent[_i], (struct finding_set){ 0 }), "nobody");
}

TEST(a_lost_link_explains_an_exit_and_a_hang_but_not_a_kill)
{
	struct finding_set codes = { .has[FINDING_LINK_DOWN] = true };

	assert_contains(verdict("1@10 | 134@610", codes), "nobody");
	assert_contains(verdict("134@10 | 143@50", codes), "nobody");
	assert_contains(verdict("137@10 | 134@610", codes), "[rank-killed]");
}

TEST(any_number_of_ranks_folds_into_few_short_groups)
{
	struct ranks ranks = { 0 };

	for (int i = 0; i < 32768; i++)
		PUSH(ranks,
		     (struct rank){ PROCESS_RANK, 1, i, .status = i * 7 % 251,
				    .ended = START + i * 997L, .node = fmt("gpu%04d", i / 8) });

	struct rank_groups groups = ranks_fold(ranks);
	ck_assert_uint_eq(groups.n, MOST_RANK_GROUPS);
	ck_assert_str_eq(groups.at->numbers, "0");
	EACH(group, groups)
		ck_assert(strlen(group->numbers ?: "") + strlen(group->nodes ?: "") <= 240);
}
