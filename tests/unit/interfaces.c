// SPDX-License-Identifier: GPL-2.0-or-later
/* Which IP network a step uses, how long that takes, and who is blamed for a better one. */
#include "tests/unit/cluster.h"

#define assert_interface(step, names) assert_value((step), "NCCL_SOCKET_IFNAME", (names))

static void fast_nodes(int count)
{
	plain_nodes(count);
	EACH(host, cluster.hosts)
		add_link(host, "fast0", 100, address_in(host, "10.5"));
}

static void move_link(struct host *host, const char *name, const char *address)
{
	struct interface *interface = link_named(host, name);

	ck_assert(address_parse(address, interface->addresses.at));
	if (interface->default_route)
		host->slurm_address = interface->addresses.at[0];
}

TEST(bridges_and_usb_links_cost_no_time)
{
	plain_nodes(3);
	EACH(host, cluster.hosts) {
		add_bridge(host, "docker0", "172.17.0.1/16");
		add_bridge(host, "cni0", fmt("10.244.%d.1/16", host->number));
		add_bridge(host, "usb0", "169.254.3.1/24")->hardware = true;
	}

	struct step step = launch();
	assert_silent(step);
	assert_interface(step, "eth0");
	assert_value(step, "GLOO_SOCKET_IFNAME", "eth0");
	assert_value(step, "NCCL_SOCKET_FAMILY", "AF_INET");
	ck_assert(!step.waited && step.rounds == 1);
}

TEST(each_node_gets_its_own_name_for_the_network)
{
	plain_nodes(2);
	add_link(N(1), "enp4s0", 100, "10.5.0.1/24");
	add_link(N(2), "enp6s0", 100, "10.5.0.2/16");
	add_link(N(2), "enp4s0", 100, "10.9.0.2/24");
	assert_interface(launch(), "enp4s0 | enp6s0");
	assert_silent(launch());
}

TEST(a_launch_never_waits_on_a_network_that_lost_on_rank)
{
	ib_nodes(3);
	EACH(host, cluster.hosts)
		add_link(host, "stor0", 100, address_in(host, "10.5"));
	PUSH(N(2)->walled, "stor0");

	struct step step = launch();
	assert_silent(step);
	assert_interface(step, "eth0");
	ck_assert(!step.waited);
}

TEST(tcp_takes_every_network_as_fast_as_the_best)
{
	fast_nodes(3);
	EACH(host, cluster.hosts)
		add_link(host, "fast1", 100, address_in(host, "10.6"));
	assert_interface(launch(), "fast0,fast1");
	assert_value(launch(), "GLOO_SOCKET_IFNAME", "fast0");
	link_named(N(2), "fast0")->carrier = false;
	assert_interface(launch(), "fast1");
	assert_said(launch(), "n2: fast0 has no carrier");
}

TEST_LOOP(a_firewall_is_blamed_on_its_own_node, 10)
{
	struct host *host = (fast_nodes(5), N(1 + _i / 2));

	*(_i & 1 ? &host->deaf : &host->walled) = text_split("fast0", "");

	struct step step = launch();
	assert_interface(step, "eth0");
	ck_assert_str_eq(
		step.said,
		fmt("snccl: warning: n%d: TCP connections over fast0 fail; using 10.0.0.0/16 instead; "
		    "--exclude=n%d avoids this [network-degraded]",
		    host->number, host->number));
}

TEST(every_faulty_node_among_many_is_blamed_at_once)
{
	fast_nodes(200);
	PUSH(N(17)->walled, "fast0");
	PUSH(N(18)->walled, "fast0");
	PUSH(N(90)->deaf, "fast0");
	PUSH(N(200)->walled, "fast0");
	assert_said(launch(), "--exclude=n[17-18,90,200] avoids this");
}

TEST(a_network_that_fails_everywhere_was_never_meant_to_work)
{
	fast_nodes(4);
	EACH(host, cluster.hosts)
		PUSH(host->walled, "fast0");

	struct step step = launch();
	assert_silent(step);
	assert_interface(step, "eth0");
}

TEST(one_slow_link_on_the_fast_network_is_named)
{
	fast_nodes(3);
	link_named(N(3), "fast0")->speed = 10000;

	struct step step = launch();
	assert_interface(step, "eth0");
	assert_said(step, "warning: n3: fast0 runs at only 10 Gb/s; using 10.0.0.0/16 instead");
}

TEST(a_routed_network_with_most_nodes_on_one_leaf_is_healthy)
{
	fast_nodes(3);
	move_link(N(3), "fast0", "10.6.0.3/16");
	EACH(host, cluster.hosts)
		add_route(host, "fast0", "10.4.0.0/14");

	struct step step = launch();
	assert_silent(step);
	assert_interface(step, "fast0");
}

