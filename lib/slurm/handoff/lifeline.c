// SPDX-License-Identifier: GPL-2.0-or-later
#include "slurm/handoff/handoff.h"

#include <signal.h>
#include <sys/socket.h>

union room_for_descriptor {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(sizeof(int))];
};

void lifeline_send(int lifeline, struct task_news news, int lent)
{
	union room_for_descriptor room = { .bytes = { 0 } };
	struct msghdr message = { .msg_iov = &(struct iovec){ &news, sizeof(news) },
				  .msg_iovlen = 1 };

	if (lent >= 0) {
		room.header.cmsg_len = CMSG_LEN(sizeof(lent));
		room.header.cmsg_level = SOL_SOCKET;
		room.header.cmsg_type = SCM_RIGHTS;
		memcpy(room.bytes + CMSG_LEN(0), &lent, sizeof(lent));
		message.msg_control = &room;
		message.msg_controllen = sizeof(room);
	}
	sendmsg(lifeline, &message, MSG_NOSIGNAL | MSG_DONTWAIT);
}

ssize_t lifeline_receive(int lifeline, void *bytes, size_t size, int *lent)
{
	union room_for_descriptor room = { .bytes = { 0 } };
	struct msghdr message = { .msg_iov = &(struct iovec){ bytes, size },
				  .msg_iovlen = 1,
				  .msg_control = &room,
				  .msg_controllen = sizeof(room) };
	ssize_t got = recvmsg(lifeline, &message, MSG_CMSG_CLOEXEC);

	*lent = -1;
	if (got > 0 && room.header.cmsg_type == SCM_RIGHTS)
		memcpy(lent, room.bytes + CMSG_LEN(0), sizeof(*lent));
	return got;
}

void ignore_signals_for_tasks(void)
{
	static const int signals[] = { SIGHUP, SIGINT, SIGPIPE, SIGTERM, SIGUSR1, SIGUSR2 };

	for (size_t i = 0; i < sizeof(signals) / sizeof(signals[0]); i++)
		signal(signals[i], SIG_IGN);
}
