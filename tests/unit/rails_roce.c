// SPDX-License-Identifier: GPL-2.0-or-later
/* RoCE rails: their addresses, routes, GIDs and classes. */
#include "tests/unit/cluster.h"

static const char *const drivers[][2] = { { "mlx5_core", "mlx5_" }, { "bnxt_en", "bnxt_re" },
					  { "ionic", "ionic_" },    { "ice", "irdma" },
					  { "rxe", "rxe" },	    { "mlx5_core", "mlx5_bond_" } };

TEST_LOOP(every_makers_ports_can_be_rails, COUNT(drivers))
{
	plain_nodes(2);
	EACH(host, cluster.hosts)
		for (int rail = 0; rail < 2; rail++) {
			struct port *port = add_roce(host, fmt("%s%d", drivers[_i][1], rail), rail,
						     200, address_in(host, fmt("10.10%d", rail)));

			port->driver = drivers[_i][0];
			if (text_equal(port->driver, "rxe"))
				port->pci = (struct pci){ .address = "" };
		}

	struct step step = launch();
	assert_silent(step);
	assert_value(step, "NCCL_IB_HCA", fmt("=%s0:1,%s1:1", drivers[_i][1], drivers[_i][1]));
	assert_value(step, "NCCL_IB_GID_INDEX", "unset");
}

TEST(cards_of_two_makers_on_the_same_rails_are_used_with_a_warning)
{
	roce_nodes(3);
	EACH(port, N(3)->inventory.ports)
		port->driver = "bnxt_en";

	struct step step = launch();
	assert_ports(step, ALL_RAILS);
	assert_said(step, "n3: the rails' driver is bnxt_en, not mlx5_core");
}

TEST(a_representor_is_no_rail)
{
	roce_nodes(2);
	add_roce(N(1), "mlx5_8", 0, 400, "")->gids.n = 0;
	assert_silent(launch());
}

TEST(isolated_rails_keep_those_that_all_nodes_have)
{
	roce_nodes(3);
	take_down(N(1), "mlx5_1");
	take_down(N(3), "mlx5_6");

	struct step step = launch();
	assert_ports(step, "0,2,3,4,5,7");
	assert_value(step, "NCCL_CROSS_NIC", "0");
	assert_value(step, "NCCL_PXN_DISABLE", "unset");
	assert_value(step, "NCCL_SOCKET_IFNAME", "eth0");
	assert_warns(step,
		     "n1: mlx5_1 is down, n3: mlx5_6 is down; using 6 of 8 rails on every node; "
		     "--exclude=n[1,3] avoids this [rail-dropped]");
	ck_assert_int_eq(step.rounds, 1);
}

TEST_LOOP(connected_rails_keep_as_many_as_the_weakest_node_has, 2)
{
	roce_nodes(2);
	if (_i)
		cluster.config = "[site]\nrails = connected";
	else
		route_all_rails();
	take_down(N(1), "mlx5_1");
	take_down(N(2), "mlx5_6");

	struct step step = launch();
	assert_ports(step, "0,2,3,4,5,6,7 | 0,1,2,3,4,5,7");
	assert_value(step, "NCCL_CROSS_NIC", "unset");
}

TEST(amd_gpus_get_pxn_on_isolated_rails_only)
{
	roce_nodes(2);
	EACH(host, cluster.hosts)
		EACH(gpu, host->inventory.gpus)
			gpu->vendor = GPU_AMD;
	assert_value(launch(), "NCCL_PXN_DISABLE", "0");
	route_all_rails();
	assert_value(launch(), "NCCL_PXN_DISABLE", "unset");
}

TEST(gpus_on_different_isolated_rails_share_the_rails_beside_them_all)
{
	roce_nodes(2);
	N(1)->step_gpus = 0x0f;
	N(2)->step_gpus = 0x3c;
	assert_ports(launch(), "2,3");
	N(2)->step_gpus = 0xf0;
	assert_ports(launch(), "0");
	assert_said(
		launch(),
		"so using a single rail; ask for whole nodes, or have the rails routed [gpus-off-rail]");
	N(2)->step_gpus = 0x0f;
	assert_ports(launch(), ALL_RAILS);
	assert_silent(launch());
}

