// SPDX-License-Identifier: GPL-2.0-or-later
/* Who wins a variable, and what the user is told about their own values. */
#include "decide/compare.h"
#include "nccl/filter.h"
#include "tests/unit/cluster.h"

TEST_LOOP(each_layer_beats_all_below_it, LAYER_NODES_PIN + 1)
{
	static const char *const sections[] = {
		[LAYER_DEFAULT_PROFILE] = "[profile usual]\n",
		[LAYER_SITE] = "[site]\n",
		[LAYER_PARTITION] = "[partition main]\n",
		[LAYER_NODES] = "[nodes all]\nmatch = n[1-2]\n",
		[LAYER_NAMED_PROFILE] = "[profile named]\n",
	};
	static const int pins[] = { [LAYER_SITE] = LAYER_SITE_PIN,
				    [LAYER_PARTITION] = LAYER_PARTITION_PIN,
				    [LAYER_NODES] = LAYER_NODES_PIN,
				    [LAYER_NAMED_PROFILE] = LAYER_PROFILE_PIN };
	static const int outside[] = { LAYER_USER_ENVIRONMENT, LAYER_USER_FILE, LAYER_SYSTEM_FILE };

	roce_nodes(2);
	EACH(host, cluster.hosts)
		EACH(port, host->inventory.ports)
			port->forced_class = LAYER_DETECTED;
	cluster = (struct cluster){ cluster.hosts, "", "named", "usual", "main", false };
	for (int layer = LAYER_NAMED_PROFILE; layer >= LAYER_DEFAULT_PROFILE; layer--) {
		cluster.config = fmt("%s%s", cluster.config, sections[layer]);
		if (pins[layer] && pins[layer] <= _i)
			cluster.config =
				fmt("%spin NCCL_IB_TC = %d\n", cluster.config, 8 * pins[layer]);
		else if (layer <= _i)
			cluster.config = fmt("%sNCCL_IB_TC = %d\n", cluster.config, 8 * layer);
	}
	for (size_t i = 0; i < COUNT(outside); i++)
		if (outside[i] <= _i)
			set_in(outside[i], fmt("NCCL_IB_TC=%d", 8 * outside[i]));
	assert_value(launch(), "NCCL_IB_TC", fmt("%d", 8 * _i));
}

TEST(a_user_who_loses_to_a_pin_is_told)
{
	roce_nodes(2);
	cluster.config = "[site]\npin NCCL_IB_TC = 106";
	user_sets("NCCL_IB_TC=96");
	assert_warns(
		launch(),
		"n[1-2]: NCCL_IB_TC is pinned to 106 by snccl.conf:2; the value 96 from your environment "
		"is not used; remove it from your script [value-pinned]");
	cluster.profile = "none";
	assert_value(launch(), "NCCL_IB_TC", "106");
	assert_ports(launch(), "unset");
}

TEST(ignore_user_drops_the_environment_and_the_file)
{
	roce_nodes(2);
	cluster.config = "[site]\nignore-user = NCCL_IB_HCA, NCCL_P2P_*";
	user_sets("NCCL_IB_HCA=mlx5_1");
	set_in(LAYER_USER_FILE, "NCCL_P2P_DISABLE=1");

	struct step step = launch();
	assert_ports(step, ALL_RAILS);
	assert_value(step, "NCCL_P2P_DISABLE", "unset");
	assert_said(step, "NCCL_P2P_DISABLE=1 from ~/.nccl.conf:1 is dropped");
}

TEST(folders_go_before_the_users_path_strongest_first)
{
	ib_nodes(2);
	cluster.config =
		"[site]\nprepend LD_LIBRARY_PATH = /site:/both\n[profile own]\nprepend LD_LIBRARY_PATH = /both";
	cluster.profile = "own";
	assert_value(launch(), "LD_LIBRARY_PATH", "/both:/site");
	user_sets("LD_LIBRARY_PATH=/home/lib");
	assert_value(launch(), "LD_LIBRARY_PATH", "/both:/site:/home/lib");
}

