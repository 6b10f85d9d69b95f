// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/policy_help.h"

static const char *refusal(const char *text, struct policy_query query, enum policy_outcome outcome)
{
	struct policy policy;
	const char *error = NULL;

	ck_assert_int_eq(site_resolve(site_of(text), &query, &policy, &error), outcome);
	return error;
}

TEST(a_site_that_says_nothing_gets_auto)
{
	struct policy policy = resolve_site(site_load(SHIPPED, fmt("%s/absent", test_folder())),
					    (struct policy_query){ .node = "n1" });

	assert_list(policy.profiles, "auto");
	ck_assert(policy.mode == MODE_ON && policy.fabric == FABRIC_AUTO && !policy.settings.n);
}

/* Weakest first */
static const char *const places[] = {
	"[profile base]\n",	     "[site]\n",
	"[partition gpu]\n",	     "[nodes all]\nmatch = n[1-9]\n",
	"[profile mine]\n",	     "[profile mine]\npin ",
	"[profile base]\npin ",	     "[site]\npin ",
	"[partition g*, cpu]\npin ", "[nodes one]\nmatch = n1\npin ",
};

TEST_LOOP(keys_and_variables_follow_the_same_layers, COUNT(places))
{
	const char *text = "[profile base]\n[profile mine]\n";

	for (int i = _i; i >= 0; i--)
		text = fmt("%s%sA = %d\n%smin-rails = %d\n%shcas = h%d\n", text, places[i], i,
			   places[i], i, places[i], i);

	struct policy policy = RESOLVE(text, .node = "n1", .partition = "gpu",
				       .default_profiles = "base", .named_profiles = "mine");
	ck_assert_str_eq(value_in(policy, "A"), fmt("%d", _i));
	ck_assert_int_eq(policy.min_rails, _i);
	assert_list(policy.hcas, fmt("h%d", _i));
}

TEST(sections_of_other_nodes_and_partitions_do_not_apply)
{
	const char *text = "[partition a]\nA = 1\n[nodes x]\nmatch = n[01-10]\nmatch = m\nB = 1\n";

	ck_assert_uint_eq(RESOLVE(text, .node = "n1", .partition = "ab").settings.n, 0);
	ck_assert_uint_eq(RESOLVE(text, .node = "m").settings.n, 1);
}

TEST(dscp_is_a_traffic_class_at_its_own_place)
{
	struct policy policy = RESOLVE("[site]\nNCCL_IB_TC = 96\npin dscp = 26\n", .node = "n1");

	ck_assert_str_eq(policy.settings.at[1].value, "104");
	ck_assert_str_eq(policy.settings.at[1].source, "snccl.conf:3");
	ck_assert_int_eq(policy.settings.at[1].layer, LAYER_SITE_PIN);
}

TEST(only_a_winning_tcp_turns_rdma_off)
{
	const char *text = "[site]\nfabric = TCP\n";

	ck_assert_str_eq(value_in(RESOLVE(text, .node = "n1"), "NCCL_NET"), "Socket");
	ck_assert_str_eq(value_in(RESOLVE(text, .node = "n1"), "NCCL_IB_DISABLE"), "1");
	ck_assert_uint_eq(RESOLVE(text, .named_profiles = "ib").settings.n, 0);
}

TEST(a_repeated_list_adds_up_and_an_empty_one_admits_all)
{
	const char *text = "[site]\ninterfaces = b a\ninterfaces = \"c\", \"d\"\n"
			   "[partition p]\ninterfaces =\n";

	assert_list(RESOLVE(text, .node = "n1").interfaces, "b a c d");
	assert_list(RESOLVE(text, .partition = "p").interfaces, "");
}

TEST(exclusions_of_all_sections_hold)
{
	struct policy policy = RESOLVE("[site]\nexclude-hcas = a\nignore-user = NCCL_*\n"
				       "[nodes x]\nmatch = n1\nexclude-hcas = b\n"
				       "[profile p]\nexclude-hcas = c\nignore-user =\n",
				       .node = "n1", .named_profiles = "p");

	assert_list(policy.exclude_hcas, "a b c");
	assert_list(policy.ignore_user, "NCCL_*");
}

