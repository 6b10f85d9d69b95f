// SPDX-License-Identifier: GPL-2.0-or-later
#include "slurm/handoff/handoff.h"

#include <limits.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

static int bound_to(int port)
{
	const int type = SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC;
	/* Both families keep the port in the same place, and a zeroed address means "any". */
	struct sockaddr_in6 any = { .sin6_family = AF_INET6, .sin6_port = htons(port) };
	int fd = socket(AF_INET6, type, 0);

	if (fd < 0) { /* many clusters boot with IPv6 switched off */
		any.sin6_family = AF_INET;
		fd = socket(AF_INET, type, 0);
	}
	setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){ 0 }, sizeof(int));
	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
	if (bind(fd, (struct sockaddr *)&any, sizeof(any)) == 0)
		return fd;
	close(fd);
	return -1;
}

/* A socket that is bound with SO_REUSEADDR and does not listen keeps nobody from the port. */
bool port_is_free(int port)
{
	return close(bound_to(port)) == 0;
}

int listen_on(int *port)
{
	struct sockaddr_in6 own = { 0 };
	socklen_t size = sizeof(own);
	int fd = bound_to(*port);

	/* The kernel cuts the backlog to net.core.somaxconn. */
	if (listen(fd, INT_MAX) < 0 || getsockname(fd, (struct sockaddr *)&own, &size) < 0) {
		close(fd);
		return -1;
	}
	*port = ntohs(own.sin6_port);
	return fd;
}
