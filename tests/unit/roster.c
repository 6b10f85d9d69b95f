// SPDX-License-Identifier: GPL-2.0-or-later
#include "proto/roster.h"

#include "tests/unit/test.h"

TEST(nodes_are_numbered_in_the_lists_order_and_each_once)
{
	struct roster roster;

	ck_assert(roster_open(&roster, "n3,n[1-3]"));
	ck_assert_str_eq(strings_join(roster.names, " "), "n3 n1 n2");
	ck_assert_uint_eq(roster.awaited, 3);
	ck_assert_uint_eq(roster_find(&roster, "n1"), 1);
	ck_assert_uint_eq(roster_find(&roster, "n4"), 3);
	ck_assert_uint_eq(roster_find(&roster, "n5"), 3);
	ck_assert(!roster_answer(&roster, 3, 0));
	ck_assert(!roster_open(&roster, "n[1-"));
	ck_assert_uint_eq(roster.names.n, 0);
}

TEST(a_late_answer_does_not_settle_the_next_round)
{
	struct roster roster;

	ck_assert(roster_open(&roster, "n[1-2]"));
	ck_assert_int_eq(roster_next_round(&roster), 1);
	ck_assert(!roster_answer(&roster, 0, 0) && !roster_answer(&roster, 0, 2));
	ck_assert_uint_eq(roster.awaited, 2);
	ck_assert(roster_answer(&roster, 0, 1) && roster_answer(&roster, 0, 1));
	ck_assert_uint_eq(roster.awaited, 1);
}

TEST(a_dropped_node_is_neither_awaited_nor_heard_again)
{
	struct roster roster;

	ck_assert(roster_open(&roster, "n[1-2]"));
	roster_drop(&roster, 1);
	roster_drop(&roster, 1);
	ck_assert_uint_eq(roster.awaited, 1);
	ck_assert(!roster_answer(&roster, 1, roster_next_round(&roster)));
	ck_assert_uint_eq(roster.awaited, 1);
}
