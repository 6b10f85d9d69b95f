// SPDX-License-Identifier: GPL-2.0-or-later
/* Which ports are rails on the kinds of machine that people buy, and which are for something else.
 */
#include "decide/rails/rails.h"

#include "decide/offer.h"
#include "tests/unit/cluster.h"

#define B200 0x10de2901

static const char *role_of(struct step step, const char *device)
{
	EACH(port, step.plan.decision.roles.at->ports)
		if (text_equal(port->port->device, device))
			return fmt("%s: %s", role_name(port->role), port->reason);
	return "none";
}

TEST(a_slow_card_beside_a_gpu_does_not_shut_out_a_fast_one_on_a_root_port)
{
	plain_nodes(2);
	EACH(host, cluster.hosts) {
		add_roce(host, "mlx5_0", 1, 25, address_in(host, "10.5"));
		add_ib(host, "mlx5_1", 9, 400);
	}

	struct step step = launch();
	assert_silent(step);
	assert_ports(step, "1");
	assert_contains(role_of(step, "mlx5_0"),
			"storage: its model's rails are InfiniBand at 400 Gb/s");
}

TEST(a_rail_for_each_gpu_outweighs_a_few_faster_cards_on_root_ports)
{
	plain_nodes(2);
	EACH(host, cluster.hosts) {
		add_ib_rails(host, 8, 100);
		for (int i = 8; i < 11; i++)
			add_ib(host, fmt("mlx5_%d", i), i, 400);
	}
	assert_ports(launch(), ALL_RAILS);
}

static void fast_front_end_and_storage(bool storage)
{
	roce_nodes(3);
	EACH(host, cluster.hosts) {
		add_front_end(host, "mlx5_8", 0, 400);
		if (storage)
			add_roce(host, "mlx5_9", 4, 400, address_in(host, "10.5"));
	}
}

TEST(cards_as_fast_as_routed_rails_are_told_by_their_routes)
{
	fast_front_end_and_storage(true);
	EACH(host, cluster.hosts)
		for (int rail = 0; rail < 8; rail++)
			add_route(host, fmt("rdma%d", rail), "10.96.0.0/11");

	struct step step = launch();
	assert_silent(step);
	assert_ports(step, ALL_RAILS);
	assert_value(step, "NCCL_CROSS_NIC", "unset");
	ck_assert_str_eq(role_of(step, "mlx5_8"),
			 "front-end: it carries Slurm or the default route");
	ck_assert_str_eq(role_of(step, "mlx5_9"), "storage: no route joins it to the rails");
}

TEST_LOOP(a_dead_leaf_does_not_move_the_job_onto_the_front_end, 2)
{
	fast_front_end_and_storage(false);
	if (_i)
		route_all_rails();
	assert_ports(launch(), ALL_RAILS);
	EACH(host, cluster.hosts)
		take_down(host, "mlx5_0");
	assert_ports(launch(), "1,2,3,4,5,6,7");
	assert_said(
		launch(),
		"n[1-3]: mlx5_0 is down; using 7 of 8 rails on every node; have the ports repaired");
}

TEST(storage_that_looks_just_like_an_isolated_rail_is_used_with_a_warning)
{
	fast_front_end_and_storage(true);

	struct step step = launch();
	assert_ports(step, "0,1,2,3,4,9,5,6,7");
	assert_said(step,
		    "9 ports look like rails for 8 GPUs, and one of mlx5_4,mlx5_9 may be storage");
	cluster.config = "[site]\nhcas = mlx5_[0-7]";
	assert_silent(launch());
}

TEST(infiniband_storage_that_looks_like_a_rail_is_found_out_by_the_handshake)
{
	ib_nodes(3);
	EACH(host, cluster.hosts) {
		add_ib(host, "mlx5_8", 4, 400);
		plug_into(host, "mlx5_8", "storage");
	}
	cluster.handshake = true;

	struct step step = launch();
	assert_silent(step);
	assert_ports(step, ALL_RAILS);
	assert_value(step, "NCCL_CROSS_NIC", "unset");
	ck_assert_str_eq(role_of(step, "mlx5_8"), "storage: its fabric is not the rails'");
}

