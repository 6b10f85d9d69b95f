// SPDX-License-Identifier: GPL-2.0-or-later
/* Which ports are rails, and what faults cost. RoCE's addresses and routes are in rails_roce.c. */
#include <string.h>

#include "tests/unit/cluster.h"

TEST(a_healthy_cluster_takes_one_round_and_says_nothing)
{
	ib_nodes(3);

	struct step step = launch();
	assert_silent(step);
	assert_value(step, "NCCL_IB_HCA",
		     "=mlx5_0:1,mlx5_1:1,mlx5_2:1,mlx5_3:1,mlx5_4:1,mlx5_5:1,mlx5_6:1,mlx5_7:1");
	assert_value(step, "NCCL_SOCKET_IFNAME", "eth0");
	assert_value(step, "NCCL_CROSS_NIC", "unset");
	ck_assert_int_eq(step.rounds, 1);
}

TEST(storage_ports_as_fast_as_the_rails_are_told_by_their_place)
{
	ib_nodes(2);
	EACH(host, cluster.hosts)
		add_ib(host, "mlx5_8", 9, 400);

	struct step step = launch();
	assert_silent(step);
	assert_ports(step, ALL_RAILS);
}

TEST(ports_of_another_kind_beside_the_gpus_are_no_rails)
{
	ib_nodes(2);
	EACH(host, cluster.hosts) {
		add_roce(host, "mlx5_8", 1, 400, address_in(host, "10.5"));
		add_ib(host, "mlx5_9", 2, 200);
		add_ib(host, "hfi1_0", 3, 400)->driver = "hfi1";
		add_ib(host, "mlx5_10", 4, 400);
		take_down(host, "mlx5_10");
	}

	struct step step = launch();
	assert_silent(step);
	assert_ports(step, ALL_RAILS);
}

TEST(a_dead_rail_does_not_promote_storage_of_equal_bandwidth)
{
	add_host(4, 0, true);
	add_host(4, 0, true);
	EACH(host, cluster.hosts)
		for (int i = 0; i < 12; i++)
			add_ib(host, fmt("mlx5_%d", i), i, i < 4 ? 400 : 200);
	take_down(N(1), "mlx5_2");
	assert_ports(launch(), "0,1,3");
}

TEST_LOOP(a_node_that_has_lost_every_rail_does_not_fall_back_on_its_storage_port, 4)
{
	virtual_nodes(2);
	add_host(8, _i == 3, true);
	EACH(host, cluster.hosts) {
		add_ib_rails(host, 8, 400);
		add_ib(host, "mlx5_8", 9, 100);
	}
	for (int rail = 0; rail < 8; rail++)
		if (_i == 2)
			port_named(N(3), fmt("mlx5_%d", rail))->access = ACCESS_DENIED;
		else
			(_i == 1 ? pull_card : take_down)(N(3), fmt("mlx5_%d", rail));

	struct step step = launch();
	assert_value(step, "NCCL_IB_DISABLE", "1");
	assert_value(step, "NCCL_NET", "Socket");
	assert_said(step, "--exclude=n3 avoids this [tcp-fallback]");
}

static const struct {
	enum port_state state;
	enum port_access access;
	int rate;
	const char *fact;
} faults[] = {
	{ PORT_DOWN, ACCESS_OK, 0, "is down" },
	{ PORT_INIT, ACCESS_OK, 400, "waits for the subnet manager" },
	{ PORT_ACTIVE, ACCESS_DENIED, 400, "does not open for this user" },
	{ PORT_ACTIVE, ACCESS_NO_PROVIDER, 400, "has no verbs provider" },
	{ PORT_DOWN, ACCESS_HUNG, 0, "does not answer" },
	{ PORT_ACTIVE, ACCESS_OK, 200, "runs at only 200 Gb/s" },
};

