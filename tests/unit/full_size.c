// SPDX-License-Identifier: GPL-2.0-or-later
/* The exchange of full-size segments, on loopback. The cluster tests lose some of them. */
#include "probe/network.h"

#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

#include "slurm/handoff/handoff.h"
#include "tests/unit/test.h"

#define PATIENCE_MS 2000

static int call(int *listener)
{
	int port = 0;

	*listener = listen_on(&port);
	full_size_listen(*listener);

	struct sockaddr_in address = { AF_INET, htons(port), { htonl(INADDR_LOOPBACK) }, { 0 } };
	int fd = socket(AF_INET, SOCK_STREAM, 0);
	ck_assert_int_eq(connect(fd, (struct sockaddr *)&address, sizeof(address)), 0);
	return fd;
}

static bool is_readable(int fd, int milliseconds)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, milliseconds) == 1;
}

TEST(a_full_size_segment_is_answered_with_one)
{
	int listener;
	int fd = call(&listener);
	size_t received = 0;

	ck_assert(!is_readable(listener, 0));
	full_size_send(fd);
	ck_assert(is_readable(listener, PATIENCE_MS));
	full_size_answer(listener);
	while (!full_size_receive(fd, &received))
		ck_assert(is_readable(fd, PATIENCE_MS));
	ck_assert_uint_gt(received, 9000);
}

TEST(a_peer_that_is_slow_to_answer_has_lost_nothing)
{
	int listener;
	int fd = call(&listener);
	size_t received = 0;

	full_size_send(fd);
	for (int waited = 0; waited < PATIENCE_MS && full_size_lost(fd, 0); waited += 10)
		is_readable(fd, 10);
	ck_assert(!full_size_receive(fd, &received));
	ck_assert(!full_size_lost(fd, received));
}