TEST_LOOP(a_rail_that_also_carries_slurm_stays_a_rail, 4)
{
	(_i & 1 ? virtual_nodes : plain_nodes)(2);
	EACH(host, cluster.hosts) {
		if (_i & 2) {
			add_ib_rails(host, 8, 400);
			port_named(host, "mlx5_0")->interface = "eth0";
			continue;
		}
		add_front_end(host, "mlx5_0", 0, 400);
		for (int rail = 1; rail < 8; rail++)
			add_roce(host, fmt("mlx5_%d", rail), rail, 400,
				 address_in(host, fmt("10.10%d", rail)));
	}

	struct step step = launch();
	assert_silent(step);
	assert_ports(step, ALL_RAILS);
}

TEST(of_two_like_cards_the_one_under_slurm_is_in_doubt)
{
	virtual_nodes(2);
	EACH(host, cluster.hosts) {
		add_front_end(host, "mlx5_0", 0, 100);
		add_roce(host, "mlx5_1", 1, 100, address_in(host, "10.100"));
	}

	struct step step = launch();
	assert_ports(step, "0,1");
	assert_said(step, "mlx5_0 may be the front end and no rail");
}

TEST_LOOP(rails_that_are_out_on_every_node_do_not_promote_storage_without_a_word, 2)
{
	plain_nodes(2);
	EACH(host, cluster.hosts) {
		add_roce(host, "mlx5_8", 9, 100, address_in(host, "10.5"));
		add_roce(host, "mlx5_0", 0, 400, fmt("10.100.%d.1/24", host->number));
		if (!_i)
			continue;
		add_roce(host, "mlx5_1", 1, 400, address_in(host, "10.101"));
		take_down(host, "mlx5_0");
		take_down(host, "mlx5_1");
	}

	struct step step = launch();
	assert_ports(step, "unset");
	assert_said(step, "[rails-unmatched]");
}

TEST(rails_that_are_down_on_one_socket_everywhere_do_not_promote_its_storage_port)
{
	ib_nodes(2);
	EACH(host, cluster.hosts) {
		add_ib(host, "mlx5_8", 9, 400)->pci.numa = 1;
		for (int i = 4; i < 8; i++) {
			host->inventory.gpus.at[i].pci.numa = 1;
			port_named(host, fmt("mlx5_%d", i))->pci.numa = 1;
			take_down(host, fmt("mlx5_%d", i));
		}
	}
	assert_ports(launch(), "0,1,2,3");
}

TEST(an_infiniband_card_that_is_down_everywhere_is_missed_if_only_the_front_end_is_left)
{
	virtual_nodes(2);
	EACH(host, cluster.hosts) {
		add_front_end(host, "mlx5_0", 0, 100);
		add_ib(host, "mlx5_1", 1, 400);
		take_down(host, "mlx5_1");
	}
	assert_said(launch(), "n[1-2]: mlx5_1 is down; NCCL is left to choose");
}

TEST(a_bonded_rail_that_has_lost_a_member_is_slow)
{
	roce_nodes(2);
	EACH(host, cluster.hosts)
		EACH(port, host->inventory.ports) {
			port->interface = port->gids.at->interface;
			port->members = text_split("a b", " ");
			port->rate = 200;
		}
	assert_silent(launch());
	link_named(N(2), "rdma3")->speed = 200000;
	assert_said(launch(), "n2: mlx5_3 runs at only 200 Gb/s; using 7 of 8");
}

TEST(a_site_that_cables_every_other_rail_hears_nothing_of_the_rest)
{
	ib_nodes(2);
	EACH(host, cluster.hosts)
		for (int rail = 1; rail < 8; rail += 2)
			take_down(host, fmt("mlx5_%d", rail));
	assert_silent(launch());
	EACH(host, cluster.hosts)
		take_down(host, "mlx5_6");
	assert_said(launch(), "using 3 of 8 rails");
}

/* No port shares a switch with a GPU. Each socket has two GPUs and two rails. */
static void grace_nodes(bool roce)
{
	for (int count = 2; count; count--) {
		struct host *host = add_host(4, 0, true);

		for (int i = 0; i < 4; i++) {
			const char *device = fmt("mlx5_%d", i);

			host->inventory.gpus.at[i].pci.numa = i / 2;
			(roce ? add_roce(host, device, i, 400,
					 address_in(host, fmt("10.10%d", i))) :
				add_ib(host, device, i, 400))
				->pci.numa = i / 2;
		}
	}
}

