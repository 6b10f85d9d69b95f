// SPDX-License-Identifier: GPL-2.0-or-later
/* A node's side of the handshake. Calls that reach a driver run in threads, and stall nothing. */
#include <errno.h>

#include "agent/trials.h"
#include "probe/verbs.h"
#include "util/clock.h"
#include "util/timed_call.h"

/* It fills a packet at any MTU, so a switch that passes only smaller ones is seen. */
#define WRITE_BYTES 4096

/*
 * The first pass waits 4 ms for a write, a thousand times what a card needs. A retest goes on for
 * half a second, and writes again each time that its wait doubles, which has a lost packet
 * repeated.
 */
#define HASTY_WRITE_MS 4
#define MOST_WRITES 8
#define PATIENT_WRITE_MS (HASTY_WRITE_MS << (MOST_WRITES - 1))

/* From the first pass to the late one. By then a route has converged, or a pause storm is over. */
#define PASSING_FAULT_MS 2500

/* A RoCE port takes a whole second to miss its peer. Only a retest waits for that. */
#define HASTY_PATIENCE_MS 250
#define DRIVER_PATIENCE_MS 1500

/* One end of a test. While its port's call or its own runs, it belongs to that thread. */
struct connection {
	struct open_port *port;
	struct verbs_qp *qp;
	struct qp_address address;
	struct qp_address peer;
	int64_t wrote_at;
	int writes; /* that are in flight */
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
	int64_t make_at;

	/* While the call runs, these belong to its thread. */
	struct timed_call *call;
	struct verbs_port *verbs;
	struct connections to_make;
	struct connections connections;
};

struct responder {
	const struct node *node;
	const struct offer *offer;
	VEC(struct open_port *) ports;
	struct connections connections; /* of this pass, as the question lists them */
	enum handshake_step step;	/* that is being answered */
	int64_t first_pass_at;
	int64_t begin_at;
	int64_t answer_by;
	bool patient; /* a call that has not returned by then is taken to hang */
	int write_ms;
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

static bool close_if_idle(struct connection *connection, int64_t deadline)
{
	if (connection->call && !timed_call_wait(connection->call, deadline))
		return false;
	verbs_qp_close(connection->qp);
	return true;
}

static void prepare_port(void *data)
{
	struct open_port *port = data;
	struct qp_result opened = { .worked = EVIDENCE_YES };
	const char *error = NULL;

	if (clock_left(port->make_at))
		poll(NULL, 0, clock_left(port->make_at));
	KEEP(connection, port->connections, !close_if_idle(*connection, 0));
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
	port->to_make.n = 0;
}

static void connect_and_write(void *data)
{
	struct connection *connection = data;
	const char *error = NULL;

	if (verbs_qp_connect(connection->qp, &connection->peer, &error) &&
	    verbs_qp_write(connection->qp, WRITE_BYTES, &error))
		connection->writes = 1;
	else
		connection->result = failed_call(error);
	connection->wrote_at = clock_ms();
}

/* Writing and polling ask nothing of the firmware, so they need no thread. */
static void follow_write(struct connection *connection, int patience_ms)
{
	int64_t waited = clock_ms() - connection->wrote_at;
	const char *error = NO_ACKNOWLEDGEMENT;
	enum evidence wrote = verbs_qp_wait(connection->qp, 0, &error);

	if (wrote == EVIDENCE_YES) {
		connection->result = (struct qp_result){ .worked = EVIDENCE_YES };
		connection->writes = 0;
	} else if (wrote == EVIDENCE_NO || waited >= patience_ms) {
		connection->result = (struct qp_result){ EVIDENCE_NO, error, false };
		connection->writes = 0;
	} else if (waited >= HASTY_WRITE_MS << (connection->writes - 1)) {
		connection->writes += verbs_qp_write(connection->qp, WRITE_BYTES, &error);
	}
}

/* It waits for as long as the driver takes, so that even a late one gets its objects back. */
static void close_all(void *data)
{
	const struct responder *responder = data;

	EACH(item, responder->ports) {
		struct open_port *port = *item;

		timed_call_wait(port->call, NEVER);
		KEEP(connection, port->connections, !close_if_idle(*connection, 0));
		KEEP(connection, port->connections, !close_if_idle(*connection, NEVER));
		verbs_port_close(port->verbs);
	}
	verbs_close_devices(responder->node->inventory);
}

struct responder *responder_open(const struct node *node, const struct offer *offer)
{
	struct responder *responder = NEW(struct responder);

	*responder = (struct responder){ .node = node, .offer = offer };
	return responder;
}

void responder_close(struct responder *responder)
{
	timed_call_start(close_all, responder);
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
			PUSH(choice.ports,
			     (struct chosen_port){ port->device, port->number, wanted->gid_index });
		listed[wanted->offered] = true;
	}
	return node_variables(responder->node, &choice);
}

