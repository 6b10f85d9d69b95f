// SPDX-License-Identifier: GPL-2.0-or-later
/* The end of the agreement, either way: tells the user, then the nodes, then syslog. */
#include "coordinator/coordinator.h"
#include "coordinator/share.h"
#include "decide/compare.h"
#include "log/step_log.h"
#include "util/clock.h"

static bool is_observing(const struct coordinator *coordinator)
{
	return !coordinator->stances[STANCE_ON];
}

static void tell_user(const struct coordinator *coordinator, struct strings lines)
{
	if (!is_observing(coordinator))
		step_log_tell(lines);
}

void coordinator_tell_notices(struct coordinator *coordinator)
{
	struct findings notices = coordinator->notices;

	KEEP(notice, notices, !coordinator->told.has[notice->code]);
	EACH(notice, notices)
		coordinator->told.has[notice->code] = true;
	tell_user(coordinator,
		  step_log_for_user(&coordinator->terms, notices, (struct reviews){ 0 }));
	coordinator->notices.n = 0;
	coordinator->tell_at = NEVER;
}

static struct reviews reviews_of(const struct coordinator *coordinator)
{
	struct reviews reviews = { 0 };

	EACH(seat, coordinator->seats)
		if (seat->reviewed) {
			PUSH(reviews, seat->review);
			LAST(reviews)->votes =
				coordinator->decision.votes &&
				coordinator->decision.votes[seat - coordinator->seats.at];
		}
	return reviews;
}

/* Judges the findings and tells the user. Returns what is left to be written to syslog. */
static struct step_log_entry announce(struct coordinator *coordinator, struct findings findings,
				      struct reviews reviews)
{
	struct step_log_entry entry = { &coordinator->terms, coordinator->nodelist,
					is_observing(coordinator),
					.codes = findings_codes(findings),
					.milliseconds = clock_ms() - coordinator->started };

	findings = findings_judged(findings, &coordinator->terms.fail, &coordinator->terms.quiet);
	tell_user(coordinator, step_log_for_user(&coordinator->terms, findings, reviews));
	entry.refused = coordinator->refused = findings_fatal(findings);
	return entry;
}

void coordinator_turn_away(struct coordinator *coordinator, struct seat *seat)
{
	coordinator_send(coordinator, seat,
			 (struct packet){ .type = PACKET_STOP, .fatal = coordinator->refused });
	coordinator_dismiss(coordinator, seat);
}

static void turn_all_away(struct coordinator *coordinator)
{
	coordinator->phase = PHASE_STOPPED;
	EACH(seat, coordinator->seats)
		coordinator_turn_away(coordinator, seat);
}

static void report_stances(struct coordinator *coordinator)
{
	static const char *const facts[] = {
		[STANCE_OBSERVE] = "snccl only observes there",
		[STANCE_OFF] = "snccl is off there",
		[STANCE_APART] = "its profile is \"none\"",
		[STANCE_LEFT_ALONE] = "the step has no GPU there",
	};
	enum stance expected = coordinator->stances[STANCE_ON] ? STANCE_ON : STANCE_OBSERVE;

	EACH(seat, coordinator->seats)
		if (seat->greeted && seat->stance != expected)
			coordinator_trouble(coordinator, FINDING_NODE_OFF, seat->name,
					    facts[seat->stance]);
}

void coordinator_stop(struct coordinator *coordinator, struct findings findings)
{
	struct reviews reviews = reviews_of(coordinator);

	if (!coordinator->stances[STANCE_ON] && !coordinator->stances[STANCE_OBSERVE]) {
		turn_all_away(coordinator);
		return;
	}
	report_stances(coordinator);
	EACH(trouble, coordinator->troubles) {
		trouble->effect = coordinator->strict ? STRICT_FAILS : POLICY_ONLY;
		trouble->severity = error_if(coordinator->strict);
	}
	findings_append(&findings, coordinator->troubles);
	EACH(review, reviews)
		findings_append(&findings, review->findings);
	/* Some reviews may be of choices that will now not be used. */
	if (coordinator->phase == PHASE_REVIEWS)
		reviews.n = 0;

	struct step_log_entry entry = announce(coordinator, findings, reviews);
	turn_all_away(coordinator);
	step_log_write(&entry);
}

static struct share *shares_of(const struct coordinator *coordinator)
{
	struct share *shares = NEW_N(struct share, coordinator->seats.n);

	for (size_t i = 0; i < coordinator->seats.n; i++) {
		const struct seat *seat = &coordinator->seats.at[i];

		shares[i] = (struct share){ seat->name,
					    fmt("%s.%s", seat->terms.job, seat->terms.restart),
					    coordinator->decision.choices[i] };
	}
	return shares;
}

void coordinator_go(struct coordinator *coordinator)
{
	struct reviews reviews = reviews_of(coordinator);
	struct findings findings = coordinator->decision.findings;
	const char *shared = coordinator->terms.share ?
				     share_agreement(shares_of(coordinator), coordinator->seats.n,
						     reviews, &findings) :
				     NULL;

	reviews_compare(reviews, &findings);

	struct step_log_entry entry = announce(coordinator, findings, reviews);
	if (entry.refused) {
		turn_all_away(coordinator);
	} else {
		coordinator->phase = PHASE_GONE;
		EACH(seat, coordinator->seats)
			coordinator_send(coordinator, seat,
					 (struct packet){ .type = PACKET_GO,
							  .shared = seat == coordinator->seats.at ?
									    shared :
									    NULL });
	}
	for (size_t i = coordinator->seats.n; i--;)
		if (coordinator->decision.votes[i])
			entry.choice = &coordinator->decision.choices[i];
	step_log_write(&entry);
}