TEST(min_rails_counts_the_rails_before_they_are_narrowed_to_the_gpus)
{
	roce_nodes(2);
	cluster.config = "[site]\nmin-rails = 8";
	N(1)->step_gpus = 1;
	N(2)->step_gpus = 4;
	assert_ports(launch(), "0");
	take_down(N(1), "mlx5_7");
	assert_said(launch(), "error: n1: mlx5_7 is down; that leaves 7 rails, and min-rails is 8");
}

TEST(a_gpu_with_no_port_beside_it_shares_a_single_isolated_rail)
{
	roce_nodes(2);
	EACH(host, cluster.hosts)
		for (int rail = 1; rail < 8; rail += 2)
			pull_card(host, fmt("mlx5_%d", rail));
	assert_silent(launch());
	N(1)->step_gpus = N(2)->step_gpus = 1 << 5;
	assert_ports(launch(), "0,2,4,6");
	assert_silent(launch());
	N(1)->step_gpus = 1 << 2;
	assert_ports(launch(), "2");
	assert_said(launch(), "n2: the step's GPUs are beside no rail");
	N(1)->step_gpus = 1 << 1;
	assert_ports(launch(), "0");
}

TEST(where_only_some_gpus_have_a_port_beside_them_those_ports_are_shared)
{
	roce_nodes(2);
	EACH(host, cluster.hosts)
		for (int rail = 1; rail < 8; rail += 2)
			pull_card(host, fmt("mlx5_%d", rail));
	N(1)->step_gpus = 0x07;
	N(2)->step_gpus = 0x25;
	assert_ports(launch(), "0,2");
	assert_said(launch(), "[gpus-off-rail]");
}

TEST(gpus_beside_different_dead_rails_share_a_single_one)
{
	roce_nodes(2);
	take_down(N(1), "mlx5_0");
	take_down(N(2), "mlx5_5");
	N(1)->step_gpus = 1;
	N(2)->step_gpus = 1 << 5;
	assert_ports(launch(), "1");
	assert_said(launch(), "[gpus-off-rail]");
}

TEST(a_given_list_is_not_said_to_be_narrowed)
{
	roce_nodes(2);
	N(1)->step_gpus = 1;
	N(2)->step_gpus = 2;
	user_sets("NCCL_IB_HCA=mlx5");
	assert_warns(
		launch(),
		"n1: the step's GPUs are beside mlx5_0, n2: the step's GPUs are beside mlx5_1; "
		"no route joins these rails, so NCCL can hang on those that NCCL_IB_HCA keeps; "
		"ask for whole nodes, or have the rails routed [gpus-off-rail]");
}

TEST(isolated_rails_with_none_in_common_are_left_to_nccl)
{
	roce_nodes(2);
	for (int rail = 0; rail < 8; rail++)
		take_down(N(1 + rail % 2), fmt("mlx5_%d", rail));

	struct step step = launch();
	assert_ports(step, "unset");
	assert_said(step, "[rails-unmatched]");
}

TEST_LOOP(ports_without_any_route_are_left_to_nccl_whatever_the_profile, 2)
{
	plain_nodes(2);
	EACH(host, cluster.hosts)
		add_roce(host, "mlx5_0", 0, 400, fmt("10.100.%d.1/24", host->number));
	cluster.profile = _i ? "roce" : "auto";

	struct step step = launch();
	assert_ports(step, "unset");
	assert_value(step, "NCCL_IB_DISABLE", "unset");
	assert_said(step,
		    "warning: n[1-2]: mlx5_0 has no route to the other nodes' ports; NCCL is left");
}

TEST_LOOP(a_rail_that_lost_its_address_is_named, 2)
{
	roce_nodes(2 + _i);
	readdress(N(2), "mlx5_4", "");

	struct step step = launch();
	assert_ports(step, "0,1,2,3,5,6,7");
	assert_said(step, "warning: n2: mlx5_4 has no usable IP address; using 7 of 8");
}

TEST(a_spare_port_that_one_node_uses_blames_no_other)
{
	roce_nodes(4);
	EACH(host, cluster.hosts)
		add_roce(host, "mlx5_8", 0, 400, host->number == 1 ? "192.168.9.1/24" : "");

	struct step step = launch();
	assert_silent(step);
	assert_ports(step, ALL_RAILS);
}

TEST(a_mistyped_or_repeated_address_is_named_for_what_it_is)
{
	roce_nodes(4);
	readdress(N(2), "mlx5_4", "10.140.0.2/16");
	assert_said(launch(),
		    "warning: n2: mlx5_4 has no route to the other nodes' ports; using 7 of 8");
	readdress(N(2), "mlx5_4", "10.104.0.3/16");
	assert_said(launch(),
		    "warning: n[2-3]: mlx5_4 has the same IP address as another node; using 7");
}

