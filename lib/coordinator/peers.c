// SPDX-License-Identifier: GPL-2.0-or-later
/* Takes in what the agents say. Whatever is out of turn or out of bounds ends that node's part. */
#include <sys/param.h>
#include <sys/resource.h>

#include "coordinator/coordinator.h"
#include "util/clock.h"
#include "util/hostlist.h"

#define SPARE_DESCRIPTORS 16

/* Tasks in containers start at different times, so their trouble is gathered for a while. */
#define GATHER_NOTICES_MS 1000

static bool lay_seats(struct coordinator *coordinator, const struct hello *hello)
{
	struct strings names = { 0 };
	const char *error;

	if (!hostlist_expand(hello->nodelist, &names, &error) || !strings_have(names, hello->node))
		return false;
	coordinator->nodelist = hello->nodelist;
	coordinator->started = clock_ms();
	EACH(name, names)
		if (index_of_text(&coordinator->seat_of_name, *name) == coordinator->seats.n)
			PUSH(coordinator->seats, (struct seat){ .name = *name, .owes = true });
	coordinator->owing = coordinator->offers.n = coordinator->seats.n;
	coordinator->offers.at = vec_of(coordinator->seats.n, sizeof(struct offer));

	struct rlimit files;
	if (getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur < names.n + SPARE_DESCRIPTORS) {
		FIND(&coordinator->troubles, FINDING_NO_COORDINATOR, NULL,
		     fmt("srun may open only %llu files, too few for %zu nodes",
			 (unsigned long long)files.rlim_cur, names.n),
		     .remedy = "raise the hard limit (ulimit -Hn) where srun runs");
		coordinator->stop_at = 0;
	}
	return true;
}

static struct seat *seat_for(struct coordinator *coordinator, const struct hello *hello)
{
	if (coordinator->seats.n ? !text_equal(hello->nodelist, coordinator->nodelist) :
				   !lay_seats(coordinator, hello))
		return NULL;

	size_t number = index_of_text(&coordinator->seat_of_name, hello->node);
	return number < coordinator->seats.n && !coordinator->seats.at[number].greeted ?
		       &coordinator->seats.at[number] :
		       NULL;
}

static void greet(struct coordinator *coordinator, struct guest *guest, char *line)
{
	struct hello hello;
	struct seat *seat = hello_decode(line, &hello) ? seat_for(coordinator, &hello) : NULL;

	if (!seat) {
		door_drop(&coordinator->door, guest);
		return;
	}
	guest->seat = seat;
	seat->guest = guest;
	seat->greeted = true;
	seat->stance = hello.stance;
	coordinator->greeted++;
	coordinator->connected++;
	coordinator->stances[hello.stance]++;
	coordinator->strict |= hello.strict && hello.stance == STANCE_ON;
	coordinator->deadline = MIN(coordinator->deadline, clock_ms() + hello.patience_ms);
	if (hello.stance == STANCE_LEFT_ALONE)
		coordinator->stop_at = 0;

	/* It leaves with the first packet, which saves a write for each node. */
	link_queue(&guest->link, welcome_encode(coordinator->door.token));
	if (hello.version != PROTOCOL_VERSION) {
		coordinator_trouble(coordinator, FINDING_VERSION_MISMATCH, seat->name,
				    fmt("snccl speaks protocol %d there, and %d under srun",
					hello.version, PROTOCOL_VERSION));
		link_flush(&guest->link);
		coordinator_dismiss(coordinator, seat);
	} else if (hello.stance > STANCE_OBSERVE) {
		coordinator_dismiss(coordinator, seat);
	} else if (coordinator->phase == PHASE_STOPPED) {
		coordinator_turn_away(coordinator, seat);
	}
}

static void take_terms(struct terms *all, const struct terms *own, bool first_heard,
		       bool first_node)
{
	if (first_heard || first_node) {
		all->job = own->job;
		all->step = own->step;
		all->profiles = own->profiles;
	}
	finding_set_add(&all->fail, &own->fail);
	if (first_heard)
		all->quiet = own->quiet;
	finding_set_keep(&all->quiet, &own->quiet);
	all->explain |= own->explain;
	all->share |= own->share;
	all->abstain |= own->abstain;
}

static bool take(struct coordinator *coordinator, struct seat *seat, const struct packet *packet)
{
	size_t number = seat - coordinator->seats.at;

	if (packet->type == PACKET_OFFER && coordinator->phase == PHASE_OFFERS && seat->owes) {
		take_terms(&coordinator->terms, &packet->terms, !*coordinator->terms.job,
			   number == 0);
		seat->terms = packet->terms;
		coordinator->offers.at[number] = packet->offer;
	} else if (packet->type == PACKET_ANSWER && coordinator->phase == PHASE_ANSWERS) {
		agreement_answer(coordinator->agreement, number, &packet->answer);
	} else if (packet->type == PACKET_NOTICE && coordinator->phase == PHASE_GONE) {
		findings_append(&coordinator->notices, packet->review.findings);
		coordinator->tell_at = MIN(coordinator->tell_at, clock_ms() + GATHER_NOTICES_MS);
		coordinator_dismiss(coordinator, seat);
	} else if (packet->type != PACKET_REVIEW || coordinator->phase != PHASE_REVIEWS) {
		/* An attempt on a network that has lost may end while the choice is on its way. */
		return packet->type == PACKET_ANSWER && coordinator->phase == PHASE_REVIEWS;
	}
	if (packet->type == PACKET_OFFER || packet->type == PACKET_REVIEW) {
		seat->review = packet->review;
		seat->reviewed = true;
	}
	coordinator_expect(coordinator, seat, false);
	return true;
}

void coordinator_heard(void *owner, struct guest *guest, char *line)
{
	struct coordinator *coordinator = owner;
	struct seat *seat = guest->seat;
	struct packet packet;

	if (!seat)
		greet(coordinator, guest, line);
	else if (!packet_decode(line, seat->name, &packet) || !take(coordinator, seat, &packet))
		coordinator_left(coordinator, guest);
}

/* If the step is being cancelled, the other nodes' signals are on their way: hold their tasks. */
void coordinator_left(void *owner, struct guest *guest)
{
	struct coordinator *coordinator = owner;
	struct seat *seat = guest->seat;

	if (!seat)
		return;
	if (coordinator->phase < PHASE_GONE) {
		coordinator_trouble(coordinator, FINDING_AGENT_LOST, seat->name,
				    "the agent died or broke off");
		coordinator->stop_at = MIN(coordinator->stop_at, clock_ms() + CANCEL_GRACE_MS);
	}
	coordinator_dismiss(coordinator, seat);
}