TEST(on_grace_a_small_job_keeps_the_rails_of_its_socket)
{
	grace_nodes(false);
	take_down(N(2), "mlx5_0");
	take_down(N(2), "mlx5_1");
	N(1)->step_gpus = 1;
	N(2)->step_gpus = 4;
	assert_ports(launch(), "0,1 | 2,3");
}

TEST_LOOP(on_grace_both_ports_of_a_fast_front_end_card_are_no_rails, 2)
{
	grace_nodes(_i);
	EACH(host, cluster.hosts)
		for (int card = 8; card < 10; card++) {
			const char *address =
				add_front_end(host, fmt("front%d", card), card, 400)->pci.address;

			add_roce(host, fmt("store%d", card), card, 400,
				 address_in(host, fmt("10.%d", card)))
				->pci.address = fmt("%.11s1", address);
		}

	struct step step = launch();
	assert_silent(step);
	assert_ports(step, "0,1,2,3");
}

TEST(a_port_on_a_root_port_is_a_rail_for_a_socket_that_has_no_other)
{
	plain_nodes(2);
	EACH(host, cluster.hosts) {
		EACH(gpu, host->inventory.gpus)
			gpu->pci.numa = gpu->index / 4;
		add_ib_rails(host, 3, 400);
		add_ib(host, "mlx5_8", 8, 400);
		add_ib(host, "mlx5_9", 9, 400)->pci.numa = 1;
	}
	assert_ports(launch(), "0,1,2,9");
}

static const struct {
	int on_switches;
	int on_root_ports;
	const char *rails;
} mixed[] = {
	{ 2, 1, "0,1,8" },
	{ 6, 2, "0,1,2,3,4,5,8,9" },
	{ 4, 2, "0,1,2,3" },
	{ 7, 2, "0,1,2,3,4,5,6" },
};

TEST_LOOP(cards_on_root_ports_are_rails_if_those_on_switches_are_very_few_or_need_them,
	  COUNT(mixed))
{
	plain_nodes(3);
	EACH(host, cluster.hosts) {
		add_ib_rails(host, mixed[_i].on_switches, 400);
		for (int slot = 8; slot < 8 + mixed[_i].on_root_ports; slot++)
			add_ib(host, fmt("mlx5_%d", slot), slot, 400);
	}
	assert_ports(launch(), mixed[_i].rails);
	assert_silent(launch());
}

TEST(the_handshake_takes_back_a_card_on_a_root_port_that_has_a_fabric_of_its_own)
{
	plain_nodes(3);
	EACH(host, cluster.hosts) {
		add_ib_rails(host, 7, 400);
		add_ib(host, "mlx5_8", 9, 400);
		plug_into(host, "mlx5_8", "storage");
	}
	cluster.handshake = true;
	assert_ports(launch(), "0,1,2,3,4,5,6");
}

static void add_card(struct host *host, const char *name, int slot, int ports, int rate, int net)
{
	for (int i = 0; i < ports; i++)
		add_roce(host, fmt("%s%d", name, i), slot, rate,
			 address_in(host, fmt("10.%d", net + i)))
			->pci.address = fmt("0000:%02x:10.%d", slot, i);
}

static size_t ports_used(struct step step)
{
	return step.plan.decision.choices->ports.n;
}

TEST_LOOP(a_card_for_each_gpu_beats_storage_with_as_much_bandwidth_or_twice_that, 2)
{
	grace_nodes(true);
	EACH(host, cluster.hosts)
		for (int card = 0; card <= _i; card++)
			add_card(host, fmt("store%d_", card), 9 + card, 2, 800, 40 + 2 * card);
	assert_ports(launch(), "0,1,2,3");
	assert_silent(launch());
}

TEST(a_default_route_on_one_plane_does_not_cost_its_card)
{
	for (int count = 2; count; count--) {
		struct host *host = add_host(4, 0, true);

		for (int card = 0; card < 4; card++)
			add_card(host, fmt("r%dp", card), card, 4, 200, 100 + 4 * card);
		add_front_end(host, "mlx5_8", 9, 200);
		link_named(host, "rdma0")->default_route = true;
	}
	ck_assert_uint_eq(ports_used(launch()), 16);
	assert_silent(launch());
}

