// SPDX-License-Identifier: GPL-2.0-or-later
#include "agent/handshake.h"

#include <errno.h>
#include <unistd.h>

#include "probe/open_devices.h"
#include "probe/verbs.h"
#include "util/clock.h"
#include "util/timed_call.h"

/* It fills a packet at any MTU, so a switch that passes only smaller ones is seen. */
#define WRITE_BYTES 4096

/*
 * A write is polled for after pauses that double. The first pass gives up after 4 ms, a thousand
 * times what a card needs. A retest goes on for half a second, and writes again before each of its
 * further pauses, which has a lost packet repeated.
 */
#define FIRST_PAUSE_US 60
#define HASTY_PAUSES 6
#define PATIENT_PAUSES 13
#define MOST_WRITES (1 + PATIENT_PAUSES - HASTY_PAUSES)

/* A RoCE port takes a whole second to miss its peer. Only a retest waits for that. */
#define HASTY_PATIENCE_MS 250
#define DRIVER_PATIENCE_MS 1500

/* One end of a test. While its port's call or its own runs, it belongs to that thread. */
struct connection {
	struct open_port *port;
	struct verbs_qp *qp;
	struct qp_address address;
	struct qp_address peer;
	int pauses;
	struct qp_result result;
	struct timed_call *call; /* NULL until it is told to write */
};

struct connections {
	VEC(struct connection *);
};

struct open_port {
	struct wanted_qp wanted;
	struct verbs_settings settings;
	bool hung;
	struct connections to_make;

	/* While the call runs, these belong to its thread. */
	struct timed_call *call;
	struct verbs_port *verbs;
	struct connections connections;
};

struct responder {
	const struct node *node;
	const struct offer *offer;
	VEC(struct open_port *) ports;
	struct connections connections; /* of this pass, as the question lists them */
	enum handshake_step step;	/* that is being answered */
	int64_t answer_by;
	bool patient; /* a call that has not returned by then is taken to hang */
};

/*
 * The tasks may have other limits and rights than the agent, so those errors blame no port. Some
 * drivers say EFAULT for memory that they may not lock. A peer that does not resolve may be at
 * fault as well as this port.
 */
static struct qp_result failed_call(const char *error)
{
	bool limited = errno == ENOMEM || errno == EFAULT || errno == EAGAIN || errno == EMFILE ||
		       errno == ENFILE || errno == EPERM || errno == EACCES;

	return (struct qp_result){ limited ? EVIDENCE_UNKNOWN : EVIDENCE_NO, error,
				   errno != ETIMEDOUT && errno != EHOSTUNREACH };
}

static bool has_returned(struct timed_call *call)
{
	return !call || timed_call_wait(call, 0);
}

static bool close_if_idle(struct connection *connection)
{
	if (!has_returned(connection->call))
		return false;
	verbs_qp_close(connection->qp);
	return true;
}

static void prepare_port(void *data)
{
	struct open_port *port = data;
	struct qp_result opened = { .worked = EVIDENCE_YES };
	const char *error = NULL;

	KEEP(connection, port->connections, !close_if_idle(*connection));
	if (!port->verbs && !(port->verbs = verbs_port_open(port->settings, WRITE_BYTES, &error)))
		opened = failed_call(error);
	EACH(item, port->to_make) {
		struct connection *connection = *item;

		connection->result = opened;
		if (!port->verbs)
			continue;
		connection->qp =
			verbs_qp_open(port->verbs, MOST_WRITES, &connection->address, &error);
		if (!connection->qp)
			connection->result = failed_call(error);
		PUSH(port->connections, connection);
	}
}

static struct qp_result try_connection(const struct connection *connection)
{
	struct verbs_qp *qp = connection->qp;
	const char *error = NO_ACKNOWLEDGEMENT;
	enum evidence wrote = EVIDENCE_UNKNOWN;

	if (!verbs_qp_connect(qp, &connection->peer, &error))
		return failed_call(error);
	for (int i = 0; wrote == EVIDENCE_UNKNOWN && i < connection->pauses; i++) {
		if ((!i || i >= HASTY_PAUSES) && !verbs_qp_write(qp, WRITE_BYTES, &error))
			return failed_call(error);
		usleep(FIRST_PAUSE_US << i);
		wrote = verbs_qp_wait(qp, 0, &error);
	}
	return wrote == EVIDENCE_YES ? (struct qp_result){ .worked = EVIDENCE_YES } :
				       (struct qp_result){ EVIDENCE_NO, error, false };
}

static void connect_and_write(void *data)
{
	struct connection *connection = data;

	connection->result = try_connection(connection);
}

/* It waits for as long as the driver takes, so that even a late one gets its objects back. */
static void close_port(void *data)
{
	struct open_port *port = data;

	if (port->call)
		timed_call_wait(port->call, NEVER);
	KEEP(connection, port->connections, !close_if_idle(*connection));
	EACH(connection, port->connections) {
		timed_call_wait((*connection)->call, NEVER);
		verbs_qp_close((*connection)->qp);
	}
	verbs_port_close(port->verbs);
}

struct responder *responder_open(const struct node *node, const struct offer *offer)
{
	struct responder *responder = NEW(struct responder);

	*responder = (struct responder){ .node = node, .offer = offer };
	return responder;
}

void responder_close(struct responder *responder)
{
	VEC(struct timed_call *) calls = { 0 };
	int64_t deadline = clock_ms() + DRIVER_PATIENCE_MS;

	EACH(port, responder->ports) {
		struct timed_call *call = timed_call_start(close_port, NULL, *port);

		if (!(*port)->hung)
			PUSH(calls, call);
	}
	open_devices_release();
	EACH(call, calls)
		timed_call_wait(*call, deadline);
}

