// SPDX-License-Identifier: GPL-2.0-or-later
/* The part of "snccl check" that srun starts on each node. */
#include <pthread.h>
#include <unistd.h>

#include "tools/check/check.h"

/* One of the node's endpoints. */
struct end {
	struct path *path;	  /* NULL if it did not open */
	size_t port;		  /* its number, or else past the last one */
	const char *peer_contact; /* NULL while it has no peer that it can still reach */
	size_t peer;		  /* that port's number */
	const struct order *order;
	struct result result;
	pthread_t thread;
	bool threaded;
};

struct task {
	VEC(struct end) ends;
	struct strings contacts;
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
	/* By itself, NCCL takes a storage port for a rail, and passes over a rail that is down. */
	if (query.ports.n && !getenv(RECORD_VARIABLE) && !getenv("NCCL_IB_HCA")) {
		struct local local = { .query = { inventory, .for_all_jobs = true } };

		local_add_rails(&local, &(struct policy){ 0 }, (const char *const *)environ);
		query.ports = local.query.ports;
	}

	struct findings checks = host_check_all(&query);
	/* A verdict on NCCL's defaults must not pass for one on snccl's settings. */
	if (!getenv(RECORD_VARIABLE))
		FIND(&checks, FINDING_NO_SETTINGS,
		     .fact = "it set nothing, so NCCL's defaults and your variables are tested",
		     .remedy = finding_kinds[FINDING_NO_SETTINGS].remedy,
		     .devices = one_string("plugin"));
	return checks;
}

static const char *open_ends(void *self, const char *node, const char *step_nodes)
{
	struct task *task = self;
	struct inventory *inventory = NEW(struct inventory);
	struct greeting *hello = NEW(struct greeting);
	const char *gpus = getenv("SLURM_GPUS_ON_NODE");
	const char *job = getenv("SLURM_JOB_ID");
	const char *step = getenv("SLURM_STEP_ID");

	*inventory = probe_node(node);
	hello->step_nodes = step_nodes;
	hello->gpus = gpus ? (int)strtol(gpus, NULL, 10) : 0;
	hello->busy = job && step && other_steps_read("", node, job, step) & OTHERS_OF_THIS_JOB;
	hello->usage = usage_here(inventory);
	hello->checks = check_host(inventory, &hello->usage);
	EACH(endpoint, hello->usage.endpoints) {
		struct path *path = NULL;

		if (!endpoint->error)
			path = (endpoint->rdma ? rdma_open : tcp_open)(endpoint, &endpoint->error);
		endpoint->contact = path ? path->contact : NULL;
		PUSH(task->ends, (struct end){ .path = path });
	}
	return ENCODE(code_greeting, hello);
}

/* An end finds its own number by its contact, which is random in part. */
static void find_peer(struct end *end, const struct order *order, struct strings contacts)
{
	while (end->port < contacts.n && !text_equal(contacts.at[end->port], end->path->contact))
		end->port++;
	end->peer = end->port + (end->port < order->hops.n ? order->hops.at[end->port] : 0);
	end->peer_contact =
		end->peer != end->port && end->peer < contacts.n ? contacts.at[end->peer] : NULL;
}

static void *carry_out(void *argument)
{
	struct end *end = argument;
	const struct order *order = end->order;
	struct path *path = end->path;
	bool measured = order->rails && end->port % order->rails == (size_t)order->rail;
	const char *error = NULL;
	bool done = true;

	if (order->kind == ORDER_PAIR && path->renew)
		done = path->renew(path, &end->result.ticket, &error);
	else if (order->kind == ORDER_JOIN && end->peer < order->tickets.n)
		done = path->join(path, end->peer_contact, order->tickets.at[end->peer], &error);
	else if (order->kind == ORDER_REACH)
		end->result = path_reach(path);
	else if (order->kind == ORDER_LATENCY && measured)
		end->result = path_latency(path);
	else if (order->kind == ORDER_BANDWIDTH && measured)
		end->result = path_bandwidth(path);
	if (!done)
		end->result = (struct result){ OUTCOME_DEAD, .why = error };
	return NULL;
}

static const char *answer(void *self, const char *question)
{
	struct task *task = self;
	struct order order = { 0 };

	if (!DECODE(code_order, question, &order))
		return NULL;
	if (order.kind == ORDER_INTRODUCE)
		task->contacts = order.contacts;
	EACH(end, task->ends) {
		if (order.kind == ORDER_PAIR && end->path)
			find_peer(end, &order, task->contacts);
		end->order = &order;
		end->result = (struct result){ 0 };
		/* Dead rails wait out their timeouts side by side. */
		end->threaded = end->peer_contact && order.kind <= ORDER_REACH &&
				!pthread_create(&end->thread, NULL, carry_out, end);
		if (end->peer_contact && !end->threaded)
			carry_out(end);
	}

	struct reply reply = { .round = order.round };
	EACH(end, task->ends) {
		if (end->threaded)
			pthread_join(end->thread, NULL);
		if (end->result.outcome > OUTCOME_PASSED)
			end->peer_contact = NULL;
		PUSH(reply.results, end->result);
	}
	return ENCODE(code_reply, &reply);
}

bool preflight_serve(const char **error)
{
	return talk_serve(open_ends, answer, NEW(struct task), error);
}