TEST(a_mistyped_address_with_a_gateway_is_blamed_and_not_those_who_miss_it)
{
	roce_nodes(6);
	readdress(N(2), "mlx5_0", "10.140.0.2/16");
	add_route(N(2), "rdma0", "10.100.0.0/16");
	assert_said(launch(),
		    "warning: n2: mlx5_0 has no route to the other nodes' ports; using 7 of 8");
}

TEST(a_port_cabled_elsewhere_is_no_rail)
{
	virtual_nodes(2);
	EACH(host, cluster.hosts) {
		add_roce(host, "mlx5_0", 0, 200, fmt("10.7.%d.2/24", host->number));
		add_roce(host, "mlx5_1", 0, 200, address_in(host, "10.100"));
	}

	struct step step = launch();
	assert_silent(step);
	assert_ports(step, "1");
}

static void leaves(int nodes, int on_first_leaf)
{
	plain_nodes(nodes);
	EACH(host, cluster.hosts)
		for (int rail = 0; rail < 2; rail++) {
			add_roce(host, fmt("mlx5_%d", rail), rail, 400,
				 fmt("10.10%d.%d.%d/24", rail, host->number > on_first_leaf,
				     host->number));
			add_route(host, fmt("rdma%d", rail), fmt("10.10%d.0.0/16", rail));
		}
}

TEST(a_subnet_for_each_rail_and_leaf_is_still_isolated)
{
	leaves(4, 2);

	struct step step = launch();
	assert_silent(step);
	assert_ports(step, "0,1");
	assert_value(step, "NCCL_CROSS_NIC", "0");
}

TEST_LOOP(a_missing_route_to_another_leaf_is_found_on_any_node, 8)
{
	leaves(8, 6);
	N(_i + 1)->routes.n--;

	struct step step = launch();
	assert_ports(step, "0");
	assert_said(step,
		    fmt("warning: n%d: mlx5_1 has no route to the other nodes' ports; using 1 of 2",
			_i + 1));
}

TEST(two_models_are_matched_by_subnet)
{
	roce_nodes(1);
	add_host(8, 1, false);
	for (int rail = 4; rail < 8; rail++)
		add_roce(N(2), fmt("mlx5_%d", rail - 4), rail - 4, 200,
			 fmt("10.10%d.0.2/16", rail));
	assert_ports(launch(), "4,5,6,7 | 0,1,2,3");
}

TEST(swapped_cables_are_named)
{
	roce_nodes(3);
	readdress(N(2), "mlx5_1", "10.102.0.2/16");
	readdress(N(2), "mlx5_2", "10.101.0.2/16");

	struct step step = launch();
	assert_value(step, "NCCL_IB_SUBNET_AWARE_ROUTING", "1");
	assert_value(step, "NCCL_IB_SUBNET_PREFIX_LEN", "16");
	assert_said(step, "--exclude=n2 avoids this [rails-crossed]");
}

TEST(three_nodes_cabled_as_a_triangle_keep_both_ports)
{
	virtual_nodes(3);
	EACH(host, cluster.hosts)
		for (int i = 0; i < 2; i++)
			add_roce(host, fmt("mlx5_%d", i), 0, 200,
				 fmt("192.168.%d.%d/24", (host->number + i) % 3, host->number));

	struct step step = launch();
	assert_silent(step);
	assert_ports(step, "0,1");
	assert_value(step, "NCCL_IB_SUBNET_AWARE_ROUTING", "1");
}

TEST(rails_in_one_subnet_need_arp_ignore_and_source_rules)
{
	plain_nodes(2);
	EACH(host, cluster.hosts)
		for (int rail = 0; rail < 4; rail++)
			add_roce(host, fmt("mlx5_%d", rail), rail, 400,
				 fmt("10.100.%d.%d/16", rail, host->number));
	assert_said(launch(),
		    "n[1-2]: rails share 10.100.0.0/16 without arp_ignore and source rules");
	EACH(host, cluster.hosts)
		EACH(interface, host->inventory.interfaces) {
			interface->arp_ignore = 1;
			interface->source_rule = true;
		}
	assert_silent(launch());
	assert_value(launch(), "NCCL_CROSS_NIC", "unset");
}

