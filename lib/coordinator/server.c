// SPDX-License-Identifier: GPL-2.0-or-later
#include "coordinator/server.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "proto/hello.h"
#include "util/clock.h"

/* So that a flood of connections cannot starve the agents that are already in. */
#define AT_ONCE 256

/* Waking for each packet of a crowd would cost a fifth of the time, so they may gather first. */
#define CROWD 64
#define GATHER_US 1000

/* Room for a usual greeting in one read, though a stranger is judged on far less. */
#define STRANGER_BYTES 4096

static char lifeline_mark;
static char listener_mark;

static bool watch(const struct door *door, int operation, int fd, uint32_t events, void *mark)
{
	return epoll_ctl(door->poller, operation, fd,
			 &(struct epoll_event){ .events = events, .data.ptr = mark }) == 0;
}

bool door_open(struct door *door)
{
	const int yes = 1;
	struct rlimit files;

	/* Each node takes a descriptor, and the usual soft limit is 1,024. */
	if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
	signal(SIGPIPE, SIG_IGN); /* srun's stderr may be a pipe that has closed */
	TAILQ_INIT(&door->strangers);
	TAILQ_INIT(&door->dropped);
	door->listener = FD_LISTENER;
	door->poller = epoll_create1(EPOLL_CLOEXEC);
	setsockopt(door->listener, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof(yes));
	return watch(door, EPOLL_CTL_ADD, FD_LIFELINE, EPOLLRDHUP | EPOLLONESHOT, &lifeline_mark) &&
	       watch(door, EPOLL_CTL_ADD, door->listener, EPOLLIN, &listener_mark);
}

/* Its memory goes only once no event of this round can point to it. */
void door_drop(struct door *door, struct guest *guest)
{
	if (guest->link.fd < 0)
		return;
	if (!guest->has_key)
		TAILQ_REMOVE(&door->strangers, guest, queue);
	link_close(&guest->link);
	TAILQ_INSERT_TAIL(&door->dropped, guest, queue);
}

static void flush(struct door *door, struct guest *guest)
{
	link_flush(&guest->link);
	if (guest->blocked == (guest->link.out.size > 0))
		return;
	guest->blocked = !guest->blocked;
	watch(door, EPOLL_CTL_MOD, guest->link.fd, EPOLLIN | (guest->blocked ? EPOLLOUT : 0),
	      guest);
}

void door_send(struct door *door, struct guest *guest, const char *line)
{
	link_queue(&guest->link, line);
	flush(door, guest);
}

static void examine(struct door *door, struct guest *stranger)
{
	const struct buffer *in = &stranger->link.in;

	if (in->size && hello_has_key(in->bytes, in->size, door->token)) {
		TAILQ_REMOVE(&door->strangers, stranger, queue);
		stranger->has_key = true;
	} else if (stranger->link.ended || in->size >= HELLO_KEY_WITHIN) {
		door_drop(door, stranger);
	}
}

static void hear(struct door *door, struct guest *guest)
{
	char *line;

	link_receive(&guest->link, guest->has_key ? LINK_MAX_LINE : STRANGER_BYTES);
	if (!guest->has_key)
		examine(door, guest);
	if (!guest->has_key)
		return;
	while ((line = link_take_line(&guest->link)))
		door->heard(door->owner, guest, line);
	if (guest->link.ended && guest->link.fd >= 0) {
		door->left(door->owner, guest);
		door_drop(door, guest);
	}
}

/* The oldest stranger gets a last hearing: it may be an agent whose greeting is not read yet. */
static bool make_room(struct door *door)
{
	for (struct guest *oldest; (oldest = TAILQ_FIRST(&door->strangers));) {
		hear(door, oldest);
		if (!oldest->has_key)
			door_drop(door, oldest);
		if (oldest->link.fd < 0)
			return true;
	}
	return false;
}

static void admit(struct door *door)
{
	for (int i = 0; i < AT_ONCE && door->listener >= 0; i++) {
		int fd = accept4(door->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

		if (fd < 0 && (errno == EMFILE || errno == ENFILE) && make_room(door))
			continue;
		if (fd < 0)
			return;

		struct guest *guest = mem_checked(calloc(1, sizeof(*guest)));
		guest->link.fd = fd;
		TAILQ_INSERT_TAIL(&door->strangers, guest, queue);
		if (!watch(door, EPOLL_CTL_ADD, fd, EPOLLIN, guest))
			door_drop(door, guest);
	}
	door->behind = true;
}

static void serve_event(struct door *door, const struct epoll_event *event)
{
	struct guest *guest = event->data.ptr;

	if (event->data.ptr == &lifeline_mark) {
		door->step_over = true;
	} else if (event->data.ptr == &listener_mark) {
		admit(door);
	} else if (guest->link.fd >= 0) {
		if (event->events & EPOLLOUT)
			flush(door, guest);
		if (event->events & ~EPOLLOUT)
			hear(door, guest);
	}
}

bool door_serve(struct door *door, int64_t deadline)
{
	struct epoll_event events[AT_ONCE];

	if (door->awaited > CROWD && !door->behind && clock_left(deadline))
		usleep(GATHER_US);

	int count = epoll_wait(door->poller, events, AT_ONCE, clock_left(deadline));
	door->behind = count == AT_ONCE;

	for (int i = 0; i < count; i++)
		serve_event(door, &events[i]);
	for (struct guest *guest = TAILQ_FIRST(&door->dropped), *next; guest; guest = next) {
		next = TAILQ_NEXT(guest, queue);
		free(guest);
	}
	TAILQ_INIT(&door->dropped);
	return count > 0;
}

void door_shut(struct door *door)
{
	if (door->listener < 0)
		return;
	/* While srun still has its copy open, closing ours would not stop the events. */
	epoll_ctl(door->poller, EPOLL_CTL_DEL, door->listener, NULL);
	close(door->listener);
	door->listener = -1;
	while (!TAILQ_EMPTY(&door->strangers))
		door_drop(door, TAILQ_FIRST(&door->strangers));
}