TEST(facts_fill_the_policys_values_but_never_the_users)
{
	roce_nodes(2);
	cluster.config =
		"[site]\nhcas = mlx5_0\nA = ${ifname} ${address} ${master_addr} ${hcas} ${gid_index}\nB = ${tc}";
	user_sets("NCCL_DEBUG_FILE=${node}");

	struct step step = launch();
	ck_assert_str_eq(value_on(step, 2, "A"), "eth0 10.0.0.2 10.0.0.1 mlx5_0:1 3");
	assert_value(step, "B", "unset");
	assert_value(step, "NCCL_DEBUG_FILE", "${node}");
	user_sets("NCCL_IB_TC=106");
	assert_value(launch(), "B", "106");
}

TEST(the_lists_in_etc_nccl_conf_narrow_detection)
{
	roce_nodes(2);
	set_in(LAYER_SYSTEM_FILE, "NCCL_IB_HCA==mlx5_0,mlx5_1,mlx5_2");
	set_in(LAYER_SYSTEM_FILE, "NCCL_SOCKET_IFNAME=rdma");
	take_down(N(2), "mlx5_0");
	assert_ports(launch(), "1,2");
	assert_value(launch(), "NCCL_SOCKET_IFNAME", "rdma1");
}

TEST(gloo_follows_the_users_interface)
{
	roce_nodes(2);
	user_sets("NCCL_SOCKET_IFNAME=rdma3");

	struct step step = launch();
	assert_silent(step);
	assert_value(step, "NCCL_SOCKET_IFNAME", "rdma3");
	assert_value(step, "GLOO_SOCKET_IFNAME", "rdma3");
}

/* On two RoCE nodes with Docker, a storage port mlx5_10 and an uncabled mlx5_9. */
static const struct {
	const char *value;
	const char *said; /* empty if it is harmless */
} own_values[] = {
	{ "NCCL_SOCKET_IFNAME=ens1f0",
	  "names ens1f0, and no interface matches; NCCL will fail to start" },
	{ "NCCL_SOCKET_IFNAME=eth0,ib0",
	  "names ib0, and no interface matches; that part of the list does nothing" },
	{ "NCCL_SOCKET_IFNAME=^docker0", "admits lo, which does not lead to the other nodes" },
	{ "NCCL_SOCKET_IFNAME=^lo", "docker0 does not reach the other nodes" },
	{ "NCCL_SOCKET_IFNAME=^lo,docker,virbr", "" },
	{ "GLOO_SOCKET_IFNAME=ens1f0",
	  "names ens1f0, and no interface matches; Gloo will fail to start" },
	{ "GLOO_SOCKET_IFNAME=eth0", "" },
	{ "NCCL_IB_HCA=mlx4", "names mlx4, and no RDMA port matches; NCCL will fall back to TCP" },
	{ "NCCL_IB_HCA=^m1x5_10", "names m1x5_10, and no RDMA port matches" },
	{ "NCCL_IB_HCA=mlx5_9", "admits no working RDMA port" },
	{ "NCCL_IB_HCA=mlx5_0,mlx5_1", "mlx5_1 in NCCL_IB_HCA also matches mlx5_10" },
	{ "NCCL_IB_HCA=mlx5", "NCCL_IB_HCA admits mlx5_10 beside the rails" },
	{ "NCCL_IB_HCA==mlx5_0,mlx5_1", "" },
	{ "NCCL_IB_GID_INDEX=7", "NCCL_IB_GID_INDEX=7 selects an empty entry on every rail" },
	{ "NCCL_IB_GID_INDEX=2", "selects RoCE v1" },
	{ "NCCL_IB_GID_INDEX=1", "selects a link-local address" },
	{ "NCCL_IB_GID_INDEX=3", "" },
	{ "NCCL_IB_ADDR_RANGE=192.168.0.0/16", "selects a link-local address" },
	{ "NCCL_IB_TC=26", "104" },
	{ "NCCL_IB_DISABLE=1", "leaves working RDMA ports idle" },
	{ "NCCL_IB_DISABLE=0", "" },
};

