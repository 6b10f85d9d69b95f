// SPDX-License-Identifier: GPL-2.0-or-later
#include "agent/handover.h"

#include <limits.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "proto/packet.h"

#define LONGEST_MESSAGE 65536

/* A step's one message is this, or a packet with a choice. */
#define TAKING_OVER "taking over"

/* Marks the connections that have said so, in an epoll event beside the descriptor. */
#define HAS_TAKEN_OVER ((uint64_t)1 << 32)

/* The name is abstract, so that it needs no folder and goes when the script's agent does. */
static int socket_for(const struct job *job, struct sockaddr_un *address)
{
	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	snprintf(address->sun_path + 1, sizeof(address->sun_path) - 1, "snccl-script/%s/%s",
		 job->options.job, job->options.node);
	return socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

/* Any user of the node can bind an abstract name, or connect to one. */
static bool is_own_user(int fd)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == getuid();
}

static void poll_for(const struct handover *handover, int operation, int fd, uint64_t mark)
{
	epoll_ctl(handover->poller, operation, fd,
		  &(struct epoll_event){ .events = EPOLLIN, .data.u64 = mark | (uint32_t)fd });
}

struct handover handover_open(const struct job *job)
{
	struct sockaddr_un address;
	struct handover handover = { .poller = -1, .listener = socket_for(job, &address) };

	if (bind(handover.listener, (struct sockaddr *)&address, sizeof(address)) == 0 &&
	    listen(handover.listener, INT_MAX) == 0) {
		handover.poller = epoll_create1(EPOLL_CLOEXEC);
		poll_for(&handover, EPOLL_CTL_ADD, handover.listener, 0);
	}
	return handover;
}

static void accept_step(const struct handover *handover)
{
	int fd = accept4(handover->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

	if (fd < 0) /* It is out of descriptors, and would be woken again at once. */
		poll_for(handover, EPOLL_CTL_DEL, handover->listener, 0);
	else if (is_own_user(fd))
		poll_for(handover, EPOLL_CTL_ADD, fd, 0);
	else
		close(fd);
}

static const struct choice *hear_step(struct handover *handover, int fd)
{
	char *message = NEW_N(char, LONGEST_MESSAGE + 1);
	struct packet *packet = NEW(struct packet);

	if (recv(fd, message, LONGEST_MESSAGE, 0) > 0 && text_equal(message, TAKING_OVER)) {
		poll_for(handover, EPOLL_CTL_MOD, fd, HAS_TAKEN_OVER);
		handover->steps++;
		handover->taken_over = true;
		return NULL;
	}
	close(fd);
	return packet_decode(message, NULL, packet) && packet->type == PACKET_CHOICE ?
		       &packet->choice :
		       NULL;
}

const struct choice *handover_serve(struct handover *handover)
{
	struct epoll_event event;

	if (epoll_wait(handover->poller, &event, 1, 0) != 1)
		return NULL;

	int fd = (int)(uint32_t)event.data.u64;
	if (fd == handover->listener) {
		accept_step(handover);
	} else if (event.data.u64 & HAS_TAKEN_OVER) {
		close(fd);
		handover->steps--;
	} else {
		return hear_step(handover, fd);
	}
	return NULL;
}

/* The connection lasts until the agent ends. */
static void tell_script(const struct job *job, const char *message)
{
	struct sockaddr_un address;
	int fd = socket_for(job, &address);

	if (connect(fd, (struct sockaddr *)&address, sizeof(address)) == 0 && is_own_user(fd))
		send(fd, message, strlen(message), MSG_NOSIGNAL);
}

void handover_take_over(const struct job *job)
{
	tell_script(job, TAKING_OVER);
}

void handover_pass_choice(const struct job *job, const struct choice *choice)
{
	tell_script(job, packet_encode((struct packet){ PACKET_CHOICE, .choice = *choice }));
}
