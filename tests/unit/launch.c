// SPDX-License-Identifier: GPL-2.0-or-later
/* The coordinator's rounds. Its peers have no connections here, so nothing is sent. */
#include "coordinator/coordinator.h"
#include "tests/unit/test.h"
#include "util/clock.h"

static struct coordinator *two_nodes(void)
{
	struct coordinator *coordinator = NEW(struct coordinator);

	ck_assert(roster_open(&coordinator->roster, "n[1-2]"));
	EACH(name, coordinator->roster.names)
		PUSH(coordinator->peers, (struct peer){ *name, .greeted = true });
	coordinator->modes[NODE_ON] = 2;
	coordinator->launch.deadline = coordinator->launch.stop_at = NEVER;
	launch_open(coordinator);
	return coordinator;
}

static bool says(struct coordinator *coordinator, size_t node, struct packet packet)
{
	bool in_turn = launch_take(coordinator, &coordinator->peers.at[node], &packet);

	launch_advance(coordinator);
	return in_turn;
}

static struct packet offer_of(int number)
{
	struct packet packet = { PACKET_OFFER, .options = { "7", "0", .profiles = "auto" },
				 .offer = { fmt("n%d", number), .gpu_driver = "" } };

	PUSH(packet.offer.interfaces,
	     (struct offered_interface){ "eth0", test_address(fmt("10.0.0.%d/24", number)),
					 .carrier = true, .hardware = true });
	return packet;
}

static struct packet connected(int round)
{
	struct packet packet = { PACKET_ANSWER, .round = round };

	PUSH(packet.answer.trials,
	     (struct trial_result){ 0, { ATTEMPT_OK, ATTEMPT_OK }, .full_size = true });
	return packet;
}

TEST(a_late_answer_is_passed_over_and_one_out_of_turn_is_refused)
{
	struct coordinator *coordinator = two_nodes();

	ck_assert(says(coordinator, 0, offer_of(1)) && says(coordinator, 1, offer_of(2)));
	ck_assert_int_eq(coordinator->phase, PHASE_ANSWERS);
	ck_assert(says(coordinator, 0, connected(0)) && says(coordinator, 1, connected(0)));
	ck_assert(!says(coordinator, 0, connected(2)) && !says(coordinator, 0, offer_of(1)));
	ck_assert_uint_eq(coordinator->roster.awaited, 2);

	ck_assert(says(coordinator, 0, connected(1)) && says(coordinator, 1, connected(1)));
	ck_assert_int_eq(coordinator->phase, PHASE_REVIEWS);
	ck_assert(says(coordinator, 0, connected(1)) && says(coordinator, 1, connected(1)));
	ck_assert(!says(coordinator, 0, (struct packet){ PACKET_REVIEW, .round = 1 }));
	ck_assert_uint_eq(coordinator->roster.awaited, 2);
}

TEST_LOOP(a_code_is_fatal_if_any_node_says_so_and_quiet_only_if_all_do, 2)
{
	struct coordinator *coordinator = two_nodes();
	const struct step_options *merged = &coordinator->launch.options;
	struct packet offers[] = { offer_of(1), offer_of(2) };

	offers[0].options.quiet.has[FINDING_ARP_FLUX] = true;
	offers[0].options.quiet.has[FINDING_RAIL_IDLE] = true;
	offers[1].options = (struct step_options){ "8",
						   "0",
						   .profiles = "ib",
						   .explain = true,
						   .fail.has[FINDING_RAIL_DROPPED] = true,
						   .quiet.has[FINDING_ARP_FLUX] = true };
	ck_assert(says(coordinator, _i, offers[_i]) && says(coordinator, !_i, offers[!_i]));
	ck_assert_str_eq(merged->job, "7");
	ck_assert(merged->explain && merged->fail.has[FINDING_RAIL_DROPPED]);
	ck_assert_str_eq(strings_join(finding_set_names(&merged->quiet), ","), "arp-flux");
}
