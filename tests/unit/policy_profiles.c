// SPDX-License-Identifier: GPL-2.0-or-later
#include <ctype.h>
#include <string.h>

#include "nccl/variable.h"
#include "policy/section.h"
#include "tests/unit/policy_help.h"
#include "util/file.h"

#define FABRICS \
	"ainic auto efa gcp-fastsocket gcp-tcpx ib roce roce-dscp24 roce-dscp26 slingshot spectrum-x tcp"
#define ADD_ONS "apptainer debug ecmp gid-index long-run nvshmem ompi sharp slingshot-gdr torch ucx"

static const char *source_text(const char *path)
{
	const char *error = NULL;
	const char *text = file_read(test_source(path), 1 << 20, NULL, &error);

	ck_assert_pstr_eq(error, NULL);
	return text;
}

TEST(the_shipped_profiles_are_installed_described_and_documented)
{
	const struct site *site = site_of("");
	struct strings names = profile_names(site);
	struct strings fabrics = { 0 };
	struct strings add_ons = { 0 };

	EACH(name, names) {
		struct section *profile = profile_find(site, *name);

		strings_add_once(profile_fabric(site, profile) ? &fabrics : &add_ons, *name);
		ck_assert_str_ne(section_rule(profile, KEY_DESCRIPTION)->said.value, "");
		assert_contains(source_text("conf/Makefile.inc"), fmt("/%s.conf", *name));
		assert_contains(source_text("docs/admins.md"), fmt("| `%s` |", *name));
	}
	assert_list(fabrics, FABRICS);
	assert_list(add_ons, ADD_ONS);
}

TEST(shipped_profiles_set_only_known_variables_to_valid_values)
{
	const struct site *site = site_of("");
	struct strings names = profile_names(site);

	EACH(name, names) {
		struct policy policy =
			resolve_site(site, (struct policy_query){ .named_profiles = *name });

		EACH(setting, policy.settings) {
			struct advice advice;

			ck_assert_msg(variable_known(setting->name), "%s", setting->source);
			ck_assert_msg(!variable_advise(setting->name, setting->value, &advice) ||
					      advice.severity != SEVERITY_ERROR,
				      "%s", setting->source);
		}
	}
}

TEST(the_example_policy_changes_nothing_and_is_valid_once_uncommented)
{
	const char *text = source_text("conf/snccl.conf");
	char *live = text_copy(text);

	ck_assert_uint_eq(RESOLVE(text, .node = "gpu001", .partition = "h100").settings.n, 0);
	for (char *at = live; (at = strstr(at, "\n#")); at++)
		if (!isspace((unsigned char)at[2]))
			at[1] = ' ';
	ck_assert_int_eq(RESOLVE(live, .node = "gpu001", .partition = "h100").min_rails, 8);
	ck_assert_uint_eq(site_lint(SHIPPED, test_file("f", live)).n, 0);
}

TEST(a_sites_profile_replaces_the_shipped_one)
{
	struct policy policy = RESOLVE("[profile debug]\nA = 1\n", .named_profiles = "debug");

	ck_assert_uint_eq(policy.settings.n, 1);
	ck_assert_int_eq(RESOLVE("[profile roce]\nextends = roce\nmin-rails = 4\n",
				 .named_profiles = "roce-dscp26")
				 .min_rails,
			 4);
}

TEST(a_profile_may_build_on_the_shipped_one_that_it_replaces)
{
	struct policy policy =
		RESOLVE("[profile roce]\nextends = roce-dscp24\n", .named_profiles = "roce");

	ck_assert_int_eq(policy.fabric, FABRIC_ROCE);
	ck_assert_str_eq(value_in(policy, "NCCL_IB_TC"), "96");
}

TEST(a_profile_beats_what_it_extends_and_a_common_base_counts_once)
{
	struct policy policy =
		RESOLVE("[profile top]\nB = top\nextends = left, right\n"
			"[profile left]\nextends = base\nA = left\n"
			"[profile right]\nextends = base\n[profile base]\nA = base\nB = base\n",
			.named_profiles = "top");

	ck_assert_str_eq(value_in(policy, "A"), "left");
	ck_assert_str_eq(value_in(policy, "B"), "top");
}

TEST(a_cycle_or_an_unknown_parent_is_an_error)
{
	ck_assert_str_eq(errors_of(site_of("[profile a]\nextends = b\n[profile b]\nextends = a\n")),
			 "snccl.conf:4: a cycle: a extends b extends a");
	assert_contains(errors_of(site_of("[profile a]\nextends = a\n")), "a extends a");
	assert_contains(errors_of(site_of("[profile a]\nextends = rocee\n")), "did you mean roce?");
}

TEST(a_profile_says_where_each_line_comes_from)
{
	const struct site *site = site_of("[profile p]\nextends = ib\nPIN A = \"x #\"\n");
	struct section *profile = profile_find(site, "P");
	struct claims lines = profile_lines(site, profile);

	ck_assert(!profile->shipped && lines.n == 2);
	ck_assert_str_eq(profile_fabric(site, profile)->said.value, "ib");
	assert_contains(rule_source(lines.at[0].rule), "profiles/ib.conf:");
	ck_assert_str_eq(line_format(lines.at[1].rule->said), "pin A = \"x #\"");
}

TEST_LOOP(a_damaged_shipped_profile_harms_only_its_users_and_stops_no_job, 3)
{
	static const char *const damage[] = { "", "[profile bad]\ndscp = x\n",
					      "[profile bad]\nextends = gone\n" };
	struct policy policy;
	const char *error;

	test_file("auto.conf", "[profile auto]\n");
	test_file("bad.conf", damage[_i]);

	const struct site *site = site_parse(test_folder(), "f", "", 0);
	resolve_site(site, (struct policy_query){ 0 });
	ck_assert_int_eq(site_resolve(site, &(struct policy_query){ .named_profiles = "bad" },
				      &policy, &error),
			 POLICY_BAD_DEFAULT);
	assert_contains(error, "bad.conf");
}