TEST(routed_hosts_with_different_names_meet_on_slurms_network)
{
	ib_nodes(3);
	EACH(host, cluster.hosts) {
		move_link(host, "eth0", fmt("10.168.0.%d/31", 2 * host->number));
		link_named(host, "eth0")->name = fmt("enp%d", host->number);
		add_route(host, fmt("enp%d", host->number), "0.0.0.0/0");
	}
	assert_interface(launch(), "enp1 | enp2 | enp3");
	assert_silent(launch());
}

TEST(a_split_management_network_gives_way_and_the_whole_far_cell_is_named)
{
	ib_nodes(7);
	EACH(host, cluster.hosts) {
		move_link(host, "eth0", fmt("10.1.%d.%d/24", host->number > 4, host->number));
		add_link(host, "ib0", 400, address_in(host, "10.13"));
	}

	struct step step = launch();
	assert_interface(step, "ib0");
	assert_warns(step, "n[5-7]: TCP connections over eth0 fail; using 10.13.0.0/16 instead; "
			   "--exclude=n[5-7] avoids this [network-degraded]");
}

TEST(ipv6_serves_where_the_fast_network_has_nothing_else)
{
	plain_nodes(2);
	EACH(host, cluster.hosts)
		add_link(host, "fast0", 100, fmt("fd00:5::%d/64", host->number));
	assert_interface(launch(), "fast0");
	assert_value(launch(), "NCCL_SOCKET_FAMILY", "AF_INET6");
	assert_value(launch(), "GLOO_SOCKET_IFNAME", "fast0");
}

TEST_LOOP(a_route_by_the_slow_interface_needs_ipv6_or_an_admin, 2)
{
	plain_nodes(2);
	EACH(host, cluster.hosts)
		add_link(host, "fast0", 100,
			 fmt("10.0.5.%d/16 %s", host->number,
			     _i ? fmt("fd00::%d/64", host->number) : ""));

	struct step step = launch();
	assert_interface(step, "fast0");
	assert_value(step, "NCCL_SOCKET_FAMILY", _i ? "AF_INET6" : "AF_INET");
	ck_assert_str_eq(
		step.said,
		_i ? "" :
		     "snccl: warning: n[1-2]: traffic for fast0 leaves by eth0; no variable can change that; "
		     "as root there: ip route replace 10.0.5.0/30 dev fast0 [route-mismatch]");
}

TEST(the_policy_orders_and_excludes_interfaces)
{
	fast_nodes(2);
	cluster.config = "[site]\ninterfaces = 10.0.0.0/16, fast*";
	assert_interface(launch(), "eth0");
	cluster.config = "[site]\nexclude-interfaces = fast*";
	assert_interface(launch(), "eth0");
	cluster.config = "[site]\ninterfaces = bond0";
	assert_interface(launch(), "unset");
	assert_said(launch(), "[no-network]");
}

TEST(an_entry_of_the_policy_joins_routed_interfaces_whose_names_differ)
{
	plain_nodes(3);
	EACH(host, cluster.hosts) {
		const char *name = fmt("ens%d", host->number);

		add_link(host, name, 100, fmt("10.5.%d.1/24", host->number));
		add_route(host, name, "10.5.0.0/16");
	}
	cluster.config = "[site]\ninterfaces = 10.5.0.0/16, eth0";
	assert_interface(launch(), "ens1 | ens2 | ens3");
	assert_silent(launch());
	cluster.config = "[site]\ninterfaces = ens*";
	assert_interface(launch(), "ens1 | ens2 | ens3");
}

TEST(an_entry_of_the_policy_that_has_a_network_gets_no_mixed_one)
{
	plain_nodes(3);
	EACH(host, cluster.hosts)
		add_link(host, fmt("ens%d", host->number), 100, fmt("10.%d.0.1/24", host->number));
	cluster.config = "[site]\ninterfaces = e*";

	struct step step = launch();
	assert_interface(step, "eth0");
	assert_silent(step);
	ck_assert_int_eq(step.rounds, 1);
}

TEST(one_nodes_list_does_not_make_a_slower_network_missed)
{
	fast_nodes(3);
	cluster.config = "[nodes odd]\nmatch = n3\ninterfaces = fast0";
	assert_interface(launch(), "fast0");
	assert_silent(launch());
}

TEST(with_no_network_the_rails_are_still_chosen)
{
	ib_nodes(3);
	PUSH(N(3)->deaf, "eth0");

	struct step step = launch();
	assert_ports(step, ALL_RAILS);
	assert_interface(step, "unset");
	assert_value(step, "GLOO_SOCKET_IFNAME", "unset");
	assert_said(
		step,
		"warning: n3: TCP connections over eth0 fail; NCCL and Gloo are left to choose");
}