/* What the job would get if these ports were chosen. */
static struct variables variables_for(const struct responder *responder,
				      const struct handshake_question *question)
{
	struct choice choice = { .transport = TRANSPORT_RDMA,
				 .rails_reason = "the handshake",
				 .pkey = question->pkey };
	bool listed[OFFER_MAX_PORTS] = { false };

	EACH(wanted, question->wanted) {
		const struct offered_port *port = &responder->offer->ports.at[wanted->offered];

		if (!listed[wanted->offered])
			PUSH(choice.ports, (struct chosen_port){ .device = port->device,
								 .number = port->number,
								 .gid_index = wanted->gid_index });
		listed[wanted->offered] = true;
	}
	return node_variables(responder->node, &choice);
}

static struct verbs_settings settings_for(const struct responder *responder,
					  struct wanted_qp wanted, struct variables variables)
{
	const struct inventory *inventory = responder->node->inventory;
	const struct offered_port *offered = &responder->offer->ports.at[wanted.offered];
	const struct port *port = inventory_port(inventory, offered->device, offered->number);
	struct nccl_usage usage = nccl_usage(inventory, variables);
	struct verbs_settings settings = verbs_settings_of(port, &usage, variables);

	if (port->link_layer != LINK_INFINIBAND && wanted.gid_index != NO_GID)
		settings.gid_index = wanted.gid_index;
	return settings;
}

static struct open_port *port_for(struct responder *responder, struct wanted_qp wanted,
				  struct variables variables)
{
	EACH(port, responder->ports)
		if ((*port)->wanted.offered == wanted.offered &&
		    (*port)->wanted.gid_index == wanted.gid_index)
			return *port;

	struct open_port *port = NEW(struct open_port);
	*port = (struct open_port){ .wanted = wanted,
				    .settings = settings_for(responder, wanted, variables) };
	PUSH(responder->ports, port);
	return port;
}

static void begin_preparing(struct responder *responder, const struct handshake_question *question)
{
	responder->connections = (struct connections){ 0 };
	EACH(wanted, question->wanted)
		if ((size_t)wanted->offered >= responder->offer->ports.n)
			return;
	if (!question->wanted.n)
		return;

	struct variables variables = variables_for(responder, question);
	EACH(port, responder->ports) {
		(*port)->hung |= !has_returned((*port)->call);
		if (!(*port)->hung)
			(*port)->to_make = (struct connections){ 0 };
	}
	EACH(wanted, question->wanted) {
		struct connection *connection = NEW(struct connection);

		connection->port = port_for(responder, *wanted, variables);
		PUSH(responder->connections, connection);
		if (!connection->port->hung)
			PUSH(connection->port->to_make, connection);
	}
	EACH(port, responder->ports)
		if (!(*port)->hung && (*port)->to_make.n)
			(*port)->call = timed_call_start(prepare_port, NULL, *port);
}

/* Each has a thread, or a peer that does not resolve would hold up the writes to healthy ones. */
static void begin_writing(struct responder *responder, const struct handshake_question *question)
{
	for (size_t i = 0; i < MIN(question->peers.n, responder->connections.n); i++) {
		struct connection *connection = responder->connections.at[i];
		struct open_port *port = connection->port;

		if (port->hung || !has_returned(port->call) || !connection->qp ||
		    connection->call || !question->peers.at[i].number)
			continue;
		connection->peer = question->peers.at[i];
		connection->pauses = question->patient ? PATIENT_PAUSES : HASTY_PAUSES;
		connection->call = timed_call_start(connect_and_write, NULL, connection);
	}
}

void responder_begin(struct responder *responder, const struct handshake_question *question)
{
	bool hasty = question->step == HANDSHAKE_WRITE && !question->patient;

	if (question->step == HANDSHAKE_NONE)
		return;
	responder->step = question->step;
	responder->patient = !hasty;
	responder->answer_by = clock_ms() + (hasty ? HASTY_PATIENCE_MS : DRIVER_PATIENCE_MS);
	if (question->step == HANDSHAKE_PREPARE)
		begin_preparing(responder, question);
	else
		begin_writing(responder, question);
}

bool responder_busy(const struct responder *responder)
{
	return responder->step != HANDSHAKE_NONE;
}

/* The call whose end the present question waits for, or NULL if there is none. */
static struct timed_call *awaited(const struct responder *responder,
				  const struct connection *connection)
{
	if (responder->step == HANDSHAKE_WRITE)
		return connection->call;
	return connection->port->hung ? NULL : connection->port->call;
}

static void add_result(const struct responder *responder, struct connection *connection,
		       struct handshake_answer *answer)
{
	struct timed_call *call = awaited(responder, connection);
	bool done = call && has_returned(call);

	if (call && !done && responder->patient)
		connection->port->hung = true;
	PUSH(answer->results, done ? connection->result : (struct qp_result){ 0 });
	if (responder->step == HANDSHAKE_PREPARE)
		PUSH(answer->addresses, done ? connection->address : (struct qp_address){ 0 });
}

void responder_serve(struct responder *responder, struct handshake_answer *answer)
{
	if (!responder_busy(responder))
		return;
	EACH(connection, responder->connections)
		if (!has_returned(awaited(responder, *connection)) &&
		    clock_left(responder->answer_by))
			return;
	*answer = (struct handshake_answer){ .step = responder->step };
	EACH(connection, responder->connections)
		add_result(responder, *connection, answer);
	responder->step = HANDSHAKE_NONE;
}
