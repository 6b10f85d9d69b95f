// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * One TCP stream. As with NCCL, only the listener is bound, so the routing table picks the way out.
 * A caller gives the listener's token, then for each message its length and its bytes, which are
 * answered with one byte.
 */
#include <errno.h>
#include <net/if.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <sys/random.h>
#include <unistd.h>

#include "proto/link.h"
#include "tools/check/path.h"

#define PIECE ((size_t)1 << 18)
/* A caller may wait for the slowest node of a round between two messages. */
#define IDLE_MS 120000

struct tcp {
	struct path path;
	const struct endpoint *endpoint;
	uint32_t token;
	int listener;
	int out;
};

static void set_patience(int socket, int ms)
{
	struct timeval patience = { .tv_sec = ms / 1000 };

	setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
}

static bool put(int socket, const void *bytes, size_t size, int flags)
{
	errno = ETIMEDOUT;
	return send(socket, bytes, size, MSG_NOSIGNAL | flags) == (ssize_t)size;
}

static bool get(int socket, void *bytes, size_t size, int flags)
{
	errno = ECONNRESET;
	return recv(socket, bytes, size, MSG_WAITALL | flags) == (ssize_t)size;
}

static bool take_message(int socket)
{
	static char nowhere[PIECE];
	uint64_t left;

	if (!get(socket, &left, sizeof(left), 0))
		return false;
	for (left = be64toh(left); left; left -= MIN(left, PIECE))
		if (!get(socket, nowhere, MIN(left, PIECE), MSG_TRUNC))
			return false;
	return put(socket, "", 1, 0);
}

static void *serve(void *argument);

static bool listen_in_thread(struct tcp *tcp)
{
	pthread_t thread;

	return !(errno = pthread_create(&thread, NULL, serve, tcp)) && !pthread_detach(thread);
}

/* Takes one caller, and leaves the listener to a new thread, so that none holds up the next. */
static void *serve(void *argument)
{
	struct tcp *tcp = argument;
	uint32_t token;
	int caller;

	while ((caller = accept4(tcp->listener, NULL, NULL, SOCK_CLOEXEC)) < 0 ||
	       !listen_in_thread(tcp)) {
		if (caller >= 0)
			close(caller);
		usleep(10000);
	}
	set_patience(caller, PATH_PATIENCE_MS);
	if (get(caller, &token, sizeof(token), 0) && be32toh(token) == tcp->token) {
		set_patience(caller, IDLE_MS);
		while (take_message(caller))
			continue;
	}
	close(caller);
	return NULL;
}

/* Binds or connects a new socket. A link-local address is taken to be on the endpoint's link. */
static int open_socket(const struct tcp *tcp, struct address host, int port, bool calling)
{
	union socket_address end = address_with_port(host, port);
	int fd = socket(end.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd < 0)
		return -1;
	if (host.family == 6)
		end.v6.sin6_scope_id = if_nametoindex(tcp->endpoint->name);
	if (calling)
		set_patience(fd, PATH_PATIENCE_MS);
	if (!(calling ? connect(fd, &end.any, sizeof(end)) : bind(fd, &end.any, sizeof(end))))
		return fd;
	close(fd);
	return -1;
}

static bool broke(const char **error)
{
	return failure(error, "%s",
		       strerror(errno == EAGAIN || errno == EINPROGRESS ? ETIMEDOUT : errno));
}

static bool tcp_join(struct path *path, const char *contact, uint64_t ticket, const char **error)
{
	struct tcp *tcp = (struct tcp *)path;
	struct strings words = text_split(contact, " ");
	struct address host;
	long port;
	long number;

	(void)ticket;
	if (words.n != 3 || !address_parse(words.at[0], &host) ||
	    !text_to_long(words.at[1], 1, UINT16_MAX, &port) ||
	    !text_to_long(words.at[2], 0, UINT32_MAX, &number))
		return failure(error, "the peer is no TCP port");
	if (tcp->out >= 0)
		close(tcp->out);
	if ((tcp->out = open_socket(tcp, host, (int)port, true)) < 0)
		return broke(error);

	uint32_t token = htobe32((uint32_t)number);
	setsockopt(tcp->out, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	/* What a faulty path has not delivered must not trickle into a later round. */
	reset_on_close(tcp->out);
	return put(tcp->out, &token, sizeof(token), 0) || broke(error);
}

static bool tcp_send(struct path *path, uint64_t bytes, const char **error)
{
	static char zeros[PIECE];
	const struct tcp *tcp = (struct tcp *)path;
	uint64_t length = htobe64(bytes);
	bool sent = put(tcp->out, &length, sizeof(length), MSG_MORE);
	char answer;

	for (; sent && bytes; bytes -= MIN(bytes, PIECE))
		sent = put(tcp->out, zeros, MIN(bytes, PIECE), 0);
	return (sent && get(tcp->out, &answer, 1, 0)) || broke(error);
}

struct path *tcp_open(const struct endpoint *endpoint, const char **error)
{
	struct tcp *tcp = NEW(struct tcp);
	int port;

	*tcp = (struct tcp){ .path = { .join = tcp_join, .send = tcp_send },
			     .endpoint = endpoint,
			     .out = -1 };
	if (getrandom(&tcp->token, sizeof(tcp->token), 0) < 0 ||
	    (tcp->listener = open_socket(tcp, endpoint->address, 0, false)) < 0 ||
	    listen(tcp->listener, SOMAXCONN) || !listen_in_thread(tcp)) {
		failure(error, "cannot listen (%s)", strerror(errno));
		return NULL;
	}
	address_of_socket(tcp->listener, &port);
	tcp->path.contact = fmt("%s %d %u", address_host(endpoint->address), port, tcp->token);
	return &tcp->path;
}
