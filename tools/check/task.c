// SPDX-License-Identifier: GPL-2.0-or-later
/* The part of "snccl check" that srun starts on each node. */
#include <pthread.h>

#include "probe/other_steps.h"
#include "probe/probe.h"
#include "slurm/handoff/exported.h"
#include "tools/check/path.h"
#include "tools/check/preflight.h"

struct end {
	struct path *path;	  /* NULL if it did not open, or the node is not on this rail */
	const char *peer_contact; /* NULL while it has no peer that it can still reach */
	size_t peer;		  /* that port's number */
	uint64_t ticket;	  /* its own until the peer's is known */
	enum order_kind order;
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
		.service_level = usage->service_level,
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

static const char *open_ends(void *self, const char *node, const char *step_nodes)
{
	struct task *task = self;
	struct inventory *inventory = NEW(struct inventory);
	struct greeting *hello = NEW(struct greeting);
	const char *gpus = getenv("SLURM_GPUS_ON_NODE");
	const char *job = getenv("SLURM_JOB_ID");
	const char *step = getenv("SLURM_STEP_ID");

	task->node = node;
	*inventory = probe_node(node);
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
	return ENCODE(code_greeting, hello);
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

static void *carry_out(void *argument)
{
	struct end *end = argument;
	struct path *path = end->path;
	const char **why = &end->result.why;

	if (end->order == ORDER_REACH)
		end->result = path_reach(path);
	else if (end->order == ORDER_JOIN ? !path->join(path, end->peer_contact, end->ticket, why) :
					    path->renew && !path->renew(path, &end->ticket, why))
		end->result.outcome = OUTCOME_DEAD;
	return NULL;
}

/* Dead rails wait out their timeouts side by side. */
static void on_all_at_once(struct task *task, enum order_kind order)
{
	EACH(end, task->ends) {
		end->order = order;
		end->threaded =
			end->peer_contact && !pthread_create(&end->thread, NULL, carry_out, end);
		if (end->peer_contact && !end->threaded)
			carry_out(end);
	}
	EACH(end, task->ends)
		if (end->threaded)
			pthread_join(end->thread, NULL);
}

static struct reply obey(struct task *task, const struct order *order)
{
	struct reply reply = { .round = order->round };

	if (order->kind == ORDER_PAIR)
		find_peers(task, order);
	if (order->kind == ORDER_JOIN)
		EACH(end, task->ends)
			end->ticket =
				end->peer < order->tickets.n ? order->tickets.at[end->peer] : 0;
	if (order->kind >= ORDER_PAIR && order->kind <= ORDER_REACH)
		on_all_at_once(task, order->kind);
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

static const char *answer(void *self, const char *question)
{
	struct task *task = self;
	struct order order = { 0 };

	if (!DECODE(code_order, question, &order))
		return NULL;
	if (order.kind == ORDER_INTRODUCE)
		take_place(task, &order);
	if (!task->contacts.n)
		return NULL;

	struct reply reply = obey(task, &order);
	return ENCODE(code_reply, &reply);
}

bool preflight_serve(const char **error)
{
	return talk_serve((struct task_part){ open_ends, answer }, NEW(struct task), error);
}
