// SPDX-License-Identifier: GPL-2.0-or-later
/* Leads the agreement from round to round, up to its verdict. */
#include <sys/resource.h>

#include "coordinator/coordinator.h"

#define SPARE_DESCRIPTORS 16

void launch_open(struct coordinator *coordinator)
{
	struct launch *launch = &coordinator->launch;
	size_t nodes = coordinator->peers.n;
	struct rlimit files;

	coordinator->story.gathers = nodes > 1;
	launch->started = clock_ms();
	launch->options = (struct step_options){ .job = "", .step = "", .profiles = "" };
	launch->offers = (struct offers){ { vec_of(nodes, sizeof(struct offer)), nodes } };
	launch->reviews = (struct reviews){ { vec_of(nodes, sizeof(struct review)), nodes } };
	if (getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur < nodes + SPARE_DESCRIPTORS) {
		FIND(&launch->troubles, FINDING_NO_COORDINATOR, NULL,
		     fmt("srun may open only %llu files, too few for %zu nodes",
			 (unsigned long long)files.rlim_cur, nodes),
		     .remedy = "raise the hard limit (ulimit -Hn) where srun runs");
		launch->stop_at = 0;
	}
}

void launch_greet(struct coordinator *coordinator, struct peer *peer, const struct hello *hello)
{
	struct launch *launch = &coordinator->launch;

	if (coordinator->phase == PHASE_OVER) {
		if (peer_takes_part(peer))
			peer_send(coordinator, peer,
				  (struct packet){ PACKET_STOP, .failed = coordinator->refused });
		return;
	}
	coordinator->srun.strict |= hello->strict && hello->mode == NODE_ON;
	launch->deadline = MIN(launch->deadline, clock_ms() + hello->patience_ms);
	if (hello->mode == NODE_LEFT_ALONE)
		launch->stop_at = 0;
	if (peer->other_version)
		FIND(&launch->troubles, FINDING_VERSION_MISMATCH, peer->name,
		     fmt("snccl speaks protocol %d there, and %d under srun", hello->version,
			 PROTOCOL_VERSION));
	if (!peer_takes_part(peer))
		roster_drop(&coordinator->roster, peer - coordinator->peers.at);
}

/* If the step is being cancelled, the other nodes' signals are on their way: hold their tasks. */
void launch_lose(struct coordinator *coordinator, struct peer *peer)
{
	struct launch *launch = &coordinator->launch;

	if (peer->ended)
		PUSH(launch->cancelled, peer->name);
	else
		FIND(&launch->troubles, FINDING_AGENT_LOST, peer->name,
		     "the agent died or broke off");
	launch->stop_at = MIN(launch->stop_at, clock_ms() + CANCEL_GRACE_MS);
	roster_drop(&coordinator->roster, peer - coordinator->peers.at);
}

/* The first node names the step. A code is fatal if any node says so, and quiet if all do. */
static void merge_options(struct step_options *all, const struct step_options *own, size_t node)
{
	struct step_options before = *all;

	if (!*before.job || node == 0)
		*all = *own;
	if (!*before.job)
		return;
	finding_set_add(&before.fail, &own->fail);
	finding_set_keep(&before.quiet, &own->quiet);
	all->fail = before.fail;
	all->quiet = before.quiet;
	all->explain = before.explain || own->explain;
	all->has_policy_file = before.has_policy_file || own->has_policy_file;
	all->abstain = before.abstain || own->abstain;
}

