// SPDX-License-Identifier: GPL-2.0-or-later
/* An agent's connection to the coordinator. */
#include "agent/agent.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>

/* For a node that takes no part to reach the coordinator, even if the deadline is near. */
#define LEAST_PATIENCE_MS 10000

/* Firewalls forget a connection that is silent for days. */
#define KEEPALIVE_SECONDS 120

/*
 * How long an observer may hold up the end of a short step to finish its agreement. It waits longer
 * once all nodes are known to take part, as that leaves time to retest a dead port.
 */
#define OVERTIME_FOR_OFFERS_MS 500
#define OVERTIME_MS 2000

/* The coordinator gives up before the agents, and they before the tasks, each by this much. */
static int margin(int64_t deadline)
{
	return MIN(clock_left(deadline) / 10, 500);
}

void session_close(struct session *session, enum session_state why)
{
	if (session->state != SESSION_OPEN)
		return;
	link_close(&session->link);
	session->state = why;
}

/* A socket that is connecting, or -1. */
static int dial(const char *host, const char *port)
{
	const struct addrinfo hints = { .ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM };
	struct addrinfo *found;

	if (getaddrinfo(host, port, &hints, &found) != 0)
		return -1;

	int fd = socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (fd >= 0 && connect(fd, found->ai_addr, found->ai_addrlen) < 0 && errno != EINPROGRESS) {
		close(fd);
		fd = -1;
	}
	freeaddrinfo(found);
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	setsockopt(fd, IPPROTO_TCP, TCP_KEEPIDLE, &(int){ KEEPALIVE_SECONDS }, sizeof(int));
	setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){ 1 }, sizeof(int));
	return fd;
}

void session_send(struct session *session, struct packet packet)
{
	if (session->state != SESSION_OPEN)
		return;
	packet.round = session->round;
	link_queue(&session->link, packet_encode(packet));
	link_flush(&session->link);
}

struct pollfd session_polled(const struct session *session)
{
	return (struct pollfd){ .fd = session->state == SESSION_OPEN ? session->link.fd : -1,
				.events = POLLIN | (session->link.out.size ? POLLOUT : 0) };
}

void session_serve(struct session *session, short events)
{
	if (events & ~POLLOUT)
		link_receive(&session->link, LINK_MAX_LINE);
	if (events & POLLOUT)
		link_flush(&session->link);
}

static int64_t deadline_of(const struct session *session)
{
	int overtime = session->round ? OVERTIME_MS : OVERTIME_FOR_OFFERS_MS;

	if (!session->step_ended)
		return session->deadline;
	return session->observing ? MIN(session->deadline, session->step_ended + overtime) : 0;
}

bool session_take(struct session *session, struct packet *packet)
{
	for (char *line; (line = link_take_line(&session->link));) {
		if (!session->welcomed) {
			/* The port may have gone to someone else since the coordinator ended. */
			int version = welcome_decode(line, session->token);

			session->welcomed = version == PROTOCOL_VERSION;
			if (!session->welcomed)
				session_close(session, version ? SESSION_OTHER_VERSION :
								 SESSION_UNREACHABLE);
		} else if (!packet_decode(line, NULL, packet)) {
			session_close(session, SESSION_LOST);
		} else {
			session->round = packet->round;
			if (packet->type != PACKET_QUESTION)
				return true;
			if (session->trials)
				trials_begin(session->trials, &packet->question,
					     MIN(packet->question.time_left_ms,
						 clock_left(deadline_of(session))));
		}
	}
	if (session->link.ended)
		session_close(session, SESSION_LOST);
	return false;
}