TEST_LOOP(a_faulty_port_costs_every_node_that_rail_and_is_named, 4 * COUNT(faults))
{
	(_i & 1 ? roce_nodes : ib_nodes)(_i & 2 ? 3 : 2);

	struct port *port = port_named(N(2), "mlx5_5");
	port->state = faults[_i / 4].state;
	port->access = faults[_i / 4].access;
	port->rate = faults[_i / 4].rate;
	if (port->access == ACCESS_HUNG)
		port->gids.n = 0;

	struct step step = launch();
	assert_ports(step, "0,1,2,3,4,6,7");
	ck_assert_str_eq(step.said,
			 fmt("snccl: warning: n2: mlx5_5 %s; using 7 of 8 rails on every node; "
			     "--exclude=n2 avoids this [rail-dropped]",
			     faults[_i / 4].fact));
}

TEST_LOOP(a_card_that_fell_off_the_bus_is_missed, 4)
{
	(_i & 1 ? roce_nodes : ib_nodes)(_i & 2 ? 3 : 2);
	pull_card(N(2), "mlx5_5");

	struct step step = launch();
	assert_ports(step, "0,1,2,3,4,6,7");
	assert_warns(step,
		     "n2: no port matches other nodes' mlx5_5; using 7 of 8 rails on every node; "
		     "--exclude=n2 avoids this [rail-dropped]");
}

TEST(slow_links_that_are_too_many_to_drop_are_kept_and_named)
{
	ib_nodes(3);
	for (int rail = 0; rail < 5; rail++)
		port_named(N(3), fmt("mlx5_%d", rail))->rate = 200;

	struct step step = launch();
	assert_ports(step, ALL_RAILS);
	assert_warns(
		step,
		"n3: 5 of 8 rails run below 400 Gb/s; they are kept, and set the step's pace at 200 Gb/s; "
		"--exclude=n3 avoids this [rail-slow]");
}

TEST(eight_faults_on_eight_nodes_cost_one_rail)
{
	ib_nodes(9);
	for (int rail = 0; rail < 8; rail++)
		take_down(N(rail + 1), fmt("mlx5_%d", rail));

	struct step step = launch();
	assert_said(step, "using 7 of 8 rails on every node; --exclude=n[1-8] avoids this");
	ck_assert_str_eq(ports_on(step, 3), "0,1,3,4,5,6,7");
}

TEST(a_small_job_keeps_the_port_beside_its_gpu)
{
	ib_nodes(2);
	take_down(N(2), "mlx5_0");
	EACH(host, cluster.hosts)
		host->step_gpus = 1;
	assert_ports(launch(), "0,2,3,4,5,6,7 | 1,2,3,4,5,6,7");
}

TEST(ports_are_matched_by_place_and_never_by_name)
{
	plain_nodes(2);
	for (int slot = 0; slot < 4; slot++) {
		add_ib(N(1), fmt("mlx5_%d", slot), slot, 400);
		add_ib(N(2), fmt("mlx5_%d", 3 - slot), slot, 400);
	}
	take_down(N(1), "mlx5_1");
	assert_ports(launch(), "0,2,3 | 3,1,0");
}

TEST_LOOP(two_models_of_different_speed_keep_their_own_rails, 2)
{
	add_ib_rails(add_host(8, 0, false), 8, 400);
	add_ib_rails(add_host(8, _i, false), 8, 200);

	struct step step = launch();
	assert_silent(step);
	assert_ports(step, ALL_RAILS);
}

TEST_LOOP(a_fault_on_either_of_two_models_costs_one_rail, 2)
{
	add_ib_rails(add_host(8, 0, false), 8, 400);
	add_ib_rails(add_host(8, 1, false), 8, 200);
	take_down(N(_i + 1), "mlx5_3");

	struct step step = launch();
	assert_ports(step, "0,1,2,4,5,6,7");
	assert_said(step, fmt("warning: n%d: mlx5_3 is down; using 7 of 8", _i + 1));
}

