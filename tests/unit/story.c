// SPDX-License-Identifier: GPL-2.0-or-later
#include "watch/story.h"

#include "tests/unit/test.h"
#include "util/clock.h"

#include <signal.h>

static const struct step_options options = { "7", "0", .profiles = "auto" };

static struct story story_of(bool gathers)
{
	struct story story = story_open(gathers);

	story.options = &options;
	return story;
}

/* Without those that are only for the record. */
static struct events told(struct events events)
{
	KEEP(event, events, event->kind < EVENT_STATE);
	return events;
}

static struct observation fault_of(enum fault_kind kind, bool last)
{
	struct observation seen = { .last = last };

	PUSH(seen.faults, (struct fault){ "mlx5_1", kind, COUNTER_SYMBOL_ERRORS, 500, .time = 1 });
	return seen;
}

TEST(a_lost_link_waits_for_the_other_nodes_and_is_told_once)
{
	struct story story = story_of(true);
	struct observation down = fault_of(LINK_FAULT_DOWN, false);

	story_add(&story, "n1", &down, 0);
	ck_assert_uint_eq(told(story_take(&story, WATCH_EVERY_MS)).n, 0);
	story_add(&story, "n2", &down, WATCH_EVERY_MS);

	struct events events = told(story_take(&story, WATCH_GATHER_MS));
	ck_assert(events.n == 1 && events.at->kind == EVENT_FAULT && events.at->news.n == 2);
	ck_assert(story_due(&story) == NEVER);
	ck_assert_uint_eq(story_finish(&story, (struct findings){ 0 }, 0).n, 0);
}

TEST_LOOP(errors_always_reach_the_logs_but_the_user_only_after_a_failure, 2)
{
	struct story story = story_of(false);
	struct observation errors = fault_of(LINK_FAULT_ERRORS, true);

	errors.failed = _i;
	story_add(&story, "n1", &errors, 0);

	struct events events = story_finish(&story, (struct findings){ 0 }, 0);
	ck_assert(events.n == 1 && events.at->findings.n == 1);
	ck_assert_uint_eq(events.at->news.n, _i);
}

TEST(a_notice_that_comes_late_does_not_repeat_its_code)
{
	struct story story = story_of(false);
	struct observation seen = { 0 };

	FIND(&seen.notices, FINDING_DEVICES_HIDDEN, "n1", "tasks cannot open them");
	story_add(&story, "n1", &seen, 0);
	ck_assert_uint_eq(told(story_take(&story, 0)).n, 1);
	story_add(&story, "n2", &seen, 1);
	ck_assert_uint_eq(told(story_take(&story, 1)).n, 0);
}

/* One rank, on a node whose clock is so far ahead. */
static void add_rank(struct story *story, int number, int status, int64_t ended, int64_t skew)
{
	struct observation seen = { .time = ended + skew, .failed = status > 0 };

	PUSH(seen.ranks, (struct rank){ PROCESS_RANK, 1, number, 2, status,
					.ended = status == STATUS_RUNNING ? 0 : seen.time });
	story_add(story, number ? "n2" : "n1", &seen, ended);
}

TEST(ends_are_put_in_order_whatever_the_nodes_clocks_say)
{
	struct story story = story_of(true);

	add_rank(&story, 1, 7, 1000, 3600000);
	add_rank(&story, 0, SIGNALLED(SIGABRT), 9000, 0);

	struct events events = story_finish(&story, (struct findings){ 0 }, 9000);
	ck_assert(events.n == 2 && LAST(events)->kind == EVENT_END &&
		  LAST(events)->findings.n == 1);
	assert_contains(events.at->news.at->fact, "rank 1 exited with 7");
}

TEST(a_rank_whose_node_said_no_last_word_has_not_outlived_the_others)
{
	struct story story = story_of(true);

	add_rank(&story, 1, STATUS_RUNNING, 1000, 0);
	add_rank(&story, 0, SIGNALLED(SIGABRT), 9000, 0);
	ck_assert_uint_eq(told(story_finish(&story, (struct findings){ 0 }, 60000)).n, 0);
}

TEST_LOOP(a_script_names_its_rank_once_unless_its_step_has_named_one, 2)
{
	struct story story = story_of(false);
	struct rank_group others = { { PROCESS_RANK, 2, 1, 2, SIGNALLED(SIGABRT),
				       .ended = story.epoch + 9000 },
				     story.epoch + 9000,
				     1,
				     true,
				     "1",
				     "n2" };

	story.is_script = true;
	add_rank(&story, 0, STATUS_RUNNING, 500, 0);
	ck_assert_uint_eq(story_between_steps(&story, 500).n, 0);
	add_rank(&story, 0, SIGNALLED(SIGKILL), 1000, 0);
	story_add_passed(&story, (struct passed_ranks){ { { &others, 1 } }, _i });
	ck_assert_uint_eq(story_between_steps(&story, 9100).n, !_i);
	ck_assert_uint_eq(told(story_finish(&story, (struct findings){ 0 }, 9200)).n, 0);
}
