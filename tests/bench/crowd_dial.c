// SPDX-License-Identifier: GPL-2.0-or-later
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/trials.h"
#include "tests/bench/crowd.h"
#include "util/clock.h"

#define NODES_PER_PROCESS 512
#define POLLED_PER_NODE 2 /* its listener and its attempt */
#define FIRST_NODES_FILES 1024

static const struct inventory no_inventory;
static const struct policy no_policy;
static const struct node bare_node = { .policy = &no_policy, .inventory = &no_inventory };

struct tally {
	atomic_int ready;
	atomic_int connected;
};

static pid_t fork_helper(void)
{
	pid_t child = fork();

	require(child >= 0, "fork");
	if (child == 0)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	return child;
}

__attribute__((noreturn)) static void be_first_node(struct trials *trials)
{
	struct pollfd polled[TRIALS_MAX_POLLED];
	struct answer answer;

	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ FIRST_NODES_FILES, FIRST_NODES_FILES });
	for (;;) {
		int64_t deadline = NEVER;

		poll(polled, trials_wanted(trials, polled, &deadline), -1);
		trials_serve(trials, polled, &answer);
	}
}

static void begin_attempt(struct trials *trials, int node, int port)
{
	struct trial trial = { .interface = "lo",
			       .address[PEER_FIRST] = loopback_for(node),
			       .port[PEER_FIRST] = port };

	trials_begin(trials, &(struct question){ .trials = { &trial, 1 } }, PATIENCE_MS);
}

/* Returns how many attempts have ended. */
static int serve_all(struct trials **nodes, int count, struct tally *tally)
{
	struct pollfd polled[NODES_PER_PROCESS * POLLED_PER_NODE];
	int64_t deadline = NEVER;
	size_t used = 0;
	int ended = 0;

	for (int i = 0; i < count; i++)
		used += nodes[i] ? trials_wanted(nodes[i], polled + used, &deadline) : 0;
	poll(polled, used, clock_left(deadline));
	used = 0;
	for (int i = 0; i < count; i++) {
		struct answer answer;

		if (!nodes[i])
			continue;
		if (trials_serve(nodes[i], polled + used, &answer) &&
		    answer.trials.at->attempt[PEER_FIRST] != ATTEMPT_PENDING) {
			tally->connected += answer.trials.at->attempt[PEER_FIRST] == ATTEMPT_OK;
			nodes[i] = NULL;
			ended++;
		}
		used += POLLED_PER_NODE;
	}
	return ended;
}

__attribute__((noreturn)) static void be_nodes(int first, int count, int port, int gate,
					       struct tally *tally)
{
	struct trials *nodes[NODES_PER_PROCESS];
	/* That port is taken, so they get no listeners, for which one host has too few ports. */
	struct offer offer = { .trial_port = port };

	/* A real first node does not share its processor with all the others. */
	setpriority(PRIO_PROCESS, 0, PRIO_MAX);
	for (int i = 0; i < count; i++)
		nodes[i] = trials_open(&bare_node, &offer);
	tally->ready += count;
	poll(&(struct pollfd){ .fd = gate, .events = POLLIN }, 1, PATIENCE_MS);
	for (int i = 0; i < count; i++)
		begin_attempt(nodes[i], first + i, port);
	for (int ended = 0; ended < count;)
		ended += serve_all(nodes, count, tally);
	_exit(0);
}

void crowd_dial(int nodes)
{
	struct tally *tally = mmap(NULL, sizeof(*tally), PROT_READ | PROT_WRITE,
				   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct offer offer = { 0 };
	struct trials *trials = trials_open(&bare_node, &offer);
	int64_t deadline = clock_ms() + PATIENCE_MS;
	int gate[2] = { -1, -1 };

	require(tally != MAP_FAILED && offer.trial_port && pipe(gate) == 0, "listen");
	if (fork_helper() == 0)
		be_first_node(trials);
	for (int first = 0; first < nodes; first += NODES_PER_PROCESS)
		if (fork_helper() == 0)
			be_nodes(first, MIN(NODES_PER_PROCESS, nodes - first), offer.trial_port,
				 gate[0], tally);
	while (tally->ready < nodes && clock_left(deadline))
		poll(NULL, 0, 10);

	int64_t began = clock_ms();
	require(write(gate[1], "", 1) == 1, "start the nodes");
	for (int first = 0; first < nodes; first += NODES_PER_PROCESS)
		wait(NULL);
	printf("{\"failed\": %d, \"seconds\": %f}\n", nodes - tally->connected,
	       (double)(clock_ms() - began) / 1000);
}
