// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A node that loses the interface by which it reaches srun cannot say so, and neither can one that
 * has crashed. The kernel's keepalive probes show it, and wake no process on either side.
 */
#include <netinet/tcp.h>

#include "coordinator/coordinator.h"

/* The count includes a probe that has just left. After four minutes the kernel gives up. */
#define IDLE_SECONDS 4
#define PROBE_EVERY_SECONDS 2
#define PROBES_TO_TELL 4
#define PROBES_TO_GIVE_UP 127

/* With this, a loss is told after 6 to 12 s. */
#define LOOK_EVERY_MS 2000

static void set_option(int fd, int level, int option, int value)
{
	setsockopt(fd, level, option, &value, sizeof(value));
}

void unreachable_begin(struct coordinator *coordinator, const struct peer *peer)
{
	int fd = peer->connection->link.fd;

	set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, IDLE_SECONDS);
	set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, PROBE_EVERY_SECONDS);
	set_option(fd, IPPROTO_TCP, TCP_KEEPCNT, PROBES_TO_GIVE_UP);
	set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
	if (coordinator->look_due == NEVER)
		coordinator->look_due = clock_ms() + LOOK_EVERY_MS;
}

/*
 * If no node answers, srun's own host may be the one that is cut off. It is not if some node has
 * been heard from since, as when the others' tasks gave up. Where just one answers, and links have
 * been lost, it may be srun's own node.
 */
static bool is_own_fault(const struct coordinator *coordinator, size_t silent, int64_t since)
{
	if (silent == coordinator->connected)
		return coordinator->last_heard < since + IDLE_SECONDS * 1000 ||
		       coordinator->story.history.entries.n;
	return silent + 1 == coordinator->connected && coordinator->story.history.entries.n;
}

/*
 * Nodes that were cut off together were probed at different times. So it speaks when some node has
 * missed enough probes, and then names all that have missed at least one.
 */
struct findings unreachable_look(struct coordinator *coordinator)
{
	VEC(struct peer *) silent = { 0 };
	struct findings findings = { 0 };
	int64_t silent_ms = 0;

	coordinator->look_due = clock_ms() + LOOK_EVERY_MS;
	EACH(peer, coordinator->peers) {
		struct tcp_info info = { 0 };

		if (peer->connection && peer->interface)
			getsockopt(peer->connection->link.fd, IPPROTO_TCP, TCP_INFO, &info,
				   &(socklen_t){ sizeof(info) });
		if (info.tcpi_probes > 1)
			PUSH(silent, peer);
		if (info.tcpi_probes >= PROBES_TO_TELL && !peer->unreachable)
			silent_ms = info.tcpi_last_ack_recv;
	}
	if (!silent_ms || is_own_fault(coordinator, silent.n, clock_ms() - silent_ms))
		return findings;
	EACH(peer, silent) {
		if (!(*peer)->unreachable)
			FIND(&findings, FINDING_NODE_UNREACHABLE, (*peer)->name,
			     fmt("%s has not answered srun since about %s", (*peer)->interface,
				 timestamp_text(time(NULL) - silent_ms / 1000)),
			     "its link or the node itself is down, and NCCL may hang or fail",
			     .devices = text_split((*peer)->interface, ""));
		(*peer)->unreachable = true;
	}
	return findings;
}