TEST_LOOP(a_users_value_stays_and_is_judged_against_the_hardware, COUNT(own_values))
{
	roce_nodes(2);
	EACH(host, cluster.hosts) {
		add_bridge(host, "docker0", "172.17.0.1/16");
		add_roce(host, "mlx5_10", 9, 100, address_in(host, "10.5"));
		add_roce(host, "mlx5_9", 9, 100, "");
		take_down(host, "mlx5_9");
	}
	user_sets(own_values[_i].value);

	struct step step = launch();
	assert_value(step, N(1)->user_settings.at->name, N(1)->user_settings.at->value);
	if (*own_values[_i].said)
		assert_said(step, own_values[_i].said);
	else
		assert_silent(step);
}

TEST(over_tcp_a_bridge_after_the_first_match_is_harmful_too)
{
	plain_nodes(2);
	EACH(host, cluster.hosts)
		add_link(host, "docker0", 0, "172.17.0.1/16");
	user_sets("NCCL_SOCKET_IFNAME=^lo");
	assert_said(launch(), "NCCL_SOCKET_IFNAME=^lo admits docker0, which does not lead");
}

TEST(a_users_list_with_a_dead_port_is_kept_and_called_unequal)
{
	ib_nodes(3);
	take_down(N(2), "mlx5_1");
	user_sets("NCCL_IB_HCA==mlx5_0,mlx5_1");
	assert_warns(
		launch(),
		"n2: mlx5_1 is down; NCCL_IB_HCA keeps that rail on other nodes, which can hang NCCL; "
		"unset NCCL_IB_HCA, and snccl chooses [rails-unequal]");
}

TEST(a_must_match_variable_that_differs_names_the_minority)
{
	ib_nodes(3);
	cluster.config = "[nodes stale]\nmatch = n3\nNCCL_IB_QPS_PER_CONNECTION = 4";
	assert_said(launch(),
		    "n3: NCCL_IB_QPS_PER_CONNECTION is 4, not unset as on the other nodes");
}

TEST(of_two_nodes_that_differ_neither_is_to_be_excluded)
{
	ib_nodes(2);
	cluster.config = "[nodes fresh]\nmatch = n1\ndscp = 26";
	assert_said(launch(), "slowly; give all nodes the same policy file");
}

TEST(a_site_can_make_a_finding_fatal_or_quiet)
{
	ib_nodes(2);
	take_down(N(2), "mlx5_5");
	cluster.config = "[site]\nfail = rail-dropped";
	assert_said(launch(), "snccl: error: n2");
	cluster.config = "[site]\nquiet = rail-dropped";
	assert_silent(launch());
}

static const struct {
	const char *list;
	const char *admitted; /* of a, a1 and b, all as port 1 */
} lists[] = { { "", "a a1 b" },
	      { "a", "a a1" },
	      { "=a", "a" },
	      { "^a", "b" },
	      { "^=a", "a1 b" },
	      { "=^a", "" },
	      { "=a,=b", "a" },
	      { "=a, b", "a" },
	      { "a:1", "a a1" },
	      { "a:2,b", "b" },
	      { "=a:1:0:0,,b::1", "a b" } };

TEST_LOOP(lists_are_read_as_nccl_reads_them, COUNT(lists))
{
	struct filter filter = filter_parse(lists[_i].list, FILTER_MAX_HCAS);
	struct strings names = text_split("a a1 b", " ");

	KEEP(name, names, filter_admits(&filter, *name, 1));
	ck_assert_str_eq(strings_join(names, " "), lists[_i].admitted);
}

TEST_LOOP(a_list_that_nccl_reads_as_unset_leaves_gloo_its_interface, 2)
{
	ib_nodes(2);
	user_sets(_i ? "NCCL_SOCKET_IFNAME=e" : "NCCL_SOCKET_IFNAME=");

	struct step step = launch();
	assert_value(step, "GLOO_SOCKET_IFNAME", "eth0");
	if (!_i)
		assert_said(step, "NCCL_SOCKET_IFNAME is set, but empty; it hides");
}