/* False if the packet is out of turn. */
bool launch_take(struct coordinator *coordinator, struct peer *peer, const struct packet *packet)
{
	static const enum packet_type expected[] = { [PHASE_OFFERS] = PACKET_OFFER,
						     [PHASE_ANSWERS] = PACKET_ANSWER,
						     [PHASE_REVIEWS] = PACKET_REVIEW };
	struct launch *launch = &coordinator->launch;
	size_t node = peer - coordinator->peers.at;

	/* An attempt may end while the next question or the choice is on its way. */
	if (packet->type == PACKET_ANSWER && packet->round < coordinator->roster.round)
		return true;
	if (packet->type != expected[coordinator->phase] ||
	    !roster_answer(&coordinator->roster, node, packet->round))
		return false;
	if (packet->type == PACKET_ANSWER)
		agreement_answer(launch->agreement, node, &packet->answer);
	else
		launch->reviews.at[node] = packet->review;
	if (packet->type == PACKET_OFFER) {
		merge_options(&launch->options, &packet->options, node);
		launch->offers.at[node] = packet->offer;
		if (!packet->options.has_policy_file)
			PUSH(launch->without_policy_file, peer->name);
	}
	return true;
}

static void begin_round(struct coordinator *coordinator, enum phase phase)
{
	struct arena scratch = { 0 };
	struct arena *outer = mem_use(&scratch);

	coordinator->phase = phase;
	roster_next_round(&coordinator->roster);
	for (size_t node = 0; node < coordinator->peers.n; node++) {
		struct packet packet = { .type = phase == PHASE_REVIEWS ? PACKET_CHOICE :
									  PACKET_QUESTION };

		if (packet.type == PACKET_CHOICE)
			packet.choice = coordinator->launch.decision.choices[node];
		else
			packet.question = agreement_question(coordinator->launch.agreement, node);
		packet.question.time_left_ms = clock_left(coordinator->launch.deadline);
		peer_send(coordinator, &coordinator->peers.at[node], packet);
		mem_free(&scratch);
	}
	mem_use(outer);
}

static void decide(struct coordinator *coordinator)
{
	struct launch *launch = &coordinator->launch;

	if (!launch->agreement)
		launch->agreement = agreement_open(launch->offers);

	enum agreement_state state = agreement_advance(launch->agreement);
	if (state == AGREEMENT_ASKS)
		begin_round(coordinator, PHASE_ANSWERS);
	if (state != AGREEMENT_DONE)
		return;
	launch->decision = agreement_close(launch->agreement);
	if (findings_fatal(launch->decision.findings))
		verdict_stop(coordinator, launch->decision.findings);
	else
		begin_round(coordinator, PHASE_REVIEWS);
}

static bool can_agree(const struct coordinator *coordinator)
{
	size_t nodes = coordinator->peers.n;

	return !coordinator->launch.troubles.n && !coordinator->launch.options.abstain &&
	       (coordinator->modes[NODE_ON] == nodes || coordinator->modes[NODE_OBSERVE] == nodes);
}

static void stop_at_deadline(struct coordinator *coordinator)
{
	struct findings *troubles = &coordinator->launch.troubles;
	double seconds = (double)(clock_ms() - coordinator->launch.started) / 1000;
	const char *fact = fmt("no answer within %.1f s", seconds);

	for (size_t node = 0; node < coordinator->peers.n; node++)
		if (coordinator->roster.states[node] == ROSTER_AWAITED)
			FIND(troubles, FINDING_NODE_SILENT, coordinator->peers.at[node].name, fact);
	if (!troubles->n)
		FIND(troubles, FINDING_NODE_SILENT, NULL,
		     "the deadline came before the networks were tried");
	verdict_stop(coordinator, (struct findings){ 0 });
}

void launch_advance(struct coordinator *coordinator)
{
	struct launch *launch = &coordinator->launch;
	bool all_heard = coordinator->peers.n && !coordinator->roster.awaited;

	if (launch->stop_at != NEVER) {
		if (!clock_left(MIN(launch->stop_at, launch->deadline)))
			verdict_stop(coordinator, (struct findings){ 0 });
	} else if (all_heard && coordinator->phase == PHASE_REVIEWS) {
		verdict_go(coordinator);
	} else if (all_heard && !can_agree(coordinator)) {
		verdict_stop(coordinator, (struct findings){ 0 });
	} else if (all_heard) {
		decide(coordinator);
	}
	if (coordinator->phase != PHASE_OVER && !clock_left(launch->deadline))
		stop_at_deadline(coordinator);
}
