// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Plays the end of a step to a story, as its coordinator would, and writes its record. Each node
 * has eight ranks and eight rails, and one rank is killed. Prints the CPU seconds that it took.
 */
#include <signal.h>

#include "output/record.h"
#include "util/clock.h"
#include "watch/story.h"

#define GPUS 8
#define KILLED 20000

static struct observation last_words(int node, int nodes)
{
	struct observation seen = { .time = 700000, .last = true, .failed = true };

	for (int rank = node * GPUS; rank < (node + 1) * GPUS; rank++) {
		int signal = rank == KILLED ? SIGKILL : rank % 3 ? SIGTERM : SIGABRT;

		PUSH(seen.ranks,
		     (struct rank){ PROCESS_RANK, 1000, rank, nodes * GPUS, SIGNALLED(signal),
				    .ended = rank == KILLED ? 1000 : 601000 + rank * 7 % 9000 });
		PUSH(seen.tallies, (struct port_tally){ fmt("mlx5_%d", rank % GPUS),
							.counts = { 1000000000000 + rank } });
	}
	return seen;
}

int main(int argc, char **argv)
{
	struct story story = story_open(true);
	struct record record = { 0 };
	long nodes;

	if (argc != 3 || !text_to_long(argv[2], 1, 131072, &nodes)) {
		fputs("Usage: ending FOLDER NODES\n", stderr);
		return 2;
	}
	story.options = &(struct step_options){
		"1", "0", "auto", .id = "1", .cluster = "unknown", .record = argv[1]
	};
	for (int node = 0; node < nodes; node++) {
		struct observation seen = last_words(node, (int)nodes);

		story_add(&story, fmt("gpu%04d", node), &seen, seen.time);
	}

	struct events events = story_finish(&story, (struct findings){ 0 }, 700000);
	record_put(&record, LAST(events), user_find(10000));
	sink_flush(&record.writer, NEVER);
	printf("%g\n", (double)clock() / CLOCKS_PER_SEC);
	return 0;
}