TEST_LOOP(a_dead_port_on_the_faster_model_is_missed_in_the_same_pci_place, 4)
{
	(_i & 1 ? roce_nodes : ib_nodes)(_i & 2 ? 3 : 2);
	EACH(host, cluster.hosts)
		EACH(port, host->inventory.ports)
			port->rate = host->number == 1 ? 400 : 200;
	take_down(N(1), "mlx5_6");

	struct step step = launch();
	assert_ports(step, "0,1,2,3,4,5,7");
	assert_said(step, "warning: n1: mlx5_6 is down; using 7 of 8");
}

TEST(a_card_that_was_replaced_by_a_faster_one_is_still_a_rail)
{
	ib_nodes(2);
	port_named(N(2), "mlx5_3")->rate = 800;

	struct step step = launch();
	assert_silent(step);
	assert_ports(step, ALL_RAILS);
}

TEST(a_new_model_among_old_ones_does_not_use_its_storage_ports)
{
	for (int i = 0; i < 3; i++)
		add_ib_rails(add_host(8, 0, true), 8, 200);
	add_ib_rails(add_host(8, 1, true), 8, 400);
	add_ib(N(4), "mlx5_8", 9, 200);
	add_ib(N(4), "mlx5_9", 10, 200);

	struct step step = launch();
	assert_silent(step);
	assert_ports(step, ALL_RAILS);
}

TEST(an_uncabled_port_on_one_model_is_not_news)
{
	ib_nodes(1);
	add_ib_rails(add_host(8, 1, false), 8, 400);
	add_ib(N(2), "mlx5_8", 2, 400);
	take_down(N(2), "mlx5_8");

	struct step step = launch();
	assert_silent(step);
	assert_ports(step, ALL_RAILS);
}

TEST(a_model_with_fewer_ports_sets_the_number)
{
	ib_nodes(2);
	add_ib_rails(add_host(8, 1, false), 4, 200);

	struct step step = launch();
	assert_ports(step, "0,1,2,3");
	assert_warns(step,
		     "n3: the hardware has only 4 rail ports; using 4 of 8 rails on every node; "
		     "--exclude=n3 avoids this [rail-dropped]");
}

TEST(both_ports_of_a_two_port_card_are_rails)
{
	plain_nodes(2);
	EACH(host, cluster.hosts) {
		struct pci card = add_ib(host, "mlx4_0", 0, 56)->pci;
		struct port *second = add_ib(host, "mlx4_0", 0, 56);

		second->number = 2;
		second->pci = card;
	}
	assert_value(launch(), "NCCL_IB_HCA", "=mlx4_0:1,mlx4_0:2");
	N(2)->inventory.ports.at[1].state = PORT_INIT;
	assert_said(launch(), "n2: mlx4_0:2 waits for the subnet manager; using 1 of 2");
}

TEST(a_card_with_two_virtual_functions_beside_it_is_one_rail)
{
	ib_nodes(2);

	const char *card = port_named(N(1), "mlx5_2")->pci.address;
	add_ib(N(1), "mlx5_8", 2, 400)->physical_function = card;
	add_ib(N(1), "mlx5_9", 2, 400)->physical_function = card;

	struct step step = launch();
	assert_silent(step);
	assert_ports(step, ALL_RAILS);
}

TEST_LOOP(no_list_passes_the_32_entries_that_nccl_reads, 2)
{
	virtual_nodes(2);
	EACH(host, cluster.hosts)
		for (int i = 0; i < 40; i++)
			add_ib(host, fmt("mlx5_%d", i), i, 100);
	cluster.config = _i ? "[site]\nrails = isolated" : "";

	struct step step = launch();
	assert_silent(step);
	ck_assert_uint_eq(text_split(ports_on(step, 0), ",").n, 32);
}