TEST(a_stray_first_address_is_steered_round_on_that_node)
{
	roce_nodes(2);
	readdress(N(2), "mlx5_0", "192.168.77.2/24 10.100.0.2/16");

	struct step step = launch();
	assert_silent(step);
	assert_value(step, "NCCL_IB_ADDR_RANGE", "unset | 10.96.0.0/12");
	assert_value(step, "NCCL_IB_GID_INDEX", "unset");
}

TEST(ports_with_two_addresses_end_on_one_network)
{
	plain_nodes(2);
	add_roce(N(1), "mlx5_0", 0, 400, "10.100.0.1/24 10.200.0.1/24");
	add_roce(N(2), "mlx5_0", 0, 400, "10.200.0.2/24 10.100.0.2/24");
	assert_value(launch(), "NCCL_IB_ADDR_RANGE", "unset | 10.100.0.0/24");
	cluster.config = "[site]\nrdma-network = 10.200.0.0/16";
	assert_value(launch(), "NCCL_IB_ADDR_RANGE", "10.200.0.0/24 | unset");
}

TEST(the_index_is_the_last_resort_and_then_a_warning)
{
	plain_nodes(2);
	EACH(host, cluster.hosts)
		for (int rail = 0; rail < 2; rail++)
			add_roce(host, fmt("mlx5_%d", rail), rail, 400,
				 address_in(host, rail ? "10.200" : "10.100"));
	readdress(N(2), "mlx5_0", "10.150.0.2/24 10.100.0.2/16");
	assert_said(launch(),
		    "n2: NCCL's own choice of GID selects an address on another network on mlx5_0");
	readdress(N(2), "mlx5_1", "10.151.0.2/24 10.200.0.2/16");
	assert_value(launch(), "NCCL_IB_GID_INDEX", "unset | 5");
	assert_silent(launch());
}

TEST(a_vlan_above_the_port_carries_the_rail)
{
	roce_nodes(2);
	EACH(host, cluster.hosts) {
		link_named(host, "rdma0")->name = "rdma0.100";
		EACH(gid, port_named(host, "mlx5_0")->gids)
			gid->interface = "rdma0.100";
	}
	route_all_rails();

	struct step step = launch();
	assert_ports(step, ALL_RAILS);
	assert_value(step, "NCCL_CROSS_NIC", "unset");
}

TEST_LOOP(ipv6_is_used_only_where_there_is_no_ipv4, 2)
{
	plain_nodes(2);
	EACH(host, cluster.hosts)
		add_roce(host, "mlx5_0", 0, 400,
			 fmt("fd93::%d/64 %s", host->number, _i ? address_in(host, "10.100") : ""));

	struct step step = launch();
	assert_silent(step);
	assert_value(step, "NCCL_IB_ADDR_FAMILY", _i ? "unset" : "AF_INET6");
}

TEST(link_local_ports_count_when_there_are_no_others)
{
	plain_nodes(2);
	EACH(host, cluster.hosts)
		add_roce(host, "mlx5_0", 0, 400, "");
	assert_ports(launch(), "0");
	assert_value(launch(), "NCCL_IB_GID_INDEX", "unset");
	cluster.profile = "roce-dscp26";
	assert_value(launch(), "NCCL_IB_GID_INDEX", "1");
	assert_silent(launch());
}

TEST(a_class_forced_in_sysfs_is_adopted_and_a_rival_profile_is_told)
{
	roce_nodes(3);
	EACH(host, cluster.hosts)
		EACH(port, host->inventory.ports)
			port->forced_class = 236;
	assert_value(launch(), "NCCL_IB_TC", "236");
	assert_silent(launch());
	cluster.profile = "roce-dscp26";
	assert_said(
		launch(),
		"n[1-3]: sysfs forces traffic class 236 (DSCP 59); it overrides NCCL_IB_TC=104");
	cluster.profile = NULL;
	EACH(port, N(2)->inventory.ports)
		port->forced_class = NO_CLASS;
	assert_value(launch(), "NCCL_IB_TC", "unset");
	assert_said(launch(), "n2: the traffic class forced in sysfs is none, not 236");
}