TEST(a_pinned_list_is_closed_to_named_profiles)
{
	struct policy policy =
		RESOLVE("[site]\npin quiet = arp-flux\n[partition p]\nquiet = Memlock-Low\n"
			"[profile calm]\nquiet = rail-dropped\n",
			.partition = "p", .named_profiles = "calm");

	ck_assert_str_eq(strings_join(finding_set_names(&policy.quiet), ","),
			 "memlock-low,arp-flux");
	ck_assert_uint_eq(policy.overruled.n, 1);
}

TEST(a_named_fabric_replaces_the_defaults_but_not_its_add_ons)
{
	struct policy policy =
		RESOLVE("", .default_profiles = "roce-dscp26,ecmp", .named_profiles = "tcp, IB");

	assert_list(policy.profiles, "ecmp ib");
	ck_assert_int_eq(policy.fabric, FABRIC_IB);
	ck_assert_uint_eq(policy.settings.n, 1);
}

TEST(an_add_on_keeps_the_default_fabric)
{
	struct policy policy =
		RESOLVE("[site]\nNCCL_DEBUG = WARN\n", .default_profiles = "roce-dscp26",
			.named_profiles = "debug");

	ck_assert_str_eq(value_in(policy, "NCCL_IB_TC"), "104");
	ck_assert_str_eq(value_in(policy, "NCCL_DEBUG"), "INFO");
}

TEST(naming_a_default_prepends_its_folders_once)
{
	struct policy policy = RESOLVE("[profile p]\nprepend PATH = /a\n", .default_profiles = "p",
				       .named_profiles = "p,p");

	ck_assert(policy.settings.n == 1 && policy.settings.at[0].prepend);
	assert_list(policy.profiles, "p");
}

TEST(a_replaced_defaults_pins_hold_unless_its_successor_pins_the_same)
{
	const char *text = "[site]\nprofile = a\n[profile a]\nextends = roce\npin dscp = 26\n"
			   "[profile b]\nextends = roce\npin dscp = 24\n";

	ck_assert_str_eq(value_in(RESOLVE(text, .named_profiles = "roce-dscp24"), "NCCL_IB_TC"),
			 "104");
	ck_assert_str_eq(value_in(RESOLVE(text, .named_profiles = "b"), "NCCL_IB_TC"), "96");
}

TEST(a_pinned_fabric_keeps_its_default_profile_and_the_user_is_told)
{
	struct policy policy = RESOLVE("[site]\npin fabric = roce\n",
				       .default_profiles = "roce-dscp26", .named_profiles = "tcp");

	ck_assert_int_eq(policy.fabric, FABRIC_ROCE);
	ck_assert_str_eq(value_in(policy, "NCCL_IB_TC"), "104");
	ck_assert_str_eq(value_in(policy, "NCCL_NET"), "unset");
	assert_contains(policy.overruled.at[0].fact, "snccl.conf:2");
	assert_contains(policy.overruled.at[0].effect, "fabric = tcp");
}

TEST(no_named_profile_changes_the_mode_or_the_menu)
{
	const char *text =
		"[profile trial]\nextends = roce\nmode = observe\nallow-profiles = ib, open\n"
		"[profile open]\npin mode = off\npin allow-profiles = *\n";
	struct policy_query query = { .default_profiles = "trial", .named_profiles = "open,tcp" };

	ck_assert_int_eq(RESOLVE(text, .named_profiles = "open").mode, MODE_ON);
	ck_assert_int_eq(RESOLVE(text, .default_profiles = "trial", .named_profiles = "ib").mode,
			 MODE_OBSERVE);
	ck_assert_str_eq(refusal(text, query, POLICY_REFUSED),
			 "profile tcp is not allowed here; choose from ib, open, none");
}

TEST(none_is_always_allowed_and_leaves_pins_and_the_mode)
{
	struct policy policy =
		RESOLVE("[site]\nmode = observe\nallow-profiles = ib\nprofile = p\nA = 1\n"
			"pin B = 2\nmin-rails = 8\n[profile p]\npin C = 3\nD = 4\n",
			.named_profiles = "None");

	ck_assert(policy.opted_out && policy.mode == MODE_OBSERVE && !policy.min_rails);
	ck_assert_uint_eq(policy.settings.n, 2);
	ck_assert_str_eq(value_in(policy, "C"), "3");
	assert_contains(refusal("", (struct policy_query){ .named_profiles = "none,debug" },
				POLICY_REFUSED),
			"debug");
}

