// SPDX-License-Identifier: GPL-2.0-or-later
/* What a given NCCL_IB_HCA and its kin change about the rails, and what they do not. */
#include "tests/unit/cluster.h"

#define EIGHT_BY_NAME "NCCL_IB_HCA==mlx5_0,mlx5_1,mlx5_2,mlx5_3,mlx5_4,mlx5_5,mlx5_6,mlx5_7"

TEST_LOOP(a_list_does_not_excuse_a_node_whose_rails_are_dead, 3)
{
	static const char *const lists[] = { "NCCL_IB_HCA=mlx5", EIGHT_BY_NAME,
					     "NCCL_IB_HCA==mlx5_0" };

	virtual_nodes(3);
	EACH(host, cluster.hosts) {
		add_ib_rails(host, 8, 400);
		add_ib(host, "mlx5_8", 9, 100);
	}
	user_sets(lists[_i]);
	cluster.profile = "ib";
	for (int rail = 0; rail < 8; rail++)
		take_down(N(3), fmt("mlx5_%d", rail));
	assert_said(launch(), "error: n3: mlx5_0");
	assert_said(launch(), "needs InfiniBand; --exclude=n3 avoids this [fabric-missing]");
}

TEST(a_list_does_not_make_infiniband_roce)
{
	ib_nodes(2);
	user_sets("NCCL_IB_HCA=mlx5");
	cluster.profile = "roce";
	assert_fails(
		launch(),
		"n[1-2]: there are InfiniBand ports, but no RoCE port; the profile needs RoCE; "
		"choose the profile of this cluster's fabric, or \"auto\" [fabric-missing]");
}

TEST(min_rails_counts_the_hardware_behind_a_list)
{
	roce_nodes(3);
	cluster.config = "[site]\nmin-rails = 8\npin NCCL_IB_HCA = =mlx5_0,mlx5_1";
	assert_silent(launch());
	take_down(N(2), "mlx5_5");
	assert_fails(launch(), "n2: mlx5_5 is down; that leaves 7 rails, and min-rails is 8; "
			       "--exclude=n2 avoids this [too-few-rails]");
	readdress(N(3), "mlx5_1", "");
	assert_said(launch(), "n3: mlx5_1 has no usable IP address");
	assert_said(launch(), "--exclude=n[2-3] avoids this [too-few-rails]");
}

TEST_LOOP(a_list_that_spoils_healthy_nodes_fails_no_step, 3)
{
	static const char *const lists[] = { "[site]\nNCCL_IB_HCA = mlx4",
					     "[site]\nNCCL_IB_HCA = mlx5_8",
					     "[nodes odd]\nmatch = n2\nNCCL_IB_HCA = =mlx5_0" };

	ib_nodes(2);
	EACH(host, cluster.hosts)
		add_roce(host, "mlx5_8", 9, 800, address_in(host, "10.5"));
	cluster.profile = "ib";
	cluster.config = fmt("%s\nmin-rails = 8", lists[_i]);
	ck_assert(!findings_fatal(launch().plan.findings));
}

TEST(a_list_that_matches_nothing_does_not_make_a_missing_provider_fatal)
{
	ib_nodes(2);
	cluster.profile = "ib";
	EACH(host, cluster.hosts)
		EACH(port, host->inventory.ports)
			port->access = ACCESS_NO_PROVIDER;
	user_sets("NCCL_IB_HCA=mlx4");
	ck_assert(!findings_fatal(launch().plan.findings));
	EACH(port, N(1)->inventory.ports)
		port->access = ACCESS_OK;
	user_sets("NCCL_IB_HCA=mlx5");
	assert_said(launch(), "--exclude=n2 avoids this [fabric-missing]");
}

TEST(a_given_roce_version_is_not_overruled_by_an_index)
{
	roce_nodes(2);
	user_sets("NCCL_IB_ROCE_VERSION_NUM=1");

	struct step step = launch();
	assert_ports(step, ALL_RAILS);
	assert_value(step, "NCCL_IB_GID_INDEX", "unset");
	assert_said(step, "NCCL_IB_ROCE_VERSION_NUM=1 selects RoCE v1; it crosses no router");
	cluster.config = "[site]\nroce-version = 1";
	assert_silent(launch());
}

TEST(a_given_roce_version_holds_on_ports_without_addresses_too)
{
	plain_nodes(2);
	EACH(host, cluster.hosts)
		add_roce(host, "mlx5_0", 0, 400, "");
	cluster.profile = "roce-dscp26";
	user_sets("NCCL_IB_ROCE_VERSION_NUM=1");
	assert_value(launch(), "NCCL_IB_GID_INDEX", "unset");
}

TEST(a_user_who_lets_isolated_rails_cross_is_warned)
{
	roce_nodes(2);
	user_sets("NCCL_CROSS_NIC=1");
	assert_value(launch(), "NCCL_CROSS_NIC", "1");
	assert_warns(launch(), "n[1-2]: NCCL_CROSS_NIC=1 lets a ring cross rails; "
			       "no route joins them, so NCCL can hang; unset it [value-harmful]");
	route_all_rails();
	assert_silent(launch());
}
