// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/check/task.h"

#include <pthread.h>
#include <unistd.h>

#include "probe/other_steps.h"
#include "probe/probe.h"
#include "slurm/handoff/exported.h"
#include "tools/check/path.h"

#define OPENING_SECONDS 60
#define IDLE_SECONDS 300

struct end {
	struct path *path;	  /* NULL if it did not open, or the node is not on this rail */
	const char *peer_contact; /* NULL while it has no peer that it can still reach */
	size_t peer;		  /* that port's number */
	uint64_t ticket;	  /* its own until the peer's is known */
	struct result result;
	pthread_t thread;
	bool threaded;
};

struct task {
	const char *node;
	VEC(struct path *) paths;
	VEC(struct end) ends;	 /* by rail */
	struct strings contacts; /* empty unless this node takes part */
	size_t first_port;
};

static struct findings check_host(const struct inventory *inventory, const struct usage *usage)
{
	struct host_query query = {
		.inventory = inventory,
		.traffic_class = usage->traffic_class ? usage->traffic_class : NO_CLASS,
		.library_path = getenv("LD_LIBRARY_PATH"),
	};

	EACH(endpoint, usage->endpoints)
		if (endpoint->rdma)
			PUSH(query.ports, endpoint->verbs.port);
	return host_check_all(&query);
}

/* A verdict on NCCL's defaults must not pass for one on snccl's settings. */
static void check_settings(struct findings *checks)
{
	if (getenv(RECORD_VARIABLE))
		return;
	FIND(checks, FINDING_NO_SETTINGS,
	     .fact = "it set nothing, so NCCL's defaults and your variables are tested",
	     .remedy = finding_kinds[FINDING_NO_SETTINGS].remedy,
	     .devices = text_split("plugin", " "));
}

static const char *open_ends(struct task *task, const char *step_nodes)
{
	struct inventory *inventory = NEW(struct inventory);
	struct greeting *hello = NEW(struct greeting);
	const char *gpus = getenv("SLURM_GPUS_ON_NODE");
	const char *job = getenv("SLURM_JOB_ID");
	const char *step = getenv("SLURM_STEP_ID");

	*inventory = probe_node(task->node);
	hello->step_nodes = step_nodes;
	hello->gpus = gpus ? (int)strtol(gpus, NULL, 10) : 0;
	hello->busy =
		job && step && other_steps_read("", task->node, job, step) & OTHERS_OF_THIS_JOB;
	hello->usage = usage_here(inventory);
	hello->checks = check_host(inventory, &hello->usage);
	check_settings(&hello->checks);
	EACH(endpoint, hello->usage.endpoints) {
		struct path *path = NULL;

		if (!endpoint->error)
			path = (endpoint->rdma ? rdma_open : tcp_open)(endpoint, &endpoint->error);
		endpoint->contact = path ? path->contact : NULL;
		if (path)
			PUSH(task->paths, path);
	}
	return greeting_encode(*hello);
}

/* The node finds which of its paths is on which rail by their contacts. */
static void take_place(struct task *task, const struct order *order)
{
	size_t node = 0;

	while (node < order->nodes.n && !text_equal(order->nodes.at[node], task->node))
		node++;
	if (node == order->nodes.n)
		return;

	size_t rails = order->contacts.n / order->nodes.n;
	task->contacts = order->contacts;
	task->first_port = node * rails;
	for (size_t port = task->first_port; task->ends.n < rails; port++) {
		PUSH(task->ends, (struct end){ 0 });
		EACH(path, task->paths)
			if (text_equal((*path)->contact, order->contacts.at[port]))
				LAST(task->ends)->path = *path;
	}
}

static void find_peers(struct task *task, const struct order *order)
{
	size_t port = task->first_port;

	EACH(end, task->ends) {
		end->peer = port < order->hops.n ? port + (size_t)order->hops.at[port] : port;

		bool paired = end->path && end->peer != port && end->peer < task->contacts.n;
		end->peer_contact = paired ? task->contacts.at[end->peer] : NULL;
		end->ticket = 0;
		port++;
	}
}

static void *renew(void *argument)
{
	struct end *end = argument;

	if (end->path->renew && !end->path->renew(end->path, &end->ticket, &end->result.why))
		end->result.outcome = OUTCOME_DEAD;
	return NULL;
}

static void *join(void *argument)
{
	struct end *end = argument;

	if (!end->path->join(end->path, end->peer_contact, end->ticket, &end->result.why))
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
		end->threaded = end->peer_contact && !pthread_create(&end->thread, NULL, work, end);
		if (end->peer_contact && !end->threaded)
			work(end);
	}
	EACH(end, task->ends)
		if (end->threaded)
			pthread_join(end->thread, NULL);
}

static struct reply obey(struct task *task, const struct order *order)
{
	struct reply reply = { .round = order->round };

	if (order->kind == ORDER_PAIR) {
		find_peers(task, order);
		on_all_at_once(task, renew);
	} else if (order->kind == ORDER_JOIN) {
		EACH(end, task->ends)
			end->ticket =
				end->peer < order->tickets.n ? order->tickets.at[end->peer] : 0;
		on_all_at_once(task, join);
	} else if (order->kind == ORDER_REACH) {
		on_all_at_once(task, reach);
	}
	EACH(end, task->ends) {
		if (end->peer_contact && end - task->ends.at == order->rail) {
			if (order->kind == ORDER_LATENCY)
				end->result = path_latency(end->path);
			else if (order->kind == ORDER_BANDWIDTH)
				end->result = path_bandwidth(end->path);
		}
		if (end->result.outcome > OUTCOME_PASSED)
			end->peer_contact = NULL;
		PUSH(reply.results, end->result);
		PUSH(reply.tickets, end->ticket);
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
		if (good && order.kind == ORDER_INTRODUCE)
			take_place(&task, &order);
		if (good && task.contacts.n) {
			struct reply reply = obey(&task, &order);

			say(&task, reply_encode(reply), answers);
		}
	}
	free(line);
	return good || failure(error, "%s: an order arrived garbled", task.node);
}
