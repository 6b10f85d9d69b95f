// SPDX-License-Identifier: GPL-2.0-or-later
/* What the shipped profiles give a step: a whole recipe, or a part that is safe alone. */
#include "tests/unit/cluster.h"
#include "tests/unit/policy_help.h"

static const struct {
	const char *network;
	bool whole;
} networks[] = {
	{ NULL, false },
	{ "job_vni", false },
	{ "no_disable_rdzv_get", false },
	{ "disable_rdzv_get", true },
	{ "job_vni,disable_rdzv_get,depth=8", true },
};

TEST_LOOP(slingshot_forces_gpudirect_only_with_its_rendezvous_protocol, COUNT(networks))
{
	struct policy policy = RESOLVE("", .named_profiles = "slingshot",
				       .network = networks[_i].network, .uses_network = true);
	bool whole = networks[_i].whole;

	ck_assert_str_eq(value_in(policy, "NCCL_NET_GDR_LEVEL"), whole ? "PHB" : "unset");
	ck_assert_str_eq(value_in(policy, "FI_CXI_RDZV_PROTO"), whole ? "alt_read" : "unset");
	ck_assert_str_eq(value_in(policy, "FI_CXI_RDZV_GET_MIN"), whole ? "0" : "unset");
	ck_assert_str_eq(value_in(policy, "FI_MR_CACHE_MONITOR"), "userfaultfd");
	ck_assert_uint_eq(policy.overruled.n, !whole);
	if (!whole)
		assert_contains(policy.overruled.at->remedy, "--network=disable_rdzv_get");
}

TEST(a_site_whose_cards_need_no_option_replaces_that_part)
{
	struct policy policy = RESOLVE("[profile slingshot-gdr]\nNCCL_NET_GDR_LEVEL = PHB\n",
				       .default_profiles = "slingshot", .uses_network = true);

	ck_assert_str_eq(value_in(policy, "NCCL_NET_GDR_LEVEL"), "PHB");
	ck_assert_uint_eq(policy.overruled.n, 0);
}

TEST(a_profile_needs_all_of_its_options_for_its_keys_and_pins_too)
{
	const char *text = "[profile p]\nneeds-network = a, b\npin A = 1\nmin-rails = 4\n";
	struct policy policy = RESOLVE(text, .default_profiles = "p", .network = "b");

	ck_assert(!policy.settings.n && !policy.min_rails && !policy.overruled.n);
	ck_assert_uint_eq(
		RESOLVE(text, .default_profiles = "p", .named_profiles = "none").settings.n, 0);
	ck_assert_int_eq(RESOLVE(text, .default_profiles = "p", .network = "b,a").min_rails, 4);
	assert_contains(errors_of(site_of("[site]\nneeds-network = a\n")), "belongs in a profile");
}

TEST(ucx_and_nvshmem_follow_nccls_address_and_service_level)
{
	roce_nodes(2);
	cluster.config = "[site]\nprofile = auto, ucx, nvshmem\nNCCL_IB_SL = 3\n";

	struct step step = launch();
	ck_assert_pstr_eq(value_on(step, 2, "UCX_IB_GID_INDEX"), "3");
	ck_assert_pstr_eq(value_on(step, 2, "UCX_IB_SL"), "3");
	ck_assert_pstr_eq(value_on(step, 2, "NVSHMEM_IB_SL"), "3");
	ck_assert_pstr_eq(value_on(step, 2, "NVSHMEM_BOOTSTRAP_UID_SOCK_IFNAME"), "=eth0");
	ck_assert_str_eq(value_on(step, 2, "UCX_IB_PKEY"), "unset");
}

/* UCX refuses a key with the bit for full membership. */
TEST_LOOP(ucx_gets_the_partition_and_nvshmem_a_warning, 2)
{
	ib_nodes(2);
	EACH(host, cluster.hosts)
		EACH(port, host->inventory.ports) {
			port->pkeys.n = 0;
			PUSH(port->pkeys, _i ? 0xffff : 0x8031);
			PUSH(port->pkeys, _i ? 0x8031 : 0xffff);
		}
	cluster.config = "[site]\nprofile = auto, ucx, nvshmem\npkey = 0x8031\n";

	struct step step = launch();
	ck_assert_pstr_eq(value_on(step, 1, "UCX_IB_PKEY"), "0x31");
	ck_assert_str_eq(value_on(step, 1, "UCX_IB_SL"), "unset");
	if (_i)
		assert_said(step, "NVSHMEM always takes the pkey at index 0");
	else
		ck_assert_str_eq(said_by(step.plan), "");
}