TEST_LOOP(of_two_nodes_the_one_whose_rails_lost_their_addresses_is_blamed, 2)
{
	virtual_nodes(2);
	EACH(host, cluster.hosts) {
		for (int rail = 0; rail < 2; rail++)
			add_roce(host, fmt("mlx5_%d", rail), rail, 400,
				 address_in(host, fmt("10.10%d", rail)));
		add_roce(host, "mlx5_8", 9, 100, address_in(host, "10.5"));
	}
	for (int rail = 0; rail < 2; rail++) {
		const char *device = fmt("mlx5_%d", rail);

		readdress(N(2), device, "");
		if (_i)
			take_down(N(2), device);
	}

	struct step step = launch();
	assert_value(step, "NCCL_NET", "Socket");
	assert_said(step, "--exclude=n2 avoids this [tcp-fallback]");
	cluster.profile = "roce";
	assert_said(launch(), "--exclude=n2 avoids this [fabric-missing]");
}

TEST(a_zeroconf_address_is_one_that_nccl_would_take)
{
	roce_nodes(2);
	readdress(N(2), "mlx5_0", "169.254.7.2/16 10.100.0.2/16");

	struct step step = launch();
	assert_silent(step);
	assert_value(step, "NCCL_IB_ADDR_RANGE", "unset | 10.96.0.0/12");
}

TEST(ports_without_addresses_do_not_outvote_infiniband)
{
	plain_nodes(2);
	EACH(host, cluster.hosts) {
		add_ib(host, "mlx5_0", 0, 200);
		add_roce(host, "mlx5_1", 1, 200, "");
		add_roce(host, "mlx5_2", 1, 200, "");
	}
	assert_ports(launch(), "0");
	assert_silent(launch());
	take_down(N(2), "mlx5_0");
	assert_said(launch(), "n2: mlx5_0 is down; the whole step sends its data over TCP");
	take_down(N(1), "mlx5_0");
	assert_ports(launch(), "1,2");
}

TEST_LOOP(a_storage_vlan_on_a_routed_rail_is_not_the_rails_address, 2)
{
	plain_nodes(3);
	EACH(host, cluster.hosts)
		for (int rail = 0; rail < 2; rail++)
			add_roce(host, fmt("mlx5_%d", rail), rail, 400,
				 fmt("10.10%d.%d.1/31 %s", rail, host->number,
				     rail ? "" : address_in(host, "10.5")));
	route_all_rails();
	if (_i)
		user_sets("NCCL_IB_GID_INDEX=3");

	struct step step = launch();
	assert_silent(step);
	assert_ports(step, "0,1");
	ck_assert_int_eq(step.plan.decision.choices->ports.at->gid_index, 3);
}

TEST(a_stray_first_address_is_steered_round_despite_default_routes)
{
	roce_nodes(3);
	EACH(host, cluster.hosts)
		add_route(host, "rdma0", "0.0.0.0/0");
	readdress(N(2), "mlx5_0", "192.168.77.2/24 10.100.0.2/16");
	ck_assert_str_eq(value_on(launch(), 2, "NCCL_IB_ADDR_RANGE"), "10.96.0.0/12");
}

TEST(first_addresses_that_stay_within_a_leaf_give_way)
{
	plain_nodes(4);
	EACH(host, cluster.hosts)
		add_roce(host, "mlx5_0", 0, 400,
			 fmt("10.7.%d.%d/24 %s", host->number > 2, host->number,
			     address_in(host, "10.100")));
	assert_value(launch(), "NCCL_IB_ADDR_RANGE", "10.100.0.0/16");
	assert_silent(launch());
}

TEST_LOOP(of_two_networks_on_one_rail_the_one_that_a_range_can_select_wins, 2)
{
	roce_nodes(2 + _i);
	EACH(host, cluster.hosts)
		readdress(host, "mlx5_0",
			  fmt("%s %s", address_in(host, host->number > 1 ? "10.5" : "10.100"),
			      address_in(host, host->number > 1 ? "10.100" : "10.5")));

	struct step step = launch();
	assert_silent(step);
	assert_value(step, "NCCL_IB_ADDR_RANGE", "unset | 10.96.0.0/12");
}

TEST_LOOP(a_port_with_an_address_outside_rdma_network_is_missed, 2)
{
	roce_nodes(2 + _i);
	cluster.config = "[site]\nrdma-network = 10.96.0.0/12";
	readdress(N(2), "mlx5_3", "192.168.1.2/24");
	assert_warns(launch(),
		     "n2: no port within rdma-network matches other nodes' mlx5_3; "
		     "using 7 of 8 rails on every node; --exclude=n2 avoids this [rail-dropped]");
}
