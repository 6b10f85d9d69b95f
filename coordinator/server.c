// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The coordinator's port, which any user of the cluster can reach. Until a connection has shown the
 * key it holds only a few bytes of memory, and gives up its descriptor when one is needed.
 */
#include "coordinator/coordinator.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

/* So that a flood of connections cannot starve the agents that are already in. */
#define AT_ONCE 256

/* Room for a usual greeting in one read, though the key must come much earlier. */
#define FIRST_READ_BYTES 4096

/* The mark is a connection, or else the member of the server that the descriptor is for. */
static bool poll_for(const struct server *server, int operation, int fd, uint32_t events,
		     void *mark)
{
	return epoll_ctl(server->poller, operation, fd,
			 &(struct epoll_event){ .events = events, .data.ptr = mark }) == 0;
}

bool server_open(struct server *server)
{
	struct rlimit files;

	/* Each node takes a descriptor, and the usual soft limit is 1,024. */
	if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
	TAILQ_INIT(&server->unauthenticated);
	TAILQ_INIT(&server->dropped);
	server->poller = epoll_create1(EPOLL_CLOEXEC);
	setsockopt(server->listener, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	return poll_for(server, EPOLL_CTL_ADD, FD_LIFELINE, EPOLLRDHUP | EPOLLONESHOT,
			&server->step_over) &&
	       poll_for(server, EPOLL_CTL_ADD, server->listener, EPOLLIN, &server->listener);
}

void server_end_with_script(struct server *server, const char *script, bool launcher)
{
	server->script = handover_call(script, launcher ? CALLER_LAUNCHER : CALLER_COORDINATOR);
	poll_for(server, EPOLL_CTL_ADD, server->script, EPOLLIN | EPOLLONESHOT, &server->script);
}

/* Its memory goes only once no event of this round can point to it. */
void server_drop(struct server *server, struct connection *connection)
{
	if (connection->link.fd < 0)
		return;
	if (!connection->authenticated)
		TAILQ_REMOVE(&server->unauthenticated, connection, queue);
	link_close(&connection->link);
	TAILQ_INSERT_TAIL(&server->dropped, connection, queue);
}

static void flush(struct server *server, struct connection *connection)
{
	link_flush(&connection->link);
	if (connection->blocked == (connection->link.out.size > 0))
		return;
	connection->blocked = !connection->blocked;
	poll_for(server, EPOLL_CTL_MOD, connection->link.fd,
		 EPOLLIN | (connection->blocked ? EPOLLOUT : 0), connection);
}

void server_send(struct server *server, struct connection *connection, const char *line)
{
	link_queue(&connection->link, line);
	flush(server, connection);
}

void peer_send(struct coordinator *coordinator, struct peer *peer, struct packet packet)
{
	packet.round = coordinator->roster.round;
	if (peer->connection)
		server_send(&coordinator->server, peer->connection, packet_encode(packet));
}

static void receive(struct server *server, struct connection *connection)
{
	const struct buffer *in = &connection->link.in;

	link_receive(&connection->link,
		     connection->authenticated ? LINK_MAX_LINE : FIRST_READ_BYTES);
	if (!connection->authenticated) {
		if (!in->size || !hello_has_key(in->bytes, in->size, server->token)) {
			if (connection->link.ended || in->size >= HELLO_KEY_WITHIN)
				server_drop(server, connection);
			return;
		}
		TAILQ_REMOVE(&server->unauthenticated, connection, queue);
		connection->authenticated = true;
	}
	for (char *line; (line = link_take_line(&connection->link));)
		server->heard(server->owner, connection, line);
	if (connection->link.ended && connection->link.fd >= 0) {
		server->heard(server->owner, connection, NULL);
		server_drop(server, connection);
	}
}

/* Each is read once more before it is dropped, as it may be an agent whose greeting has come. */
static bool make_room(struct server *server)
{
	for (struct connection *oldest; (oldest = TAILQ_FIRST(&server->unauthenticated));) {
		receive(server, oldest);
		if (!oldest->authenticated)
			server_drop(server, oldest);
		if (oldest->link.fd < 0)
			return true;
	}
	return false;
}

static void accept_some(struct server *server)
{
	for (int i = 0; i < AT_ONCE && server->listener >= 0; i++) {
		int fd = accept4(server->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

		if (fd < 0 && (errno == EMFILE || errno == ENFILE) && make_room(server))
			continue;
		if (fd < 0)
			return;

		struct connection *connection = mem_checked(calloc(1, sizeof(*connection)));
		connection->link.fd = fd;
		TAILQ_INSERT_TAIL(&server->unauthenticated, connection, queue);
		if (!poll_for(server, EPOLL_CTL_ADD, fd, EPOLLIN, connection))
			server_drop(server, connection);
	}
}

static void serve_event(struct server *server, const struct epoll_event *event)
{
	struct connection *connection = event->data.ptr;

	if (event->data.ptr == &server->step_over) {
		server->step_over = true;
	} else if (event->data.ptr == &server->script) {
		server->script_end = handover_script_ended(server->script);
		server->step_over |= server->script_end;
	} else if (event->data.ptr == &server->listener) {
		accept_some(server);
	} else if (connection->link.fd >= 0) {
		if (event->events & EPOLLOUT)
			flush(server, connection);
		if (event->events & ~EPOLLOUT)
			receive(server, connection);
	}
}

bool server_serve(struct server *server, int64_t deadline)
{
	struct epoll_event events[AT_ONCE];
	int count = epoll_wait(server->poller, events, AT_ONCE, clock_left(deadline));

	for (int i = 0; i < count; i++)
		serve_event(server, &events[i]);
	for (struct connection *connection = TAILQ_FIRST(&server->dropped), *next; connection;
	     connection = next) {
		next = TAILQ_NEXT(connection, queue);
		free(connection);
	}
	TAILQ_INIT(&server->dropped);
	return count > 0;
}

void server_stop_listening(struct server *server)
{
	if (server->listener < 0)
		return;
	/* While srun still has its copy open, closing ours would not stop the events. */
	epoll_ctl(server->poller, EPOLL_CTL_DEL, server->listener, NULL);
	close(server->listener);
	server->listener = -1;
	while (!TAILQ_EMPTY(&server->unauthenticated))
		server_drop(server, TAILQ_FIRST(&server->unauthenticated));
}