TEST(an_unequal_mtu_matters_where_the_data_goes)
{
	fast_nodes(3);
	link_named(N(1), "eth0")->mtu = 9000;
	assert_silent(launch());
	link_named(N(2), "fast0")->mtu = 9000;
	assert_said(launch(), "n2: the MTU on 10.5.0.0/16 is 9000, not 1500");
}

TEST(two_nodes_with_one_address_are_told_so)
{
	fast_nodes(5);
	move_link(N(4), "fast0", "10.5.0.2/16");
	assert_said(launch(),
		    "warning: n[2,4]: fast0 has the address 10.5.0.2, as another node does; using");
}

static void dual_stack_nodes(int count)
{
	plain_nodes(count);
	EACH(host, cluster.hosts)
		add_link(host, "fast0", 100,
			 fmt("%s fd00:5::%d/64", address_in(host, "10.5"), host->number));
	cluster.config = "[site]\nTP_SOCKET_IFNAME = ${ifname}";
}

TEST_LOOP(gloo_is_kept_off_an_interface_whose_ipv4_is_broken, 3)
{
	static const char *const addresses[] = { "fd00:5::2/64", "10.5.0.3/16", "169.254.0.2/16" };

	dual_stack_nodes(5);
	move_link(N(2), "fast0", addresses[_i]);

	struct step step = launch();
	assert_interface(step, "fast0");
	assert_value(step, "NCCL_SOCKET_FAMILY", "AF_INET6");
	assert_value(step, "GLOO_SOCKET_IFNAME", "unset");
	assert_value(step, "TP_SOCKET_IFNAME", "unset");
	assert_said(step, "NCCL uses IPv6 there, and Gloo is left to choose its own interface");
}

TEST(gloo_shares_slurms_ipv6_interface_if_its_ipv4_works_too)
{
	dual_stack_nodes(3);
	EACH(host, cluster.hosts)
		host->slurm_address = test_address(fmt("fd00:5::%d", host->number));

	struct step step = launch();
	assert_silent(step);
	assert_value(step, "NCCL_SOCKET_FAMILY", "AF_INET6");
	assert_value(step, "GLOO_SOCKET_IFNAME", "fast0");
	ck_assert_int_eq(step.rounds, 1);
}

TEST(over_tcp_every_match_of_the_users_list_must_work)
{
	fast_nodes(3);
	EACH(host, cluster.hosts)
		add_link(host, "eth1", 1, "192.168.100.1/24");
	user_sets("NCCL_SOCKET_IFNAME=eth0,fast0");
	assert_silent(launch());
	assert_value(launch(), "GLOO_SOCKET_IFNAME", "eth0");
	PUSH(N(3)->deaf, "fast0");
	assert_warns(
		launch(),
		"n3: TCP connections over fast0 fail; NCCL_SOCKET_IFNAME admits it, so NCCL will hang or fail; "
		"unset it, and snccl chooses [value-harmful]");
	user_sets("NCCL_SOCKET_IFNAME=eth");
	assert_said(
		launch(),
		"n[1-3]: eth1 has the address 192.168.100.1, as another node does; NCCL_SOCKET");
	assert_value(launch(), "GLOO_SOCKET_IFNAME", "eth0");
}

TEST(over_rdma_only_the_first_match_of_the_users_list_counts)
{
	roce_nodes(3);
	PUSH(N(3)->walled, "rdma2");
	user_sets("NCCL_SOCKET_IFNAME=^lo");

	struct step step = launch();
	assert_silent(step);
	ck_assert(!step.waited && step.rounds == 1);
}

TEST(equal_interfaces_in_one_subnet_are_paired_as_the_kernel_routes)
{
	plain_nodes(2);
	add_link(N(1), "fast0", 100, "10.5.0.10/24");
	add_link(N(1), "fast1", 100, "10.5.0.11/24");
	add_link(N(2), "port0", 100, "10.5.0.21/24");
	add_link(N(2), "port1", 100, "10.5.0.20/24");
	assert_interface(launch(), "fast0 | port0");
	assert_silent(launch());
}

TEST(a_name_is_exact_only_on_the_node_where_it_would_match_another)
{
	ib_nodes(2);
	add_bridge(N(2), "eth0.7", "172.17.0.1/16");
	assert_value(launch(), "NCCL_SOCKET_IFNAME", "eth0 | =eth0");
}

static void unlike_routed_nodes(bool routed)
{
	plain_nodes(3);
	EACH(host, cluster.hosts) {
		const char *name = fmt("ens%d", host->number);

		add_link(host, name, 100 * host->number, fmt("10.5.%d.1/24", host->number));
		add_route(host, routed ? name : "eth0", "10.5.0.0/16");
	}
}

