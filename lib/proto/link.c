// SPDX-License-Identifier: GPL-2.0-or-later
#include "proto/link.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "util/text.h"

/* Anyone who connects can fill these buffers, so they are freed as soon as they are empty. */
static void append(struct buffer *buffer, const char *bytes, size_t size)
{
	buffer->bytes = mem_checked(realloc(buffer->bytes, buffer->size + size + 1));
	memcpy(buffer->bytes + buffer->size, bytes, size);
	buffer->size += size;
}

static void consume(struct buffer *buffer, size_t size)
{
	buffer->size -= size;
	if (buffer->size) {
		memmove(buffer->bytes, buffer->bytes + size, buffer->size);
	} else {
		free(buffer->bytes);
		buffer->bytes = NULL;
	}
}

void link_receive(struct link *link, size_t limit)
{
	char chunk[65536];

	if (link->in.size >= limit) {
		link->ended = true;
		return;
	}

	ssize_t got = recv(link->fd, chunk, MIN(sizeof(chunk), limit - link->in.size), 0);
	if (got > 0)
		append(&link->in, chunk, got);
	else if (got == 0 || (errno != EAGAIN && errno != EINTR))
		link->ended = true;
}

char *link_take_line(struct link *link)
{
	const char *end = link->in.size ? memchr(link->in.bytes, '\n', link->in.size) : NULL;

	if (!end)
		return NULL;

	size_t length = end - link->in.bytes;
	char *line = text_slice(link->in.bytes, length);
	consume(&link->in, length + 1);
	return line;
}

void link_queue(struct link *link, const char *line)
{
	append(&link->out, line, strlen(line));
	link->out.bytes[link->out.size++] = '\n';
}

void link_flush(struct link *link)
{
	if (!link->out.size)
		return;

	ssize_t sent = send(link->fd, link->out.bytes, link->out.size, MSG_NOSIGNAL);
	if (sent >= 0)
		consume(&link->out, sent);
	else if (errno != EAGAIN && errno != EINTR)
		consume(&link->out, link->out.size);
}

void link_close(struct link *link)
{
	close(link->fd);
	free(link->in.bytes);
	free(link->out.bytes);
	*link = (struct link){ .fd = -1, .ended = true };
}

void reset_on_close(int fd)
{
	const struct linger at_once = { .l_onoff = 1 };

	setsockopt(fd, SOL_SOCKET, SO_LINGER, &at_once, sizeof(at_once));
}

bool socket_is_own_users(int fd)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == getuid();
}

int local_socket(const char *name, bool listens)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	struct sockaddr *any = (struct sockaddr *)&address;
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1, "%s", name);

	socklen_t size = offsetof(struct sockaddr_un, sun_path) + 1 + strlen(address.sun_path + 1);
	if (listens ? bind(fd, any, size) == 0 && listen(fd, SOMAXCONN) == 0 :
		      connect(fd, any, size) == 0 && socket_is_own_users(fd))
		return fd;
	close(fd);
	return -1;
}
