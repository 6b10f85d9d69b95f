// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Whether full-size TCP segments pass both ways. A switch that drops jumbo frames lets every
 * connection open, and then stalls it. The caller sends one such segment, and the listener answers
 * with one byte and one such segment. The listener keeps no state, as thousands may call at once.
 */
#include <errno.h>
#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "probe/network.h"

#define LARGEST_SEGMENT 65536
#define ACCEPTS_AT_ONCE 1024
#define DEFER_SECONDS 5

static char segment[LARGEST_SEGMENT];

/* A caller's connect() still succeeds at once, but it is accepted only when its data has come. */
void full_size_listen(int listener)
{
	const int seconds = DEFER_SECONDS;

	setsockopt(listener, IPPROTO_TCP, TCP_DEFER_ACCEPT, &seconds, sizeof(seconds));
}

void full_size_send(int fd)
{
	int bytes = 0;
	socklen_t size = sizeof(bytes);

	getsockopt(fd, IPPROTO_TCP, TCP_MAXSEG, &bytes, &size);
	send(fd, segment, MIN(bytes, LARGEST_SEGMENT), MSG_DONTWAIT | MSG_NOSIGNAL);
}

/* MSG_TRUNC makes TCP drop the bytes, and leave the buffer as it is. */
static ssize_t discard(int fd)
{
	return recv(fd, segment, sizeof(segment), MSG_DONTWAIT | MSG_TRUNC);
}

void full_size_answer(int listener)
{
	for (int i = 0; i < ACCEPTS_AT_ONCE; i++) {
		int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

		if (fd < 0)
			return;
		if (discard(fd) > 0) {
			send(fd, segment, 1, MSG_DONTWAIT | MSG_NOSIGNAL | MSG_EOR);
			full_size_send(fd);
		}
		close(fd);
	}
}

bool full_size_receive(int fd, size_t *received)
{
	ssize_t count = discard(fd);

	if (count <= 0)
		return !count || errno != EAGAIN;
	*received += count;
	return *received > 1;
}

bool full_size_lost(int fd, size_t received)
{
	int unacknowledged = 0;

	ioctl(fd, SIOCOUTQ, &unacknowledged);
	return received || unacknowledged;
}
