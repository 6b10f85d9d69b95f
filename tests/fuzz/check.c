// SPDX-License-Identifier: GPL-2.0-or-later
/* The lines between "snccl check" and its tasks, and whatever else srun prints among them. */
#include <string.h>

#include "output/tell.h"
#include "tests/fuzz/fuzz.h"
#include "tools/check/check.h"

#define MOST_NODES 8

/* Every pair of ports gives the next of the results that were heard. */
static void schedule(struct check_result *check, struct reply heard)
{
	size_t next = 0;

	check_prepare(check);
	check_judge_hosts(check);
	for (struct port_pairs round; heard.results.n && (round = check_next_round(check)).n;
	     check->rounds++) {
		EACH(ports, round)
			result_merge(&ports->result, heard.results.at[next++ % heard.results.n]);
		check_record(round);
	}
	if (check->rounds)
		check_judge_traffic(check);
}

static void run_check(const char *text, size_t size)
{
	struct strings lines = text_split(text, "\n");
	struct check_result check = { 0 };
	struct reply heard = { 0 };
	struct findings launch = { 0 };
	const char *error;

	(void)size;
	EACH(line, lines) {
		struct check_peer peer = { .name = fmt("n%zu", check.peers.n) };
		struct piece piece;
		struct order order = { 0 };
		struct reply reply = { 0 };

		if (DECODE(code_order, *line, &order))
			MUST(order.kind < ORDER_KINDS);
		else if (!piece_decode(*line, &piece))
			finding_lines_read(*line, &launch);
		else if (DECODE(code_reply, piece.text, &reply))
			heard = reply;
		else if (DECODE(code_greeting, piece.text, &peer.hello) &&
			 check.peers.n < MOST_NODES)
			PUSH(check.peers, peer);
	}
	if (check.peers.n)
		schedule(&check, heard);
	nccl_tests_parse(lines, 2, &(struct bus_speed){ 0 }, &error);
	check_judge_launch(&check, launch);
	check_print(&check, nowhere);
	json_print(check_json(&check), nowhere);
}

static void sow_check(void)
{
	struct greeting hello = { .step_nodes = "n[0-2]", .gpus = 2 };
	struct order order = { 1, ORDER_PAIR, .rails = 1, .contacts = one_string("c") };
	struct reply reply = { .round = 1 };

	for (int i = 0; i < 2; i++)
		PUSH(hello.usage.endpoints, (struct endpoint){ .name = fmt("mlx5_%d:1", i),
							       .rdma = true,
							       .data = true,
							       .mbps = 400000,
							       .contact = "c" });
	FIND(&hello.checks, FINDING_RAIL_DROPPED, "n1", "mlx5_5 is down");
	PUSH(order.hops, 2);
	PUSH(reply.results, (struct result){ OUTCOME_PASSED, NULL, 3.5, 380, 1 });
	PUSH(reply.results, (struct result){ OUTCOME_PASSED, NULL, 3.5, 90, 1 });
	PUSH(reply.results, (struct result){ OUTCOME_DEAD, "no answer", 0, 0, 1 });

	const char *greeting = pieces_encode("n0", ENCODE(code_greeting, &hello)).at[0];
	seed(fmt("%s\n%s\n%s\n%s", greeting, greeting, greeting,
		 pieces_encode("n0", ENCODE(code_reply, &reply)).at[0]));
	seed(ENCODE(code_order, &order));
	seed(finding_lines(hello.checks).at[0]);
	seed("#  Rank  0 Group  0 Pid 1 on n0\n#  Rank  1 Group  0 Pid 1 on n1\n"
	     "# size count type redop root time algbw busbw #wrong time algbw busbw #wrong\n"
	     "1024 256 float sum -1 10.5 0.1 0.2 0 10.5 0.1 0.2 0\n# Avg bus bandwidth : 0.2\n");
}

const struct target check_targets[] = {
	{ "check", run_check, sow_check },
	{ 0 },
};
