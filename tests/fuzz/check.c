// SPDX-License-Identifier: GPL-2.0-or-later
/* The lines between "snccl check" and its tasks, and whatever else srun prints among them. */
#include <string.h>

#include "tests/fuzz/fuzz.h"
#include "tools/check/nccl_tests.h"

#define MOST_NODES 8

/* Every lane's end gives the next of the results that were heard. */
static void survey(struct checkup *checkup, struct reply heard)
{
	size_t next = 0;

	checkup_prepare(checkup);
	checkup_judge_hosts(checkup);
	for (struct lanes round; heard.results.n && (round = survey_next_round(&checkup->survey)).n;
	     checkup->rounds++) {
		EACH(lane, round)
			result_merge(&lane->result, heard.results.at[next++ % heard.results.n]);
		survey_record(&checkup->survey, round);
	}
	if (checkup->rounds)
		checkup_judge_traffic(checkup);
}

static void run_check(const char *text, size_t size)
{
	struct strings lines = text_split(text, "\n");
	struct checkup checkup = { 0 };
	struct reply heard = { 0 };
	const char *error;

	(void)size;
	EACH(line, lines) {
		struct participant member = { .name = fmt("n%zu", checkup.members.n) };
		struct piece piece;
		struct order order;
		struct reply reply;

		if (order_decode(*line, &order))
			MUST(order.kind < ORDER_KINDS);
		else if (!piece_decode(*line, &piece))
			checkup_take_finding(&checkup, *line);
		else if (reply_decode(piece.text, &reply))
			heard = reply;
		else if (greeting_decode(piece.text, &member.hello, &error) &&
			 checkup.members.n < MOST_NODES)
			PUSH(checkup.members, member);
	}
	if (checkup.members.n)
		survey(&checkup, heard);
	nccl_tests_parse(lines, 2, &(struct bus_speed){ 0 }, &error);
	checkup_fold(&checkup);
	checkup_print(&checkup, nowhere);
	checkup_print_json(&checkup, nowhere);
}

static void sow_check(void)
{
	struct greeting hello = { .step_nodes = "n[0-2]", .gpus = 2 };
	struct order order = { 1, ORDER_JOIN, .nodes = one_string("n0"), .cards = one_string("c") };
	struct reply reply = { .serial = 1 };

	for (int i = 0; i < 2; i++)
		PUSH(hello.usage.endpoints, (struct endpoint){ .name = fmt("mlx5_%d:1", i),
							       .rdma = true,
							       .data = true,
							       .mbps = 400000,
							       .card = "c" });
	PUSH(hello.checks, (struct host_check){ "memlock", "", HOST_WARNING, "low", "raise", "1" });
	PUSH(order.hops, 2);
	PUSH(reply.results, (struct result){ OUTCOME_PASSED, NULL, 3.5, 380 });
	PUSH(reply.results, (struct result){ OUTCOME_PASSED, NULL, 3.5, 90 });
	PUSH(reply.results, (struct result){ OUTCOME_DEAD, "no answer", 0, 0 });

	const char *greeting = pieces_encode("n0", greeting_encode(&hello)).at[0];
	seed(fmt("%s\n%s\n%s\n%s", greeting, greeting, greeting,
		 pieces_encode("n0", reply_encode(&reply)).at[0]));
	seed(order_encode(&order));
	seed("snccl: warning: n[1-2]: mlx5_5 is down; --exclude=n[1-2] avoids this [rail-dropped]");
	seed("#  Rank  0 Group  0 Pid 1 on n0\n#  Rank  1 Group  0 Pid 1 on n1\n"
	     "# size count type redop root time algbw busbw #wrong time algbw busbw #wrong\n"
	     "1024 256 float sum -1 10.5 0.1 0.2 0 10.5 0.1 0.2 0\n# Avg bus bandwidth : 0.2\n");
}

const struct target check_targets[] = {
	{ "check", run_check, sow_check },
	{ 0 },
};
