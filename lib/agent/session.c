// SPDX-License-Identifier: GPL-2.0-or-later
#include "agent/session.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "util/clock.h"

/* The coordinator gives up before the agents, and they before the tasks, each by this much. */
static int margin(int64_t deadline)
{
	return MIN(clock_left(deadline) / 10, 500);
}

static void end(struct session *session, enum session_end why)
{
	if (session->end == SESSION_OPEN)
		session->end = why;
}

/* Returns what happened on the connection. Meanwhile it serves the trials. */
static int wait_for(struct session *session, short events, int64_t deadline)
{
	struct pollfd polled[2 + TRIALS_MAX_POLLED] = {
		{ .fd = events ? session->link.fd : -1, .events = events },
		{ .fd = session->outlasts_step ? -1 : FD_LIFELINE, .events = POLLRDHUP },
	};
	size_t count =
		2 + (session->trials ? trials_wanted(session->trials, polled + 2, &deadline) : 0);
	struct packet answer = { .type = PACKET_ANSWER };

	poll(polled, count, clock_left(deadline));
	if (session->trials && trials_serve(session->trials, polled + 2, &answer.answer))
		session_send(session, answer);
	if (polled[1].revents)
		session->end = SESSION_STEP_OVER;
	if (!polled[0].revents && !clock_left(session->deadline))
		end(session, SESSION_LATE);
	return polled[0].revents;
}

static struct address own_address(int fd)
{
	union {
		struct sockaddr any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	} own = { .v6 = { 0 } };
	socklen_t size = sizeof(own);

	getsockname(fd, &own.any, &size);
	return own.any.sa_family == AF_INET ? address_from_bytes(4, &own.v4.sin_addr) :
					      address_from_bytes(6, &own.v6.sin6_addr);
}

static void connect_to(struct session *session, const char *host, const char *port)
{
	const struct addrinfo hints = { .ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM };
	const int yes = 1;
	struct addrinfo *found;
	socklen_t size = sizeof(int);
	int error = 0;

	if (getaddrinfo(host, port, &hints, &found) != 0) {
		end(session, SESSION_UNREACHABLE);
		return;
	}

	int fd = socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	session->link = (struct link){ .fd = fd };
	if (fd < 0 || (connect(fd, found->ai_addr, found->ai_addrlen) < 0 && errno != EINPROGRESS))
		end(session, SESSION_UNREACHABLE);
	freeaddrinfo(found);
	while (session->end == SESSION_OPEN && !wait_for(session, POLLOUT, session->deadline))
		continue;
	if (session->end == SESSION_LATE ||
	    (!session->end && (getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &size) < 0 || error)))
		session->end = SESSION_UNREACHABLE;
	if (session->end == SESSION_OPEN) {
		setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof(yes));
		session->own_address = own_address(fd);
	}
}

static void send_line(struct session *session, const char *line)
{
	if (session->end != SESSION_OPEN)
		return;
	session->answered = false;
	link_queue(&session->link, line);
	link_flush(&session->link);
}

static struct session open_to(const char *variable, const struct job *job, enum stance stance,
			      bool outlasts_step)
{
	const char *contact = job_variable(job, variable);
	const char *host = job_variable(job, "SLURM_SRUN_COMM_HOST");
	const char *colon = contact ? strchr(contact, ':') : NULL;
	struct session session = {
		.link.fd = -1,
		.deadline = job->options.deadline - margin(job->options.deadline),
		.outlasts_step = outlasts_step,
	};

	if (!host || !colon || strlen(colon + 1) != TOKEN_LENGTH) {
		end(&session, SESSION_UNANNOUNCED);
		return session;
	}
	session.token = colon + 1;
	connect_to(&session, host, text_slice(contact, colon - contact));

	struct hello hello = {
		.node = job->options.node,
		.stance = stance,
		.strict = job->options.strict,
		.patience_ms = clock_left(session.deadline) - margin(session.deadline),
		.nodelist = job->in_step.nodelist,
	};
	send_line(&session, hello_encode(&hello, session.token));
	return session;
}

struct session session_open(const struct job *job, enum stance stance)
{
	return open_to(COORDINATOR_VARIABLE, job, stance, stance == STANCE_OBSERVE);
}

struct session session_open_report(const struct job *job, enum stance stance)
{
	return open_to(REPORT_VARIABLE, job, stance, true);
}

void session_send(struct session *session, struct packet packet)
{
	send_line(session, packet_encode(packet));
}

/* True if the line is a packet for the caller. */
static bool take_line(struct session *session, char *line, struct packet *packet)
{
	/* The port may have gone to someone else since the coordinator ended. */
	if (!session->welcomed) {
		int version = welcome_decode(line, session->token);

		session->welcomed = version == PROTOCOL_VERSION;
		if (!session->welcomed)
			end(session, version ? SESSION_OTHER_VERSION : SESSION_UNREACHABLE);
		return false;
	}
	if (!packet_decode(line, NULL, packet)) {
		end(session, SESSION_LOST);
		return false;
	}
	if (packet->type == PACKET_QUESTION && session->trials)
		trials_begin(session->trials, &packet->question);
	session->answered = packet->type == PACKET_GO;
	return packet->type != PACKET_QUESTION;
}

bool session_receive(struct session *session, struct packet *packet)
{
	while (session->end == SESSION_OPEN) {
		char *line = link_take_line(&session->link);

		if (line && take_line(session, line, packet))
			return true;
		if (line)
			continue;
		if (session->link.ended) {
			end(session, SESSION_LOST);
			break;
		}

		short wanted = POLLIN | (session->link.out.size ? POLLOUT : 0);
		int events = wait_for(session, wanted, session->deadline);
		if (events & POLLOUT)
			link_flush(&session->link);
		if (events & ~POLLOUT)
			link_receive(&session->link, LINK_MAX_LINE);
	}
	return false;
}

/* When a step is cancelled, srun may go before the signal gets here, and no task must start. */
void session_linger(struct session *session)
{
	if (session->end == SESSION_LOST && !session->outlasts_step)
		wait_for(session, 0, MIN(session->deadline, clock_ms() + CANCEL_GRACE_MS));
}

bool session_alive(struct session *session)
{
	if (session->link.fd < 0)
		return false;
	link_receive(&session->link, LINK_MAX_LINE);
	return !session->link.ended;
}

void session_close(struct session *session)
{
	(session->answered ? link_reset : link_close)(&session->link);
	end(session, SESSION_LOST);
}
