// SPDX-License-Identifier: GPL-2.0-or-later
/* From a launch to the nodes that syslog blames for it. */
#include "output/step_json.h"
#include "tests/unit/cluster.h"

static const char *blamed(void)
{
	struct step step = launch();

	ck_assert_str_ne(said_by(step.plan), "");
	return strings_join(blamed_nodes(step.plan.findings, "n[1-3]"), " ");
}

static const char *const lists[] = { "NCCL_IB_HCA=mlx5", "NCCL_IB_HCA==mlx5_0,mlx5_1,ibp0",
				     "NCCL_IB_HCA=^mlx5_7" };
static const char *const policies[] = { "", "[site]\nfabric = ib\n", "[site]\nmin-rails = 2\n",
					"[site]\nexpect-rails = 8\n" };

TEST_LOOP(a_list_that_does_not_suit_a_nodes_names_blames_nobody, COUNT(lists) * COUNT(policies))
{
	plain_nodes(3);
	for (int rail = 0; rail < 8; rail++)
		for (int number = 1; number <= 3; number++)
			add_ib(N(number), fmt("%s%d", number == 2 ? "ibp" : "mlx5_", rail), rail,
			       400);
	user_sets(lists[_i % COUNT(lists)]);
	cluster.config = policies[_i / COUNT(lists)];
	ck_assert_str_eq(blamed(), "");
}

TEST_LOOP(a_port_that_is_down_is_blamed_under_any_list, 2)
{
	ib_nodes(3);
	take_down(N(2), "mlx5_1");
	if (_i)
		user_sets("NCCL_IB_HCA==mlx5_0,mlx5_1");
	ck_assert_str_eq(blamed(), "n2");
}

TEST_LOOP(a_node_of_another_fabric_is_well_and_one_without_ports_is_not, 4)
{
	plain_nodes(3);
	add_ib_rails(N(1), 8, 400);
	add_ib_rails(N(3), 8, 400);
	if (_i % 2)
		add_roce(N(2), "mlx5_0", 0, 400, "10.100.0.2/16");
	cluster.config = policies[_i / 2];
	ck_assert_str_eq(blamed(), _i % 2 ? "" : "n2");
}

TEST(a_users_gid_index_that_means_another_network_on_one_node_blames_nobody)
{
	roce_nodes(3);
	readdress(N(2), "mlx5_1", "10.7.0.2/24 10.101.0.2/16");
	user_sets("NCCL_IB_GID_INDEX=3");
	ck_assert_str_eq(blamed(), "");
}