TEST_LOOP(routed_interfaces_that_differ_in_name_are_a_network_if_routes_join_them, 2)
{
	unlike_routed_nodes(_i);

	struct step step = launch();
	assert_interface(step, _i ? "ens1 | ens2 | ens3" : "eth0");
	assert_silent(step);
	ck_assert(!step.waited);
}

TEST(two_nodes_are_told_that_their_faster_network_is_blocked)
{
	fast_nodes(2);
	PUSH(N(2)->walled, "fast0");
	assert_warns(
		launch(),
		"TCP connections over 10.5.0.0/16 fail between the two nodes; using 10.0.0.0/16 "
		"instead; check its links and firewalls, or list it under "
		"\"exclude-interfaces\" [network-degraded]");
}

TEST(gloo_never_loses_its_interface_in_silence)
{
	dual_stack_nodes(2);
	move_link(N(2), "fast0", "169.254.0.2/16");
	assert_value(launch(), "GLOO_SOCKET_IFNAME", "unset");
	assert_said(launch(), "IPv4 was not shown to work on the interfaces of fd00:5::/64");
}

static void ipoib_nodes(int ethernet_mbps, int ipoib_gbps)
{
	ib_nodes(3);
	EACH(host, cluster.hosts) {
		link_named(host, "eth0")->speed = ethernet_mbps;
		add_link(host, "stor0", 800, address_in(host, "10.5"));
		add_link(host, "ib0", ipoib_gbps, address_in(host, "10.13"))->hardware = true;
		add_link(host, "ib1", ipoib_gbps, address_in(host, "10.14"))->hardware = true;
	}
}

static const struct {
	int ethernet_mbps, ipoib_gbps;
	const char *interfaces;
} bootstraps[] = {
	{ 25000, 400, "eth0" }, { 10000, 400, "ib0,ib1" }, { 1000, 400, "ib0,ib1" },
	{ 0, 400, "ib0,ib1" },	{ 1000, 0, "ib0,ib1" },	   { 10000, 10, "eth0" },
};

TEST_LOOP(bootstrap_keeps_nccls_ipoib_only_beside_a_slow_ethernet, COUNT(bootstraps))
{
	ipoib_nodes(bootstraps[_i].ethernet_mbps, bootstraps[_i].ipoib_gbps);
	assert_interface(launch(), bootstraps[_i].interfaces);
	assert_silent(launch());
}

TEST(only_proven_ipoib_is_kept)
{
	ipoib_nodes(1000, 400);
	link_named(N(2), "ib0")->carrier = false;
	assert_interface(launch(), "ib1");
	assert_silent(launch());
	PUSH(N(3)->walled, "ib1");
	assert_interface(launch(), "eth0");
	assert_said(launch(), "n3: TCP connections over ib1 fail");
}

TEST(a_one_node_job_gets_no_interface)
{
	ib_nodes(1);
	cluster.profile = "torch";

	struct step step = launch();
	assert_ports(step, ALL_RAILS);
	assert_interface(step, "unset");
	assert_value(step, "NCCL_SOCKET_FAMILY", "unset");
	assert_value(step, "GLOO_SOCKET_IFNAME", "unset");
	assert_value(step, "MASTER_ADDR", "127.0.0.1");
	assert_value(step, "PET_LOCAL_ADDR", "127.0.0.1");
	assert_silent(step);
}

static void set_master(const char *address)
{
	EACH(host, cluster.hosts)
		host->master_host = address;
}

TEST(the_jobs_own_master_is_checked_against_the_trials)
{
	fast_nodes(4);
	set_master("10.5.0.1");
	assert_silent(launch());
	PUSH(N(3)->deaf, "fast0");
	ck_assert(!strstr(launch().said, "MASTER_ADDR"));
	PUSH(N(3)->walled, "fast0");
	assert_said(launch(),
		    "warning: MASTER_ADDR is 10.5.0.1, to which TCP connections have just failed; "
		    "PyTorch's ranks will wait for each other in vain; set it to 10.0.0.1, or");
	set_master("10.0.0.1");
	ck_assert(!strstr(launch().said, "MASTER_ADDR"));
}

TEST(a_master_on_a_bridge_that_every_node_has_is_told)
{
	plain_nodes(3);
	EACH(host, cluster.hosts)
		add_bridge(host, "docker0", "172.17.0.1/16");
	set_master("172.17.0.1");
	assert_said(launch(), "MASTER_ADDR is 172.17.0.1, a virtual interface that other nodes");
	set_master("127.0.0.1");
	assert_silent(launch());
}
