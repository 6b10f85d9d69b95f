// SPDX-License-Identifier: GPL-2.0-or-later
#include "watch/story.h"

#include "tests/unit/test.h"
#include "util/clock.h"

static const struct step_options options = { "7", "0", .profiles = "auto" };

static struct story story_of(bool gathers)
{
	struct story story = story_open(gathers);

	story.options = &options;
	return story;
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
	ck_assert_uint_eq(story_take(&story, WATCH_EVERY_MS).n, 0);
	story_add(&story, "n2", &down, WATCH_EVERY_MS);

	struct events events = story_take(&story, story_due(&story));
	ck_assert(events.n == 1 && events.at->kind == EVENT_FAULT && events.at->news.n == 2);
	ck_assert(story_due(&story) == NEVER);
	ck_assert_uint_eq(story_finish(&story, (struct findings){ 0 }).n, 0);
}

TEST_LOOP(errors_always_reach_the_logs_but_the_user_only_after_a_failure, 2)
{
	struct story story = story_of(false);
	struct observation errors = fault_of(LINK_FAULT_ERRORS, true);

	errors.failed = _i;
	story_add(&story, "n1", &errors, 0);

	struct events events = story_finish(&story, (struct findings){ 0 });
	ck_assert(events.n == 1 && events.at->findings.n == 1);
	ck_assert_uint_eq(events.at->news.n, _i);
}

TEST(a_notice_that_comes_late_does_not_repeat_its_code)
{
	struct story story = story_of(false);
	struct observation seen = { 0 };

	FIND(&seen.notices, FINDING_DEVICES_HIDDEN, "n1", "tasks cannot open them");
	story_add(&story, "n1", &seen, 0);
	ck_assert_uint_eq(story_take(&story, 0).n, 1);
	story_add(&story, "n2", &seen, 1);
	ck_assert_uint_eq(story_take(&story, 1).n, 0);
}