TEST_LOOP(efa_and_slingshot_are_left_to_their_plugins, 2)
{
	plain_nodes(2);
	EACH(host, cluster.hosts) {
		host->inventory.external_fabric = _i ? "slingshot" : "efa";
		add_ib(host, "rdmap16s27", 0, 100)->link_layer = LINK_OTHER;
		add_link(host, "hsn0", 200, address_in(host, "10.50"));
		add_link(host, "hsn1", 200, address_in(host, "10.51"));
	}

	struct step step = launch();
	assert_silent(step);
	assert_ports(step, "unset");
	assert_value(step, "NCCL_IB_DISABLE", "unset");
	assert_value(step, "NCCL_SOCKET_IFNAME", "hsn0,hsn1");
}

TEST(one_node_without_efa_is_named)
{
	plain_nodes(3);
	N(1)->inventory.external_fabric = N(2)->inventory.external_fabric = "efa";
	assert_value(launch(), "NCCL_NET", "Socket");
	assert_warns(
		launch(),
		"n3: there is no efa adapter, unlike on other nodes; the whole step sends its data over TCP; "
		"--exclude=n3 avoids this [tcp-fallback]");
	user_sets("NCCL_NET=AWS Libfabric");
	assert_said(launch(), "warning: n3: there is no efa adapter");
	cluster.profile = "efa";
	assert_fails(launch(),
		     "n3: there is no efa adapter, unlike on other nodes; the profile needs one; "
		     "--exclude=n3 avoids this [fabric-missing]");
	N(1)->inventory.external_fabric = N(2)->inventory.external_fabric = "";
	assert_said(launch(), "finds no EFA adapter; NCCL is left to choose");
}

TEST_LOOP(one_node_without_rdma_sends_the_step_over_tcp, 4)
{
	(_i & 1 ? roce_nodes : ib_nodes)(_i & 2 ? 2 : 1);
	plain_nodes(1);

	struct step step = launch();
	assert_value(step, "NCCL_NET", "Socket");
	ck_assert_str_eq(
		step.said,
		fmt("snccl: warning: n%zu: there is no RDMA port; the whole step sends its data over TCP; "
		    "--exclude=n%zu avoids this [tcp-fallback]",
		    cluster.hosts.n, cluster.hosts.n));
}

TEST(infiniband_and_roce_nodes_meet_over_tcp)
{
	ib_nodes(1);
	roce_nodes(2);
	assert_said(launch(),
		    "n1: the ports are InfiniBand, where the others have RoCE; the whole step");
}

TEST_LOOP(a_roce_card_in_one_node_does_not_outvote_the_fabric_of_all, 2)
{
	(_i ? plain_nodes : virtual_nodes)(2);
	EACH(host, cluster.hosts)
		add_ib_rails(host, 1, 100);
	add_roce(N(1), "mlx5_1", 1, 400, "10.5.0.1/24");

	struct step step = launch();
	assert_silent(step);
	assert_ports(step, "0");
}

TEST(ports_that_nobody_cabled_mean_tcp_without_a_word)
{
	plain_nodes(2);
	EACH(host, cluster.hosts) {
		add_ib_rails(host, 1, 400);
		take_down(host, "mlx5_0");
	}

	struct step step = launch();
	assert_silent(step);
	assert_value(step, "NCCL_IB_DISABLE", "unset");
}

TEST(a_dead_subnet_manager_is_news)
{
	plain_nodes(2);
	EACH(host, cluster.hosts)
		add_ib(host, "mlx5_0", 0, 400)->state = PORT_INIT;
	assert_said(
		launch(),
		"n[1-2]: mlx5_0 waits for the subnet manager; the whole step sends its data over TCP; have the subnet manager");
}

TEST(a_node_without_gpus_has_no_vote_and_gets_no_rails)
{
	add_host(0, 1, false);
	ib_nodes(2);

	struct step step = launch();
	assert_silent(step);
	assert_ports(step, "unset | " ALL_RAILS);
	assert_value(step, "NCCL_SOCKET_IFNAME", "eth0");
}

TEST(a_profile_that_needs_a_missing_fabric_fails_the_step)
{
	ib_nodes(2);
	cluster.profile = "roce";
	assert_fails(
		launch(),
		"n[1-2]: there are InfiniBand ports, but no RoCE port; the profile needs RoCE; "
		"choose the profile of this cluster's fabric, or \"auto\" [fabric-missing]");
}

