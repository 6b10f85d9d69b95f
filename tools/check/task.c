// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/check/task.h"

#include <pthread.h>
#include <unistd.h>

#include "handoff/record.h"
#include "probe/probe.h"
#include "tools/check/path.h"

#define OPENING_SECONDS 60
#define IDLE_SECONDS 300

struct end {
	struct path *path;     /* NULL if it did not open */
	const char *peer_card; /* NULL while it has no peer that it can still reach */
	uint32_t numbers[2];
	struct result result;
	pthread_t thread;
	bool threaded;
};

struct task {
	const char *node;
	VEC(struct end) ends;
	struct strings cards; /* empty unless this node takes part */
	size_t first_port;
};

static struct host_checks check_host(const struct inventory *inventory, const struct usage *usage)
{
	struct host_query query = {
		.inventory = inventory,
		.traffic_class = usage->traffic_class ? usage->traffic_class : NO_CLASS,
		.library_path = getenv("LD_LIBRARY_PATH"),
	};

	EACH(endpoint, usage->endpoints)
		if (endpoint->rdma)
			PUSH(query.ports, endpoint->port);
	return host_check_all(&query);
}

/* A verdict on NCCL's defaults must not pass for one on snccl's settings. */
static void check_settings(struct host_checks *checks)
{
	if (getenv(RECORD_VARIABLE))
		return;
	PUSH(*checks,
	     (struct host_check){
		     .name = NO_SETTINGS,
		     .subject = "plugin",
		     .status = HOST_WARNING,
		     .detail = "it set nothing, so NCCL's defaults and your variables are tested",
		     .remedy =
			     "it may be off, only observing, on default=none, or not in plugstack.conf" });
}

static const char *open_ends(struct task *task, const char *step_nodes)
{
	struct inventory *inventory = NEW(struct inventory);
	struct greeting *hello = NEW(struct greeting);
	const char *gpus = getenv("SLURM_GPUS_ON_NODE");

	*inventory = probe_node(task->node);
	hello->step_nodes = step_nodes;
	hello->gpus = gpus ? (int)strtol(gpus, NULL, 10) : 0;
	hello->usage = usage_here(inventory);
	hello->checks = check_host(inventory, &hello->usage);
	check_settings(&hello->checks);
	EACH(endpoint, hello->usage.endpoints) {
		struct path *path = NULL;

		if (!endpoint->error)
			path = endpoint->rdma ?
				       rdma_open(endpoint, &hello->usage, &endpoint->error) :
				       tcp_open(endpoint, &endpoint->error);
		endpoint->card = path ? path->card : NULL;
		PUSH(task->ends, (struct end){ .path = path });
	}
	return greeting_encode(hello);
}

static void meet(struct task *task, const struct order *order)
{
	for (size_t i = 0; i < order->nodes.n; i++)
		if (text_equal(order->nodes.at[i], task->node) &&
		    order->cards.n == order->nodes.n * task->ends.n) {
			task->cards = order->cards;
			task->first_port = i * task->ends.n;
		}
}

/* Far apart for neighbouring ports and rounds. */
static uint32_t number_for(size_t port, int serial)
{
	return ((uint32_t)port * 1009 + (uint32_t)serial) * 2654435761U >> 8;
}

static void find_peers(struct task *task, const struct order *order)
{
	size_t port = task->first_port;

	EACH(end, task->ends) {
		size_t peer = port < order->hops.n ? port + (size_t)order->hops.at[port] : port;
		bool paired = end->path && peer != port && peer < task->cards.n;

		end->peer_card = paired ? task->cards.at[peer] : NULL;
		end->numbers[0] = number_for(port++, order->serial);
		end->numbers[1] = number_for(peer, order->serial);
	}
}

static void *join(void *argument)
{
	struct end *end = argument;

	if (!end->path->join(end->path, end->peer_card, end->numbers[0], end->numbers[1],
			     &end->result.why))
		end->result.outcome = OUTCOME_DEAD;
	return NULL;
}

static void *reach(void *argument)
{
	struct end *end = argument;

	end->result = path_reach(end->path);
	return NULL;
}

/* Dead rails wait out their timeouts side by side. */
static void on_all_at_once(struct task *task, void *(*work)(void *))
{
	EACH(end, task->ends) {
		end->threaded = end->peer_card && !pthread_create(&end->thread, NULL, work, end);
		if (end->peer_card && !end->threaded)
			work(end);
	}
	EACH(end, task->ends)
		if (end->threaded)
			pthread_join(end->thread, NULL);
}

static struct reply obey(struct task *task, const struct order *order)
{
	struct reply reply = { .serial = order->serial };

	if (order->kind == ORDER_JOIN) {
		find_peers(task, order);
		on_all_at_once(task, join);
	} else if (order->kind == ORDER_REACH) {
		on_all_at_once(task, reach);
	}
	EACH(end, task->ends) {
		if (end->peer_card && end - task->ends.at == order->rail) {
			if (order->kind == ORDER_LATENCY)
				end->result = path_latency(end->path);
			else if (order->kind == ORDER_BANDWIDTH)
				end->result = path_bandwidth(end->path);
		}
		if (end->result.outcome > OUTCOME_PASSED)
			end->peer_card = NULL;
		PUSH(reply.results, end->result);
		end->result = (struct result){ 0 };
	}
	return reply;
}

static void say(const struct task *task, const char *text, FILE *out)
{
	struct strings lines = pieces_encode(task->node, text);

	EACH(line, lines) {
		fprintf(out, "%s\n", *line);
		fflush(out);
	}
}

bool task_serve(FILE *orders, FILE *answers, const char **error)
{
	struct task task = { .node = getenv("SLURMD_NODENAME") };
	const char *step_nodes = getenv("SLURM_STEP_NODELIST");
	char *line = NULL;
	size_t size = 0;
	bool good = true;

	if (!task.node || !step_nodes)
		return failure(error, "only \"snccl check\" starts this, through srun");
	/* The user's options may have asked for more tasks than one a node. */
	if (!text_equal(getenv("SLURM_LOCALID"), "0"))
		return true;
	alarm(OPENING_SECONDS);
	say(&task, open_ends(&task, step_nodes), answers);
	alarm(IDLE_SECONDS);
	while (good && getline(&line, &size, orders) > 0) {
		struct order order;

		alarm(IDLE_SECONDS);
		good = order_decode(line, &order);
		if (good && order.kind == ORDER_MEET)
			meet(&task, &order);
		if (good && task.cards.n) {
			struct reply reply = obey(&task, &order);

			say(&task, reply_encode(&reply), answers);
		}
	}
	free(line);
	return good || failure(error, "%s: an order arrived garbled", task.node);
}
