// SPDX-License-Identifier: GPL-2.0-or-later
#include "proto/siblings.h"

#include <unistd.h>

#include "tests/unit/test.h"

static struct findings meet(const char *step, enum step_ports chosen_by, int ports)
{
	struct step_options options = { fmt("%d", getpid()), step, "auto",
					.leaves_nodes_out = true };
	struct review review = { fmt("n%s", step), .votes = true, .rails = ports };

	return siblings_meet(&options, text_split(review.node, " "),
			     (struct reviews){ { &review, 1 } }, chosen_by);
}

TEST(the_first_step_that_differs_from_a_running_one_says_so)
{
	ck_assert_uint_eq(meet("1", PORTS_OWN, 8).n, 0);
	ck_assert_uint_eq(meet("2", PORTS_OF_JOB, 8).n, 0);
	ck_assert_str_eq(meet("3", PORTS_OF_JOB, 7).at->fact,
			 "step 3 on n3 has 7 ports, and step 1 on n1 has 8");
	ck_assert_uint_eq(meet("4", PORTS_OF_JOB, 7).n, 0);
}

TEST(steps_that_snccl_left_alike_are_not_compared)
{
	ck_assert_uint_eq(meet("1", PORTS_OF_NCCL, 9).n, 0);
	ck_assert_uint_eq(meet("2", PORTS_OF_NCCL, 8).n, 0);
	assert_contains(meet("3", PORTS_OWN, 7).at->remedy, "snccl env");
}

TEST(a_mistake_that_a_step_beside_this_one_has_told_is_left_out)
{
	const char *job = fmt("%d", getpid());
	struct findings findings = { 0 };

	FIND(&findings, FINDING_VALUE_HARMFUL, "n1", "it is harmful");
	FIND(&findings, FINDING_VALUE_HARMFUL, "n2", "it is harmful");
	FIND(&findings, FINDING_AGREEMENT_MISSING, "n1", "mlx5_0 is down");
	ck_assert_uint_eq(siblings_untold(job, findings).n, 3);
	findings.at[0].node = findings.at[2].node = "n3";
	ck_assert_uint_eq(siblings_untold(job, findings).n, 1);
}