TEST(a_one_node_job_never_fails_for_lack_of_a_fabric)
{
	plain_nodes(1);
	cluster.profile = "ib";
	assert_silent(launch());
}

TEST(min_rails_fails_the_step_and_names_the_port)
{
	ib_nodes(3);
	cluster.config = "[site]\nmin-rails = 8";
	assert_silent(launch());
	take_down(N(2), "mlx5_5");
	assert_fails(launch(), "n2: mlx5_5 is down; that leaves 7 rails, and min-rails is 8; "
			       "--exclude=n2 avoids this [too-few-rails]");
}

TEST(min_rate_keeps_many_slow_ports_from_outvoting_the_rails)
{
	virtual_nodes(2);
	EACH(host, cluster.hosts)
		for (int i = 0; i < 8; i++)
			add_ib(host, fmt("mlx5_%d", i), i, i ? 100 : 400);
	cluster.config = "[site]\nmin-rate = 200";

	struct step step = launch();
	assert_silent(step);
	assert_ports(step, "0");
}

TEST(a_filter_on_some_nodes_evens_out_on_all_without_a_word)
{
	ib_nodes(3);
	cluster.config = "[nodes old]\nmatch = n[2-3]\nexclude-hcas = mlx5_[67]";

	struct step step = launch();
	assert_silent(step);
	assert_ports(step, "0,1,2,3,4,5");
}

TEST(a_filter_on_all_nodes_hides_no_missing_card)
{
	ib_nodes(3);
	cluster.config = "[site]\nexclude-hcas = mlx5_7";
	pull_card(N(2), "mlx5_1");
	assert_said(launch(), "n2: no port matches other nodes' mlx5_1; using 6 of 7");
}

static void give_pkeys(struct host *host, int at)
{
	EACH(port, host->inventory.ports)
		for (int i = 0; i <= at; i++)
			PUSH(port->pkeys, i < at ? 0x7fff : 0x8012);
}

TEST(each_node_gets_its_own_index_of_the_pkey)
{
	ib_nodes(2);
	give_pkeys(N(1), 1);
	give_pkeys(N(2), 2);
	cluster.config = "[site]\npkey = 0x8012";
	assert_value(launch(), "NCCL_IB_PKEY", "1 | 2");
	port_named(N(2), "mlx5_1")->pkeys.n = 1;
	assert_said(launch(), "n2: mlx5_1 lacks the policy's pkey; using 7 of 8");
	port_named(N(1), "mlx5_4")->pkeys.at[0] = 0x8012;
	assert_said(launch(), "n1: pkey 0x8012 is not at one index on all rails");
}

TEST(the_minority_is_named_where_nodes_differ)
{
	ib_nodes(5);
	port_named(N(1), "mlx5_3")->mtu = 2048;
	N(2)->inventory.gpu_driver = "570.10";
	N(3)->step_gpus = 0xf;
	N(4)->inventory.memlock = 65536;

	struct step step = launch();
	assert_said(step, "n1: the rails' RDMA MTU is 2048, not 4096 as on the other nodes");
	assert_said(step, "n2: the GPU driver is 570.10, not 550.90");
	assert_said(step, "n3: the step's number of GPUs is 4, not 8");
	assert_said(step, "n4: the memlock limit is 64 KiB");
	assert_ports(step, ALL_RAILS);
}

TEST(a_net_plugin_is_loaded_on_all_nodes_or_none)
{
	ib_nodes(3);
	cluster.config = "[site]\nnet-plugin = spcx, ibext";
	assert_said(launch(), "no node has the net plugin spcx or ibext");
	N(1)->net_plugins = N(2)->net_plugins = text_split("spcx ibext", " ");
	assert_said(launch(), "n3: the net plugin spcx is missing");
	assert_value(launch(), "NCCL_NET_PLUGIN", "none");
	PUSH(N(3)->net_plugins, "ibext");
	assert_value(launch(), "NCCL_NET_PLUGIN", "ibext");
}