/* Serves the connection and the trials once. Returns what happened on the connection. */
static int wait_once(struct session *session)
{
	struct pollfd polled[2 + TRIALS_MAX_POLLED] = {
		session_polled(session),
		{ .fd = session->step_ended ? -1 : FD_LIFELINE, .events = POLLRDHUP },
	};
	int64_t deadline = deadline_of(session);
	size_t count =
		2 + (session->trials ? trials_wanted(session->trials, polled + 2, &deadline) : 0);
	struct packet answer = { .type = PACKET_ANSWER };

	poll(polled, count, clock_left(deadline));
	session_serve(session, polled[0].revents);
	if (session->trials && trials_serve(session->trials, polled + 2, &answer.answer))
		session_send(session, answer);
	if (polled[1].revents)
		session->step_ended = clock_ms();
	if (session->step_ended && !clock_left(deadline_of(session))) {
		/* Without this word, the coordinator would take the agent for dead. */
		session_send(session, (struct packet){ PACKET_SEEN, .seen.last = true });
		session_close(session, SESSION_STEP_OVER);
	} else if (!polled[0].revents && !clock_left(session->deadline)) {
		session_close(session, SESSION_LATE);
	}
	return polled[0].revents;
}

static enum node_mode mode_of(const struct setup *setup)
{
	if (setup->duties.source == FROM_NOWHERE)
		return NODE_LEFT_ALONE;
	if (setup->source == FROM_STEP)
		return setup->policy.mode == MODE_ON ? NODE_ON : NODE_OBSERVE;
	return setup->policy.mode == MODE_OFF ? NODE_OFF : NODE_APART;
}

struct session session_open(const struct setup *setup)
{
	const struct job_step *step = &setup->step;
	enum node_mode mode = mode_of(setup);
	bool agrees = setup->source == FROM_STEP;
	int64_t deadline = MAX(step->options.deadline, agrees ? 0 : clock_ms() + LEAST_PATIENCE_MS);
	const char *contact = step->options.step ? step_variable(step, COORDINATOR_VARIABLE) : NULL;
	const char *host = step_variable(step, "SLURM_SRUN_COMM_HOST");
	const char *colon = contact ? strchr(contact, ':') : NULL;

	if (text_equal(contact, NO_PORT_TO_SPARE))
		return (struct session){ .state = SESSION_NO_PORT };
	if (!host || !colon || strlen(colon + 1) != TOKEN_LENGTH)
		return (struct session){ .state = SESSION_UNANNOUNCED };

	int fd = dial(host, text_slice(contact, colon - contact));
	if (fd < 0)
		return (struct session){ .state = SESSION_UNREACHABLE };

	struct session session = { SESSION_OPEN,
				   { .fd = fd },
				   colon + 1,
				   deadline - margin(deadline),
				   .observing = mode == NODE_OBSERVE,
				   .own_address = address_of_socket(fd, NULL) };
	struct hello hello = {
		.node = step->options.node,
		.mode = mode,
		.strict = step->options.strict,
		.patience_ms = clock_left(session.deadline) - margin(session.deadline),
		.nodelist = step->in_step.nodelist,
		.reports = setup->measures,
	};
	link_queue(&session.link, hello_encode(&hello, session.token));

	int events = 0;
	while (agrees && session.state == SESSION_OPEN && !events)
		events = wait_once(&session);
	if (events & POLLERR)
		session_close(&session, SESSION_UNREACHABLE);
	if (session.state == SESSION_LATE)
		session.state = SESSION_UNREACHABLE;
	return session;
}

bool session_receive(struct session *session, struct packet *packet)
{
	while (!session_take(session, packet)) {
		if (session->state != SESSION_OPEN)
			return false;
		wait_once(session);
	}
	return true;
}

/* When a step is cancelled, srun may go before the signal gets here, and no task must start. */
bool session_step_ends(struct session *session)
{
	struct pollfd lifeline = { .fd = FD_LIFELINE, .events = POLLRDHUP };

	if (session->state != SESSION_LOST || session->observing)
		return session->state == SESSION_STEP_OVER;
	return poll(&lifeline, 1, MIN(clock_left(session->deadline), CANCEL_GRACE_MS)) > 0;
}
