// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/tell.h"

#include <string.h>

#include "tests/unit/test.h"

static const struct step_options options = {
	.job = "7", .step = "0", .profiles = "roce,torch", .explain = true
};

static const char *told(const struct step_options *asked, struct findings findings)
{
	struct review review = { .node = "n1" };

	PUSH(review.variables,
	     (struct reviewed_variable){ "NCCL_IB_TC", "104", "site.conf:3", .overrode = "" });
	return strings_join(user_lines(&(struct event){ EVENT_LAUNCH, asked, .news = findings,
							.reviews = { { &review, 1 } } }),
			    "\n");
}

TEST(a_healthy_step_says_nothing_unless_asked_to_explain)
{
	struct step_options quiet = { "7", "0", .profiles = "auto" };
	const char *text = told(&options, (struct findings){ 0 });

	ck_assert_str_eq(told(&quiet, (struct findings){ 0 }), "");
	assert_contains(text, "step 7.0 on n1, with profile roce,torch");
	assert_contains(text, "site.conf:3");
}

TEST(a_refused_step_has_no_variables_to_explain)
{
	struct findings findings = { 0 };

	FIND(&findings, FINDING_FABRIC_MISSING, "n1", "it has no port", .severity = SEVERITY_ERROR);
	assert_contains(told(&options, findings), "snccl: error: n1: it has no port");
	ck_assert_ptr_null(strstr(told(&options, findings), "NCCL_IB_TC"));
}
