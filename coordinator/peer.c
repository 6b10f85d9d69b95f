// SPDX-License-Identifier: GPL-2.0-or-later
/* One node of the step, as the coordinator knows it. */
#include "coordinator/coordinator.h"

bool peer_takes_part(const struct peer *peer)
{
	return peer->mode <= NODE_OBSERVE && !peer->other_version;
}

bool peer_awaits_verdict(const struct coordinator *coordinator, const struct peer *peer)
{
	return coordinator->phase != PHASE_OVER && peer->connection && peer_takes_part(peer);
}

void peer_send(struct coordinator *coordinator, struct peer *peer, struct packet packet)
{
	packet.round = coordinator->roster.round;
	if (peer->connection)
		server_send(&coordinator->server, peer->connection, packet_encode(packet));
}