static struct open_port *port_for(struct responder *responder, struct wanted_qp wanted,
				  const struct nccl_usage *usage, struct variables variables)
{
	EACH(port, responder->ports)
		if ((*port)->wanted.offered == wanted.offered &&
		    (*port)->wanted.gid_index == wanted.gid_index)
			return *port;

	const struct offered_port *offered = &responder->offer->ports.at[wanted.offered];
	struct open_port *port = NEW(struct open_port);
	port->wanted = wanted;
	port->settings = verbs_settings_of(
		inventory_port(responder->node->inventory, offered->device, offered->number), usage,
		variables);
	if (offered->link_layer != LINK_INFINIBAND && wanted.gid_index != NO_GID)
		port->settings.gid_index = wanted.gid_index;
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
	struct nccl_usage usage = nccl_usage(responder->node->inventory, variables);
	EACH(port, responder->ports)
		(*port)->hung |= !has_returned((*port)->call);
	EACH(wanted, question->wanted) {
		struct connection *connection = NEW(struct connection);

		connection->port = port_for(responder, *wanted, &usage, variables);
		PUSH(responder->connections, connection);
		if (!connection->port->hung)
			PUSH(connection->port->to_make, connection);
	}
	EACH(port, responder->ports)
		if (!(*port)->hung && (*port)->to_make.n) {
			(*port)->make_at = responder->begin_at;
			(*port)->call = timed_call_start(prepare_port, *port);
		}
}

/* Each has a call, or a peer that does not resolve would hold up the writes to healthy ones. */
static void begin_writing(struct responder *responder, const struct handshake_question *question)
{
	for (size_t i = 0; i < MIN(question->peers.n, responder->connections.n); i++) {
		struct connection *connection = responder->connections.at[i];
		struct open_port *port = connection->port;

		if (port->hung || !has_returned(port->call) || !connection->qp ||
		    connection->call || !question->peers.at[i].number)
			continue;
		connection->peer = question->peers.at[i];
		connection->call = timed_call_start(connect_and_write, connection);
	}
}

void responder_begin(struct responder *responder, const struct handshake_question *question,
		     int longest_wait_ms)
{
	bool hasty = question->step == HANDSHAKE_WRITE && !question->patient;
	int patience = MIN(hasty ? HASTY_PATIENCE_MS : DRIVER_PATIENCE_MS, longest_wait_ms);
	int pause = 0;

	if (question->step == HANDSHAKE_NONE)
		return;
	if (hasty)
		responder->first_pass_at = clock_ms();
	if (question->step == HANDSHAKE_PREPARE && question->late)
		pause = MIN(clock_left(responder->first_pass_at + PASSING_FAULT_MS),
			    longest_wait_ms);
	responder->step = question->step;
	responder->patient = !hasty;
	responder->begin_at = clock_ms() + pause;
	responder->answer_by = responder->begin_at + MIN(patience, longest_wait_ms - pause / 2);
	responder->write_ms = hasty ? HASTY_WRITE_MS : MIN(PATIENT_WRITE_MS, patience / 2);
	if (question->step == HANDSHAKE_PREPARE)
		begin_preparing(responder, question);
	else
		begin_writing(responder, question);
}

/* The longer it has waited, the less often it looks. */
int64_t responder_due(const struct responder *responder)
{
	int64_t from = MAX(clock_ms(), responder->begin_at);

	if (responder->step == HANDSHAKE_NONE)
		return NEVER;
	return MIN(from + 1 + (from - responder->begin_at) / 16, responder->answer_by);
}

/* The call whose end the present question waits for, or NULL if there is none. */
static struct timed_call *awaited(const struct responder *responder,
				  const struct connection *connection)
{
	if (responder->step == HANDSHAKE_WRITE)
		return connection->call;
	return connection->port->hung ? NULL : connection->port->call;
}

bool responder_serve(struct responder *responder, struct handshake_answer *answer)
{
	bool waits = false;

	if (responder->step == HANDSHAKE_NONE)
		return true;
	EACH(item, responder->connections) {
		struct connection *connection = *item;
		bool returned = has_returned(awaited(responder, connection));

		if (returned && connection->writes)
			follow_write(connection, responder->write_ms);
		waits |= !returned || connection->writes;
	}
	if (waits && clock_left(responder->answer_by))
		return false;
	*answer = (struct handshake_answer){ .step = responder->step };
	EACH(item, responder->connections) {
		const struct connection *connection = *item;
		struct timed_call *call = awaited(responder, connection);
		bool returned = has_returned(call);
		bool done = call && returned && !connection->writes;

		connection->port->hung |= !returned && responder->patient;
		PUSH(answer->results, done ? connection->result : (struct qp_result){ 0 });
		if (responder->step == HANDSHAKE_PREPARE)
			PUSH(answer->addresses,
			     done ? connection->address : (struct qp_address){ 0 });
	}
	responder->step = HANDSHAKE_NONE;
	return true;
}
