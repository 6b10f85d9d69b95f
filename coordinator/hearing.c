// SPDX-License-Identifier: GPL-2.0-or-later
/* Takes in what the agents say. Whatever is out of turn or out of bounds ends that node's part. */
#include "coordinator/coordinator.h"

void peer_dismiss(struct coordinator *coordinator, struct peer *peer)
{
	if (peer_awaits_verdict(coordinator, peer))
		launch_lose(coordinator, peer);
	server_drop(&coordinator->server, peer->connection);
	peer->connection = NULL;
	coordinator->connected--;
}

/* NULL unless it is a node of this step that has not greeted before. */
static struct peer *peer_for(struct coordinator *coordinator, const struct hello *hello)
{
	struct roster *roster = &coordinator->roster;

	if (!coordinator->peers.n && roster_open(roster, hello->nodelist) &&
	    strings_have(roster->names, hello->node))
		EACH(name, roster->names)
			PUSH(coordinator->peers, (struct peer){ .name = *name });
	if (!text_equal(hello->nodelist, roster->nodelist))
		return NULL;

	size_t node = roster_find(roster, hello->node);
	return node < coordinator->peers.n && !coordinator->peers.at[node].greeted ?
		       &coordinator->peers.at[node] :
		       NULL;
}

static void greet(struct coordinator *coordinator, struct connection *connection, char *line)
{
	struct hello hello;
	struct arena *outer = mem_use(NULL); /* the roster outlasts the launch */
	struct peer *peer = hello_decode(line, &hello) ? peer_for(coordinator, &hello) : NULL;

	mem_use(outer);
	if (!peer) {
		server_drop(&coordinator->server, connection);
		return;
	}
	*peer = (struct peer){
		peer->name,	    connection,
		.greeted = true,    .other_version = hello.version != PROTOCOL_VERSION,
		.mode = hello.mode, .reports = hello.reports
	};
	connection->peer = peer;
	if (!coordinator->greeted++)
		launch_open(coordinator);
	coordinator->connected++;
	coordinator->modes[hello.mode]++;
	server_send(&coordinator->server, connection, welcome_encode(coordinator->server.token));
	launch_greet(coordinator, peer, &hello);
	if (peer->other_version)
		peer_dismiss(coordinator, peer);
}

static void compare_part(const struct coordinator *coordinator, const struct packet *packet)
{
	struct review review = packet->review;
	struct event event = { EVENT_NOTICE, .options = &packet->options };

	review.votes = true;
	event.findings = siblings_meet(event.options, coordinator->roster.names,
				       (struct reviews){ { &review, 1 } }, packet->chosen_by);
	event.news = findings_judged(event.findings, NULL, &packet->options.quiet);
	tell(&event);
}

/* False if the peer has no more to say. */
static bool take(struct coordinator *coordinator, struct peer *peer, const struct packet *packet)
{
	switch (packet->type) {
	case PACKET_OFFER:
	case PACKET_ANSWER:
	case PACKET_REVIEW:
		running_name(coordinator, peer, packet);
		/* It may have crossed a STOP. */
		return !peer_awaits_verdict(coordinator, peer) ||
		       launch_take(coordinator, peer, packet);
	case PACKET_PART:
		compare_part(coordinator, packet);
		return true;
	case PACKET_SEEN:
		running_take(coordinator, peer, packet);
		return !peer->ended;
	default:
		return false;
	}
}

void peer_heard(void *owner, struct connection *connection, char *line)
{
	struct peer *peer = connection->peer;
	struct packet packet;

	if (!peer && line)
		greet(owner, connection, line);
	if (peer &&
	    !(line && packet_decode(line, peer->name, &packet) && take(owner, peer, &packet)))
		peer_dismiss(owner, peer);
}
