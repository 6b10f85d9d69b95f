// SPDX-License-Identifier: GPL-2.0-or-later
/* What the handshake changes about the choice. */
#include "tests/unit/cluster.h"

static struct step launch_with_handshake(void)
{
	cluster.handshake = true;
	return launch();
}

static void plug_all_into(struct host *host, const char *fabric)
{
	for (int rail = 0; rail < GPU_SLOTS; rail++)
		plug_into(host, fmt("mlx5_%d", rail), fabric);
}

TEST_LOOP(a_healthy_step_gains_at_most_two_round_trips, 2)
{
	(_i ? roce_nodes : ib_nodes)(5);

	int without = launch().rounds;
	struct step step = launch_with_handshake();
	assert_silent(step);
	assert_ports(step, ALL_RAILS);
	ck_assert_int_le(step.rounds, without + 2);
	assert_contains(step.plan.decision.choices->rails_reason, "all proven by the handshake");
}

TEST_LOOP(a_dead_port_is_out_like_a_down_one, 3)
{
	ib_nodes(2 + _i);
	plug_into(N(2), "mlx5_3", NULL);

	struct step step = launch_with_handshake();
	assert_ports(step, "0,1,2,4,5,6,7");
	assert_warns(step,
		     "n2: mlx5_3 is active but passes no RDMA traffic (lost); "
		     "using 7 of 8 rails on every node; --exclude=n2 avoids this [rail-dropped]");
	ck_assert_str_eq(step.plan.findings.at->devices.at[0], "mlx5_3");
	cluster.config = "[site]\nmin-rails = 8";
	assert_said(launch(), "--exclude=n2 avoids this [too-few-rails]");
	cluster.config = "[site]\nhandshake = off";
	assert_silent(launch());
}

TEST(between_two_nodes_an_isolated_rail_that_fails_is_dropped_and_nobody_excluded)
{
	roce_nodes(2);
	plug_into(N(2), "mlx5_3", NULL);

	struct step step = launch_with_handshake();
	assert_ports(step, "0,1,2,4,5,6,7");
	assert_said(step, "n[1-2]: mlx5_3 is active but passes no RDMA traffic");
	assert_said(step, "run \"snccl check\"");
}

TEST(infiniband_rails_on_separate_fabrics_are_isolated)
{
	ib_nodes(3);
	EACH(host, cluster.hosts)
		EACH(port, host->inventory.ports)
			plug_into(host, port->device, port->device);

	struct step step = launch_with_handshake();
	assert_silent(step);
	assert_value(step, "NCCL_CROSS_NIC", "0");
}

TEST(a_node_whose_ports_are_all_dead_sends_the_step_over_tcp)
{
	ib_nodes(4);
	plug_all_into(N(1), NULL);

	struct step step = launch_with_handshake();
	assert_value(step, "NCCL_NET", "Socket");
	assert_said(step, "--exclude=n1 avoids this [tcp-fallback]");
}

TEST(islands_are_named)
{
	ib_nodes(5);
	plug_all_into(N(2), "annex");
	plug_all_into(N(5), "annex");

	struct step step = launch_with_handshake();
	assert_value(step, "NCCL_NET", "Socket");
	assert_warns(step,
		     "n[2,5]: the rails pass no RDMA traffic to n[1,3-4]; the whole step sends "
		     "its data over TCP; --exclude=n[2,5] avoids this [tcp-fallback]");
	cluster.profile = "ib";
	assert_said(launch(), "[fabric-missing]");
}

TEST(if_nothing_passes_nothing_changes)
{
	ib_nodes(3);
	EACH(host, cluster.hosts)
		plug_all_into(host, NULL);
	cluster.config = "[site]\nmin-rails = 8";

	struct step step = launch_with_handshake();
	assert_ports(step, ALL_RAILS);
	assert_warns(step,
		     "no RDMA write passed between any two nodes; the test itself may be wrong, "
		     "so the rails are used as they are; run \"snccl check\" [rails-unproven]");
}

TEST(if_the_best_kind_reaches_nobody_and_another_does_that_one_is_used)
{
	ib_nodes(2);
	EACH(host, cluster.hosts) {
		plug_all_into(host, NULL);
		add_roce(host, "mlx5_8", 9, 200, address_in(host, "10.5"));
	}

	struct step step = launch_with_handshake();
	assert_ports(step, "8");
	assert_said(step, "using 1 RoCE port at 200 Gb/s instead");
	plug_into(N(1), "mlx5_8", NULL);
	assert_ports(launch(), ALL_RAILS);
}

