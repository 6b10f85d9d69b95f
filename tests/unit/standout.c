// SPDX-License-Identifier: GPL-2.0-or-later
/* From the tallies of a step's ports to what its end says. */
#include <string.h>

#include "tests/unit/test.h"
#include "watch/story.h"

#define RAILS 8
#define GB ((uint64_t)1000000000)

static const struct step_options options = { "7", "0", .profiles = "auto" };
static VEC(struct observation) nodes;

static void make_nodes(int count, int rails)
{
	for (int i = 0; i < count; i++) {
		PUSH(nodes, (struct observation){ .last = true });
		for (int rail = 0; rail < rails; rail++)
			PUSH(LAST(nodes)->tallies,
			     (struct port_tally){ fmt("mlx5_%d", rail), .counts = { 100 * GB } });
	}
}

static uint64_t *port(size_t node, int rail)
{
	return nodes.at[node - 1].tallies.at[rail].counts;
}

static void set_rail(int rail, enum port_count tally, uint64_t count)
{
	for (size_t node = 1; node <= nodes.n; node++)
		port(node, rail)[tally] = count;
}

static struct events ending(bool failed)
{
	struct story story = story_open(true);

	story.options = &options;
	nodes.at->failed = failed;
	EACH(seen, nodes)
		story_add(&story, fmt("n%td", seen - nodes.at + 1), seen, 0);
	return story_finish(&story, (struct findings){ 0 }, 0);
}

/* What the logs get, or else the user. */
static const char *said(bool failed, bool to_user)
{
	struct events events = ending(failed);
	struct strings lines = { 0 };

	EACH(event, events) {
		struct messages messages = findings_fold(to_user ? event->news : event->findings);

		EACH(message, messages)
			if (event->kind == EVENT_FAULT)
				PUSH(lines, message->text);
	}
	return strings_join(lines, "\n");
}

static const char *named(bool failed)
{
	struct events events = ending(failed);
	struct strings each = { 0 };

	EACH(event, events)
		EACH(finding, event->findings)
			if (event->kind == EVENT_FAULT)
				PUSH(each, fmt("%s %s %s", finding->node,
					       strings_join(finding->devices, ","),
					       finding_kinds[finding->code].name));
	return strings_join(each, "; ");
}

TEST(a_port_that_loses_packets_is_logged_and_told_only_on_request_or_after_a_failure)
{
	make_nodes(4, RAILS);
	port(3, 3)[TALLY_LOSSES] = 60000;
	ck_assert_str_eq(
		said(false, false),
		"snccl: warning: n3: mlx5_3 counted 60000 lost packets, against 0 on a usual "
		"port; this may have slowed the step; --exclude=n3 avoids this [link-errors]");
	ck_assert_str_eq(said(false, true), "");
	assert_contains(said(true, true), "why the step did not finish; --exclude=n3");
	PUSH(nodes.at->reports, (struct traffic_report){ "n1", .step = "7.0" });
	assert_contains(said(false, true), "n3: mlx5_3");
}

TEST(one_of_two_ports_can_stand_out_and_a_single_one_cannot)
{
	make_nodes(2, 1);
	port(2, 0)[TALLY_LOSSES] = 5000;
	ck_assert_str_eq(named(false), "n2 mlx5_0 link-errors");
	port(1, 0)[TALLY_LOSSES] = UNKNOWN_COUNT;
	ck_assert_str_eq(named(false), "");
}

TEST_LOOP(a_fabric_that_is_lossy_all_over_is_no_nodes_fault, TALLY_COUNT - TALLY_LOSSES)
{
	make_nodes(16, RAILS);
	for (size_t node = 1; node <= nodes.n; node++)
		for (int rail = 0; rail < RAILS; rail++)
			port(node, rail)[TALLY_LOSSES + _i] = 5000 + (node * 7 + rail) % 11 * 3000;
	ck_assert_str_eq(named(false), "");
}

TEST(a_rail_that_is_lossy_on_most_nodes_points_to_its_switch_unless_one_port_is_the_source)
{
	make_nodes(3, RAILS);
	set_rail(2, TALLY_LOSSES, 900);
	ck_assert_str_eq(named(true), "n1 mlx5_2 switch-suspected; n2 mlx5_2 switch-suspected; "
				      "n3 mlx5_2 switch-suspected");
	port(2, 2)[TALLY_LOSSES] = 50000;
	ck_assert_str_eq(named(true), "n2 mlx5_2 link-errors");
}

TEST(a_few_bad_cables_among_many_are_their_nodes)
{
	make_nodes(64, RAILS);
	port(5, 1)[TALLY_LOSSES] = 60000;
	port(6, 1)[TALLY_LOSSES] = 400;
	port(9, 1)[TALLY_LOSSES] = 2000;
	assert_contains(said(false, false), "--exclude=n[5-6,9] ");
}

TEST(a_few_losses_in_much_traffic_are_healthy)
{
	make_nodes(4, RAILS);
	port(1, 0)[TALLY_LOSSES] = 99;
	port(2, 0)[TALLY_RETRANSMISSIONS] = 999;
	ck_assert_str_eq(named(false), "");
	for (int rail = 0; rail < RAILS; rail++)
		set_rail(rail, TALLY_SENT, 10000000 * GB);
	port(1, 0)[TALLY_LOSSES] = 9000;
	port(2, 0)[TALLY_RETRANSMISSIONS] = 900000;
	ck_assert_str_eq(named(false), "");
}

TEST(idle_ports_are_no_measure_for_a_busy_one)
{
	make_nodes(2, RAILS);
	for (int rail = 1; rail < RAILS; rail++)
		set_rail(rail, TALLY_SENT, 0);
	set_rail(0, TALLY_RETRANSMISSIONS, 80000);
	ck_assert_str_eq(named(false), "");
}

TEST(the_port_that_retransmits_most_is_named_and_not_excluded)
{
	make_nodes(8, RAILS);
	port(3, 4)[TALLY_RETRANSMISSIONS] = port(5, 4)[TALLY_RETRANSMISSIONS] = 510000;
	port(4, 4)[TALLY_RETRANSMISSIONS] = 1000000;
	ck_assert_str_eq(named(true), "n4 mlx5_4 link-retransmits");
	ck_assert_ptr_null(strstr(said(true, true), "--exclude"));
}

TEST(the_victims_of_a_lossy_or_lost_link_are_not_named)
{
	make_nodes(4, RAILS);
	port(1, 2)[TALLY_RETRANSMISSIONS] = 90000;
	port(2, 2)[TALLY_LOSSES] = 3000;
	ck_assert_str_eq(named(true), "n2 mlx5_2 link-errors");
	PUSH(nodes.at[1].faults, (struct fault){ "mlx5_2", LINK_FAULT_FLAP, .count = 1 });
	ck_assert_str_eq(named(true), "n2 mlx5_2 link-flapped");
}

TEST(timeouts_in_a_failed_step_may_come_from_a_dead_program)
{
	make_nodes(2, RAILS);
	port(1, 3)[TALLY_TIMEOUTS] = 50000;
	ck_assert_str_eq(named(true), "");
	ck_assert_str_eq(named(false), "n1 mlx5_3 link-retransmits");
}

TEST(the_end_of_a_step_has_the_tallies_of_all_its_nodes)
{
	make_nodes(2, RAILS);

	struct events events = ending(false);
	ck_assert(events.n == 1 && events.at->kind == EVENT_END && !events.at->news.n);
	ck_assert_uint_eq(events.at->tallies.n, nodes.n * RAILS);
	ck_assert_str_eq(LAST(events.at->tallies)->node, "n2");
}
