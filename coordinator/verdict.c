// SPDX-License-Identifier: GPL-2.0-or-later
/* The end of the launch, either way: tells the user, then the nodes, then syslog. */
#include "coordinator/coordinator.h"
#include "decide/compare.h"

bool peer_takes_part(const struct peer *peer)
{
	return peer->mode <= NODE_OBSERVE && !peer->other_version;
}

bool peer_awaits_verdict(const struct coordinator *coordinator, const struct peer *peer)
{
	return coordinator->phase != PHASE_OVER && peer->connection && peer_takes_part(peer);
}

/* Those that have come. */
static struct reviews reviews_of(const struct launch *launch)
{
	struct reviews reviews = launch->reviews;

	for (size_t node = 0; launch->decision.votes && node < reviews.n; node++)
		reviews.at[node].votes = launch->decision.votes[node];
	KEEP(review, reviews, review->node);
	return reviews;
}

/* The job's agreement, if any, goes to the one node that reports it. */
static void answer_nodes(struct coordinator *coordinator, enum packet_type type,
			 struct reviews reviews, const char *shared)
{
	const char *reporter = share_reporter(reviews);
	struct packet packet = { type, .failed = coordinator->refused };

	EACH(peer, coordinator->peers) {
		packet.shared = text_equal(peer->name, reporter) ? shared : NULL;
		if (peer_awaits_verdict(coordinator, peer))
			peer_send(coordinator, peer, packet);
	}
	coordinator->phase = PHASE_OVER;
}

static void conclude(struct coordinator *coordinator, bool agreed, struct findings findings,
		     struct reviews reviews)
{
	const struct launch *launch = &coordinator->launch;
	struct step_options options = launch->options;

	options.observing = !coordinator->modes[NODE_ON];
	/* A site needs no policy file, but configless Slurm does not hand out one that it has. */
	if (coordinator->srun.has_policy_file || options.has_policy_file)
		EACH(node, launch->without_policy_file)
			FIND(&findings, FINDING_POLICY_MISSING, *node, "the policy file is absent",
			     "the site's settings do not apply there");
	move_recall(coordinator, &options, &findings);

	struct findings judged = findings_judged(findings, &options.fail, &options.quiet);
	bool tells_all = options.explain || options.for_check || options.observing;
	struct event event = {
		EVENT_LAUNCH,
		&options,
		findings,
		tells_all ? judged :
			    share_untold(reviews, judged, agreed ? coordinator->srun.script : NULL),
		coordinator->roster.nodelist,
		.refused = findings_fatal(judged),
		.reviews = reviews,
		.roles = launch->decision.roles,
		.milliseconds = clock_ms() - launch->started,
	};
	for (size_t node = 0; agreed && !event.choice && node < launch->offers.n; node++)
		if (launch->decision.votes[node])
			event.choice = &launch->decision.choices[node];

	struct strings suspects = move_suspects(coordinator, &event);

	tell_user(user_lines(&event));
	if (suspects.n) {
		tell_logs(&event);
		event.refused |= move_at_launch(coordinator, &event, suspects);
	}
	coordinator->refused = event.refused;
	answer_nodes(
		coordinator, agreed && !event.refused ? PACKET_GO : PACKET_STOP, reviews,
		share_agreement_text(reviews, agreed ? launch->decision.choices : NULL, judged));
	if (!suspects.n)
		tell_logs(&event);
}

/* Why there is no agreement, if the nodes' hardware is not the reason. */
static struct findings troubles_of(const struct coordinator *coordinator)
{
	static const char *const facts[] = {
		[NODE_OBSERVE] = "snccl only observes there",
		[NODE_OFF] = "snccl is off there",
		[NODE_APART] = "its profile is \"none\"",
		[NODE_LEFT_ALONE] = "the step has no GPU there",
	};
	enum node_mode expected = coordinator->modes[NODE_ON] ? NODE_ON : NODE_OBSERVE;
	struct findings troubles = coordinator->launch.troubles;

	/* An observer's tasks do not wait, so they may simply have finished. */
	EACH(node, coordinator->launch.cancelled)
		if (expected == NODE_ON)
			FIND(&troubles, FINDING_AGENT_LOST, *node,
			     "its tasks were ended before they could start");
	if (expected == NODE_OBSERVE && coordinator->launch.cancelled.n)
		FIND(&troubles, FINDING_NODE_SILENT, NULL,
		     "the step ended before the agreement did");
	EACH(peer, coordinator->peers)
		if (peer->greeted && peer->mode != expected)
			FIND(&troubles, FINDING_NODE_OFF, peer->name, facts[peer->mode]);
	return troubles;
}

void verdict_stop(struct coordinator *coordinator, struct findings findings)
{
	/* No node wanted an agreement, or the step was cancelled while they waited for it. */
	if (!coordinator->modes[NODE_OBSERVE] &&
	    coordinator->launch.cancelled.n == coordinator->modes[NODE_ON]) {
		answer_nodes(coordinator, PACKET_STOP, (struct reviews){ 0 }, NULL);
		return;
	}

	struct reviews reviews = reviews_of(&coordinator->launch);
	struct findings troubles = troubles_of(coordinator);
	EACH(trouble, troubles)
		FIND(&findings, trouble->code, trouble->node, trouble->fact,
		     coordinator->srun.strict ? STRICT_FAILS : POLICY_ONLY, trouble->remedy,
		     error_if(coordinator->srun.strict));
	EACH(review, reviews)
		findings_append(&findings, review->findings);
	/* Some reviews may be of choices that will now not be used. */
	if (coordinator->phase == PHASE_REVIEWS)
		reviews.n = 0;
	conclude(coordinator, false, findings, reviews);
}

void verdict_go(struct coordinator *coordinator)
{
	struct reviews reviews = reviews_of(&coordinator->launch);
	struct findings findings = coordinator->launch.decision.findings;

	findings_append(&findings, share_findings(reviews, coordinator->launch.decision.roles));
	reviews_compare(reviews, &findings);
	findings_append(&findings, siblings_meet(&coordinator->launch.options,
						 coordinator->roster.names, reviews, PORTS_OWN));
	conclude(coordinator, true, findings, reviews);
}
