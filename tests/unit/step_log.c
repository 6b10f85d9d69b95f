// SPDX-License-Identifier: GPL-2.0-or-later
#include "log/step_log.h"

#include <jansson.h>
#include <string.h>

#include "tests/unit/test.h"

static const struct terms terms = { "7", "0", "0", "roce,torch", .explain = true };

TEST(syslog_gets_the_job_the_outcome_and_the_codes)
{
	struct choice choice = { .transport = TRANSPORT_RDMA };
	struct step_log_entry entry = { &terms, "n[1-2]", .codes.has[FINDING_RAIL_DROPPED] = true,
					.milliseconds = 12 };
	const char *outcomes[] = { "policy-only", "agreed", "refused" };
	const char *job, *nodes, *profile, *outcome, *code;
	int milliseconds;

	for (size_t i = 0; i < COUNT(outcomes); i++) {
		entry.choice = i ? &choice : NULL;
		entry.refused = i == 2;

		json_t *json = json_loads(step_log_line(&entry), 0, NULL);
		ck_assert(!json_unpack(json, "{ss ss s[s] ss s[s!] si}", "job", &job, "nodes",
				       &nodes, "profiles", &profile, "outcome", &outcome,
				       "findings", &code, "ms", &milliseconds));
		ck_assert_str_eq(fmt("%s %s %s %s %d", job, nodes, profile, code, milliseconds),
				 "7 n[1-2] roce rail-dropped 12");
		ck_assert_str_eq(outcome, outcomes[i]);
		json_decref(json);
	}
}

TEST(hostile_text_leaves_it_one_line_of_json)
{
	struct terms hostile = { "7\"}\n{", "\xff", "0", .profiles = "\033[2J" };
	const char *line = step_log_line(&(struct step_log_entry){ &hostile, .nodelist = "a\rb" });
	json_t *json = json_loads(line, 0, NULL);

	ck_assert_ptr_nonnull(json);
	ck_assert_str_eq(text_printable(line), line);
	json_decref(json);
}

static const char *told(const struct terms *asked, struct findings findings)
{
	struct review review = { .node = "n1" };

	PUSH(review.variables,
	     (struct reviewed_variable){ "NCCL_IB_TC", "104", "site.conf:3", "", false });
	return strings_join(step_log_for_user(asked, findings, (struct reviews){ { &review, 1 } }),
			    "\n");
}

TEST(a_healthy_step_says_nothing_unless_asked_to_explain)
{
	struct terms quiet = { "7", "0", "0", .profiles = "auto" };
	const char *text = told(&terms, (struct findings){ 0 });

	ck_assert_str_eq(told(&quiet, (struct findings){ 0 }), "");
	assert_contains(text, "step 7.0 on n1, with profile roce,torch");
	assert_contains(text, "site.conf:3");
}

TEST(a_refused_step_has_no_variables_to_explain)
{
	struct findings findings = { 0 };

	FIND(&findings, FINDING_FABRIC_MISSING, "n1", "it has no port", .severity = SEVERITY_ERROR);
	assert_contains(told(&terms, findings), "snccl: error: n1: it has no port");
	ck_assert_ptr_null(strstr(told(&terms, findings), "NCCL_IB_TC"));
}