TEST(a_node_that_can_make_no_queue_pair_loses_nothing)
{
	ib_nodes(3);
	N(2)->no_queue_pairs = true;

	struct step step = launch_with_handshake();
	assert_silent(step);
	assert_ports(step, ALL_RAILS);
	assert_contains(step.plan.decision.choices->rails_reason,
			"proved 16 of the step's 24 ports");
}

TEST(a_users_list_stays_with_a_warning)
{
	ib_nodes(3);
	plug_into(N(3), "mlx5_1", NULL);
	user_sets("NCCL_IB_HCA==mlx5_0,mlx5_1");

	struct step step = launch_with_handshake();
	assert_value(step, "NCCL_IB_HCA", "=mlx5_0,mlx5_1");
	assert_said(step, "warning: n3: mlx5_1 is active but passes no RDMA traffic");
	ck_assert_int_eq(step.plan.decision.choices->rails_present, 8);
}

TEST(a_users_list_is_not_undone_by_falling_to_tcp)
{
	ib_nodes(3);
	plug_into(N(3), "mlx5_1", NULL);
	user_sets("NCCL_IB_HCA==mlx5_1");

	struct step step = launch_with_handshake();
	assert_value(step, "NCCL_NET", "unset");
	assert_said(step, "NCCL_IB_HCA stays as it is, so NCCL will fail or hang; --exclude=n3");
}

TEST_LOOP(a_triangle_with_a_cable_out_falls_to_tcp, 2)
{
	virtual_nodes(3);
	EACH(host, cluster.hosts)
		for (int i = 0; i < 2; i++)
			add_roce(host, fmt("mlx5_%d", i), 0, 200,
				 fmt("192.168.%d.%d/24", (host->number + i) % 3, host->number));
	if (_i) {
		plug_into(N(1), "mlx5_1", NULL);
	} else {
		take_down(N(1), "mlx5_1");
		take_down(N(2), "mlx5_0");
	}

	struct step step = launch_with_handshake();
	assert_value(step, "NCCL_NET", "Socket");
	assert_said(step, "--exclude=n[1-2] avoids this [tcp-fallback]");
}

TEST_LOOP(a_network_that_loses_full_size_segments_gives_way_once_the_data_goes_over_tcp, 2)
{
	(_i ? ib_nodes : plain_nodes)(3);
	EACH(host, cluster.hosts)
		add_link(host, "ens5", 100, address_in(host, "10.8"));
	PUSH(N(2)->narrow, "ens5");
	plug_all_into(N(3), NULL);

	struct step step = launch_with_handshake();
	assert_value(step, "NCCL_SOCKET_IFNAME", "eth0");
	assert_said(step, "n2: full-size TCP segments are lost on 10.8.0.0/16");
	PUSH(N(2)->narrow, "eth0");
	assert_said(launch(), "NCCL will hang on its first large message");
}

TEST(a_partition_that_all_share_as_full_members_replaces_a_limited_default)
{
	ib_nodes(2);
	EACH(host, cluster.hosts)
		EACH(port, host->inventory.ports) {
			PUSH(port->pkeys, 0x7fff);
			if (host->number == 2)
				PUSH(port->pkeys, 0x8020);
			PUSH(port->pkeys, 0x8031);
		}

	struct step step = launch_with_handshake();
	assert_silent(step);
	assert_value(step, "NCCL_IB_PKEY", "1 | 2");
	port_named(N(1), "mlx5_2")->pkeys.n = 1;
	assert_said(launch(), "[pkey-unusable]");
}

TEST_LOOP(where_a_nodes_cards_have_not_answered_nccl_is_left_to_choose, 12)
{
	int nodes = _i & 1 ? 2 : 3;
	bool roce = _i & 2;

	(roce ? roce_nodes : ib_nodes)(nodes);
	cluster.handshake = true;
	cluster.profile = roce ? "roce" : "ib";
	cluster.config = "[site]\nmin-rails = 8";
	EACH(host, cluster.hosts)
		EACH(port, host->inventory.ports)
			if (_i / 4 == 2 || host->number == 1 + _i / 4) {
				port->access = ACCESS_HUNG;
				port->state = PORT_DOWN;
				port->rate = 0;
				port->gids.n = 0;
			}

	struct step step = launch();
	assert_ports(step, "unset");
	assert_value(step, "NCCL_NET", "unset");
	assert_said(step, "do not answer; NCCL is left to choose its own ports");
	ck_assert_msg(!strstr(step.said, "error") && !strchr(step.said, '\n'), "%s", step.said);
}