TEST(the_front_end_does_not_stand_in_for_a_card_that_left_the_bus)
{
	roce_nodes(2);
	EACH(host, cluster.hosts)
		add_front_end(host, "mlx5_8", 4, 400);
	pull_card(N(2), "mlx5_4");
	assert_ports(launch(), "0,1,2,3,5,6,7");
	assert_said(launch(), "warning: n2: no port matches other nodes' mlx5_4; using 7 of 8");
}

TEST_LOOP(of_two_nodes_with_few_rails_the_one_that_lacks_a_card_is_named, 4)
{
	virtual_nodes(2);
	EACH(host, cluster.hosts)
		for (int rail = 0; rail < 2 + _i; rail++)
			add_roce(host, fmt("mlx5_%d", rail), rail, 200,
				 address_in(host, fmt("10.10%d", rail)));
	pull_card(N(2), "mlx5_0");
	assert_said(launch(), "warning: n2: no port matches other nodes' mlx5_0");
}

TEST_LOOP(cards_in_each_others_slots_cost_nothing, 8)
{
	(_i & 1 ? virtual_nodes : plain_nodes)(3);
	cluster.config = _i & 4 ? "[site]\nrails = isolated" : "";
	EACH(host, cluster.hosts)
		for (int card = 0; card < 5; card++) {
			int slot = host->number == 2 && card < 2 ? 1 - card : card;
			const char *device = fmt("mlx5_%d", card);

			if (_i & 2)
				add_roce(host, device, slot, card ? 400 : 200,
					 address_in(host, fmt("10.10%d", card)));
			else
				add_ib(host, device, slot, card ? 400 : 200);
		}
	assert_ports(launch(), "1,2,3,4");
	assert_silent(launch());
}

TEST_LOOP(rails_that_lost_their_links_on_every_node_are_missed, 2)
{
	(_i ? virtual_nodes : plain_nodes)(2);
	EACH(host, cluster.hosts) {
		add_ib_rails(host, 8, 400);
		for (int rail = 1; rail < 8; rail += 2) {
			take_down(host, fmt("mlx5_%d", rail));
			port_named(host, fmt("mlx5_%d", rail))->lost_link = true;
		}
	}
	assert_said(launch(), "n[1-2]: mlx5_1,mlx5_3,mlx5_5,mlx5_7 are down; using 4 of 8");
	EACH(host, cluster.hosts)
		for (int rail = 0; rail < 8; rail += 2)
			take_down(host, fmt("mlx5_%d", rail));
	assert_said(launch(), "[tcp-fallback]");
}

TEST_LOOP(a_rail_that_is_slow_on_every_node_is_missed, 2)
{
	(_i ? virtual_nodes : plain_nodes)(2);
	EACH(host, cluster.hosts) {
		add_ib_rails(host, 8, 400);
		add_ib(host, "mlx5_8", 9, 100);
		port_named(host, "mlx5_2")->rate = 200;
	}
	assert_said(launch(), "n[1-2]: mlx5_2 runs at only 200 Gb/s; using 7 of 8");
}

TEST(a_slower_model_that_has_lost_most_of_its_rails_uses_the_rest)
{
	add_ib_rails(add_host(8, 0, true), 8, 400);
	add_ib_rails(add_host(8, 1, true), 8, 200);
	for (int rail = 0; rail < 6; rail++)
		take_down(N(2), fmt("mlx5_%d", rail));
	assert_ports(launch(), "0,1 | 6,7");
	assert_said(launch(), "using 2 of 8 rails on every node; --exclude=n2");
}

TEST_LOOP(a_rate_that_is_unknown_changes_nothing, 3)
{
	ib_nodes(2);
	cluster.config = "[site]\nmin-rate = 100";
	EACH(host, cluster.hosts) {
		add_roce(host, "mlx5_8", 9, 200, address_in(host, "10.5"));
		for (int rail = 0; rail < (_i ? 8 : 1) && (_i < 2 || host->number == 1); rail++)
			port_named(host, fmt("mlx5_%d", rail))->rate = 0;
	}
	assert_ports(launch(), ALL_RAILS);
	assert_silent(launch());
}

TEST(a_roce_port_has_the_speed_of_its_interface)
{
	roce_nodes(2);
	cluster.config = "[site]\nmin-rate = 200";
	EACH(host, cluster.hosts)
		EACH(port, host->inventory.ports) {
			port->interface = port->gids.at->interface;
			port->rate = 40;
		}
	assert_silent(launch());
	link_named(N(2), "rdma3")->speed = 200000;
	assert_said(launch(), "n2: mlx5_3 runs at only 200 Gb/s; using 7 of 8");
}