TEST(none_as_the_default_lets_users_opt_in)
{
	ck_assert(RESOLVE("", .default_profiles = "none").opted_out);
	ck_assert(!RESOLVE("", .default_profiles = "none", .named_profiles = "ib").opted_out);
}

TEST(a_job_on_one_node_skips_only_a_default_that_is_external)
{
	assert_list(
		RESOLVE("", .default_profiles = "slingshot,torch", .one_node_job = true).profiles,
		"torch");
	assert_list(RESOLVE("", .default_profiles = "roce", .one_node_job = true).profiles, "roce");
	assert_list(RESOLVE("", .named_profiles = "efa", .one_node_job = true).profiles, "efa");
}

TEST(an_unknown_profile_is_refused_with_the_valid_names)
{
	const char *error = refusal("", (struct policy_query){ .named_profiles = "roce-dscp62" },
				    POLICY_REFUSED);

	assert_contains(error, "did you mean roce-dscp26?");
	assert_contains(error, "slingshot-gdr, spectrum-x");
	refusal("", (struct policy_query){ .named_profiles = "../profiles/ib" }, POLICY_REFUSED);
	assert_contains(
		refusal("", (struct policy_query){ .named_profiles = "a\nb" }, POLICY_REFUSED),
		"a\\x0ab");
}

TEST(an_unknown_default_is_the_admins_fault)
{
	struct policy_query query = { .default_profiles = "rocee" };

	assert_contains(refusal("", query, POLICY_BAD_DEFAULT), "plugstack.conf");
	assert_contains(refusal("[site]\nprofile = x\n", query, POLICY_BAD_DEFAULT),
			"snccl.conf:2: ");
}

static const struct {
	const char *text;
	const char *names;
	bool accepted;
} submissions[] = {
	{ "[site]\n", "roce,debug", true },
	{ "[site]\n", "nosuch", false },
	{ "[site]\ndscp = 104\n", "nosuch", true },
	{ "[nodes a]\nmatch = n1\nmode = off\n", "nosuch", true },
	{ "[partition a]\nallow-profiles = ib\n", "tcp", true },
	{ "[site]\nallow-profiles = ib\n", "tcp", false },
	{ "[site]\nallow-profiles = ib\n", "none", true },
	{ "[site]\nallow-profiles = ib\n[partition a]\nallow-profiles = t*\n", "tcp", true },
};

TEST_LOOP(a_submit_host_refuses_only_what_every_node_would, COUNT(submissions))
{
	const char *error;

	ck_assert(site_may_accept(site_of(submissions[_i].text), submissions[_i].names, &error) ==
		  submissions[_i].accepted);
}

TEST(a_submit_host_without_the_file_cannot_tell)
{
	const char *error;

	ck_assert(site_may_accept(site_load(SHIPPED, fmt("%s/absent", test_folder())), "nosuch",
				  &error));
}

static const char *switches_of(struct policy policy)
{
	return fmt("%d%d%d%d", !policy.no_handshake, policy.job_agreement != AGREE_NEVER,
		   !policy.no_watch, policy.report);
}

TEST(switches_have_defaults_and_follow_the_layers)
{
	const char *text = "[site]\nhandshake = off\njob-agreement = OFF\npin watch = off\n"
			   "[profile mine]\nhandshake = on\nwatch = on\nreport = on\n";
	struct policy mine = RESOLVE(text, .node = "n1", .named_profiles = "mine");

	ck_assert_str_eq(switches_of(RESOLVE("[site]\n", .node = "n1")), "1110");
	ck_assert_str_eq(switches_of(RESOLVE(text, .node = "n1")), "0000");
	ck_assert_str_eq(switches_of(mine), "1001");
	ck_assert_uint_eq(mine.overruled.n, 1);
	ck_assert_str_eq(errors_of(site_of("[site]\nwatch = no\n")),
			 "snccl.conf:2: watch is on or off; did you mean off?");
}

TEST(a_variable_may_have_the_name_of_a_switch)
{
	struct policy policy = RESOLVE("[site]\nREPORT = out.txt\nWATCH = off\n", .node = "n1");

	ck_assert_str_eq(value_in(policy, "REPORT"), "out.txt");
	ck_assert_str_eq(switches_of(policy), "1100");
}
