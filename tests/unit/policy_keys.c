// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/policy_help.h"

#define SITE(lines) RESOLVE("[site]\n" lines "\n", .node = "n1")

TEST(job_agreement_on_is_the_default_as_it_was)
{
	ck_assert_int_eq(SITE("").job_agreement, AGREE_AT_NEED);
	ck_assert_int_eq(SITE("job-agreement = on").job_agreement, AGREE_AT_NEED);
	ck_assert_int_eq(SITE("job-agreement = Always").job_agreement, AGREE_ALWAYS);
}

TEST(record_is_a_switch_or_a_folder_and_in_capitals_a_variable)
{
	ck_assert_str_eq(SITE("").record, "on");
	ck_assert_str_eq(SITE("record = OFF").record, "off");
	ck_assert_str_eq(SITE("record = /scratch/Jobs").record, "/scratch/Jobs");
	assert_contains(errors_of(site_of("[site]\nrecord = scratch\n")), "starts with /");
	ck_assert_str_eq(value_in(SITE("RECORD = off"), "RECORD"), "off");
}

TEST(a_fault_requeues_only_if_the_policy_says_so)
{
	ck_assert(!SITE("").requeues && SITE("on-fault = requeue").requeues);
	assert_contains(errors_of(site_of("[site]\non-fault = requeu\n")), "did you mean requeue");
}