TEST(a_rail_that_is_down_among_hundreds_of_idle_ports_is_missed)
{
	grace_nodes(true);
	EACH(host, cluster.hosts) {
		struct port idle = *port_named(host, "mlx5_3");

		take_down(host, "mlx5_1");
		idle.state = PORT_DOWN;
		idle.gids.n = idle.rate = 0;
		for (idle.number = 2; idle.number < 300; idle.number++)
			PUSH(host->inventory.ports, idle);
	}
	assert_said(launch(), "n[1-2]: mlx5_1 is down; using 3 of 4");
}

static size_t errors_alone(int expected)
{
	struct offer offer = offer_make(&(struct offer_input){
		&N(1)->inventory, .policy = &(struct policy){ .expect_rails = expected } });

	return roles_short_alone(&offer).n;
}

TEST(a_node_with_fewer_rails_than_expected_is_sick_unless_one_merely_does_not_answer)
{
	ib_nodes(1);
	port_named(N(1), "mlx5_1")->access = ACCESS_HUNG;
	ck_assert_uint_eq(errors_alone(8), 0);
	pull_card(N(1), "mlx5_2");
	ck_assert_uint_eq(errors_alone(8), 1);
	ck_assert_uint_eq(errors_alone(7), 0);
}

TEST(a_reason_is_true_of_the_node_that_differs_from_its_model)
{
	ib_nodes(2);
	ck_assert_str_eq(role_of(launch(), "mlx5_7"), "compute: it shares a PCI switch with a GPU");
	N(1)->inventory.gpus.n--;
	ck_assert_str_eq(role_of(launch(), "mlx5_7"),
			 "compute: its model has a rail in this place");
}

static void nvswitch_nodes(uint32_t gpu_id)
{
	plain_nodes(2);
	EACH(host, cluster.hosts) {
		EACH(gpu, host->inventory.gpus)
			gpu->pci.id = gpu_id;
		for (int function = 0; function < 4; function++) {
			const char *device = fmt("mlx5_%d", function);

			add_ib(host, device, 8, 100)->pci.address = fmt("0000:08:00.%d", function);
			plug_into(host, device, host->inventory.node);
		}
	}
}

TEST(the_nvswitch_ports_of_a_blackwell_board_are_no_rails)
{
	nvswitch_nodes(B200);
	assert_silent(launch());
	assert_value(launch(), "NCCL_NET", "Socket");
	EACH(host, cluster.hosts)
		add_roce(host, "mlx5_4", 9, 200, address_in(host, "10.100"));

	struct step step = launch();
	assert_silent(step);
	assert_ports(step, "4");
	assert_contains(role_of(step, "mlx5_0"), "management");
}

TEST(on_a_board_that_no_node_can_tell_the_handshake_finds_them_out)
{
	nvswitch_nodes(0);
	EACH(host, cluster.hosts)
		add_roce(host, "mlx5_4", 9, 200, address_in(host, "10.100"));
	cluster.handshake = true;
	assert_ports(launch(), "4");
}

TEST(the_dead_planes_of_multi_plane_cards_do_not_crowd_out_the_live_ones)
{
	plain_nodes(2);
	EACH(host, cluster.hosts)
		for (int i = 0; i < 144; i++) {
			add_ib(host, fmt("mlx5_%d", i), i / 18, 200);
			if (i % 6)
				take_down(host, fmt("mlx5_%d", i));
		}

	struct step step = launch();
	assert_silent(step);
	ck_assert_uint_eq(step.plan.decision.choices->ports.n, 24);
}

TEST(the_explanation_has_one_row_for_a_port_that_is_alike_on_all_nodes)
{
	struct text text;

	ib_nodes(3);
	take_down(N(2), "mlx5_1");
	cluster.handshake = true;
	roles_explain(launch().plan.decision.roles, "", text_open(&text));

	struct strings words = text_split(text_close(&text), " \n");
	assert_contains(
		strings_join(words, " "),
		"mlx5_0 compute used, proven near the PCI switch of GPU 0 it shares a PCI switch with a GPU "
		"mlx5_1 on n[1,3] compute not used");
	assert_contains(strings_join(words, " "), "mlx5_1 on n2 compute is down");
}