TEST(a_thousand_faulty_nodes_get_one_readable_line)
{
	ib_nodes(2000);
	for (int i = 1; i <= 1000; i++)
		take_down(N(2 * i), fmt("mlx5_%d", i % 8));

	struct step step = launch();
	assert_said(step, "using 7 of 8 rails on every node");
	ck_assert_ptr_null(strchr(step.said, '\n'));
	ck_assert_uint_lt(strlen(step.said), 1000);
}

TEST(a_fault_on_every_node_gets_its_own_remedy_and_no_exclude_list)
{
	ib_nodes(2);
	EACH(host, cluster.hosts)
		port_named(host, "mlx5_0")->access = ACCESS_DENIED;
	assert_said(launch(), "using 7 of 8 rails on every node; have /dev/infiniband");
}

TEST_LOOP(where_no_host_has_a_provider_the_job_may_bring_its_own, 3)
{
	roce_nodes(2);
	EACH(host, cluster.hosts)
		EACH(port, host->inventory.ports)
			port->access = ACCESS_NO_PROVIDER;
	cluster.profile = _i ? "roce" : "auto";
	cluster.config = _i == 2 ? "[site]\nmin-rails = 8\nNCCL_IB_HCA = mlx5" : "";

	struct step step = launch();
	assert_value(step, "NCCL_IB_DISABLE", "unset");
	assert_value(step, "NCCL_NET", "unset");
	assert_said(step, "have no verbs provider; NCCL is left to choose");
	assert_said(step, "[provider-missing]");
	ck_assert(!findings_fatal(step.plan.findings));
}

TEST(a_provider_in_the_image_would_not_help_a_node_without_ports)
{
	ib_nodes(1);
	plain_nodes(1);
	EACH(port, N(1)->inventory.ports)
		port->access = ACCESS_NO_PROVIDER;
	assert_value(launch(), "NCCL_NET", "Socket");
}

TEST(a_port_that_hcas_names_exactly_is_a_rail_and_a_pattern_only_filters)
{
	ib_nodes(2);
	EACH(host, cluster.hosts) {
		add_ib(host, "mlx5_8", 9, 400);
		add_ib(host, "mlx5_9", 10, 200);
	}
	cluster.config = "[site]\nhcas = mlx5_*";
	assert_ports(launch(), ALL_RAILS);
	cluster.config = "[site]\nhcas = mlx5_[0-7], mlx5_8, mlx5_9:1, ibp0s0";
	assert_ports(launch(), ALL_RAILS ",8,9");
	assert_silent(launch());
	port_named(N(2), "mlx5_8")->rate = 100;
	assert_said(launch(), "n2: mlx5_8 runs at only 100 Gb/s; using 9 of 10");
	cluster.config = "[site]\nhcas = mlx5_0, mlx5_9\nexclude-hcas = mlx5_9";
	assert_ports(launch(), "0");
}

TEST(expect_rails_names_what_hcas_lists_and_a_node_lacks)
{
	ib_nodes(2);
	cluster.config = "[site]\nhcas = mlx5_[0-5], mlx5_6, mlx5_7\nexpect-rails = 8";
	assert_silent(launch());
	pull_card(N(2), "mlx5_6");
	assert_warns(launch(), "n2: no port matches other nodes' mlx5_6; using 7 of 8 rails on "
			       "every node; --exclude=n2 avoids this [rail-dropped]");
	pull_card(N(1), "mlx5_6");
	assert_ports(launch(), "0,1,2,3,4,5,7");
	assert_warns(launch(),
		     "n[1-2]: it has 7 working rails and lacks mlx5_6; expect-rails is 8; "
		     "have the ports repaired, or expect-rails lowered [rails-missing]");
	cluster.profile = "tcp";
	assert_silent(launch());
}
