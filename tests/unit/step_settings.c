// SPDX-License-Identifier: GPL-2.0-or-later
/* Settings that cannot work with the step at hand. */
#include "decide/agreement.h"
#include "nccl/node.h"
#include "probe/software.h"
#include "tests/unit/cluster.h"
#include "tests/unit/policy_help.h"

static const char *said_on(const struct node *node, const struct choice *choice)
{
	return said_by((struct plan){
		.findings = node_review(node, choice, node_variables(node, choice)).findings });
}

static void give_pkeys(int first, int second)
{
	EACH(host, cluster.hosts)
		EACH(port, host->inventory.ports) {
			port->pkeys.n = 0;
			PUSH(port->pkeys, first);
			PUSH(port->pkeys, second);
		}
}

TEST(the_agreed_partition_is_exported_as_an_index)
{
	ib_nodes(2);
	give_pkeys(0x7fff, 0x8031);

	struct step step = launch();
	struct choice choice = step.plan.decision.choices[0];
	choice.pkey = 0x8031;
	ck_assert_str_eq(variable_value(node_variables(step.nodes, &choice), "NCCL_IB_PKEY"), "1");
	ck_assert_str_eq(said_on(step.nodes, &choice), "");
	choice.pkey = 0;
	assert_contains(said_on(step.nodes, &choice),
			"index 0 selects pkey 0x7fff, a limited membership, on every rail");
}

static const char *const pkey_faults[][2] = {
	{ "NCCL_IB_PKEY=1", "NCCL_IB_PKEY=1 selects pkey 0x0031, a limited membership" },
	{ "NCCL_IB_PKEY=2", "NCCL_IB_PKEY=2 selects no pkey on every rail" },
	{ "NCCL_IB_PKEY_VALUE=0x8032", "NCCL_IB_PKEY_VALUE=0x8032 selects no pkey" },
};

TEST_LOOP(a_users_partition_that_carries_nothing_is_named, COUNT(pkey_faults))
{
	ib_nodes(2);
	give_pkeys(0xffff, 0x0031);
	user_sets(pkey_faults[_i][0]);
	assert_said(launch(), pkey_faults[_i][1]);
}

TEST(a_comm_id_needs_its_subnet_on_every_node)
{
	ib_nodes(3);
	add_link(N(1), "eth1", 10, "10.7.0.1/24");
	add_link(N(2), "eth1", 10, "10.7.0.2/24");
	user_sets("NCCL_COMM_ID=10.7.0.1:2000");
	assert_said(launch(), "n3: NCCL_COMM_ID=10.7.0.1:2000 from");
}

static const char *const comm_ids[][2] = {
	{ "10.0.0.1:2000", NULL },
	{ "head:2000", NULL },
	{ "127.0.0.1:2000", "leads each node to itself" },
	{ "localhost:2000", "leads each node to itself" },
	{ "[fd00::1]:2000", "is in the subnet of no interface" },
};

TEST_LOOP(a_comm_id_is_judged_by_its_address, COUNT(comm_ids))
{
	ib_nodes(2);
	user_sets(fmt("NCCL_COMM_ID=%s", comm_ids[_i][0]));
	if (comm_ids[_i][1])
		assert_said(launch(), comm_ids[_i][1]);
	else
		assert_silent(launch());
}

TEST(a_graph_counts_the_gpus_of_one_channel_and_one_node)
{
	ck_assert_int_eq(
		nccl_graph_gpus("<graphs><!-- <gpu dev='7'/> --><graph>"
				"<channel><net dev=\"0\"/><gpu dev=\"0\"/>\n<gpu dev=\"0x1\"/>"
				"<gpu dev=\"0x100000000000001\"/></channel>"
				"<channel><gpu dev=\"1\"/><gpu dev=\"0\"/></channel>"),
		2);
	ck_assert_int_eq(nccl_graph_gpus("<gpu dev="), 0);
	ck_assert_int_eq(nccl_graph_gpus("<!-- <gpu dev=\"0\"/>"), 0);
}

TEST(a_graph_for_more_gpus_is_named_with_its_source)
{
	const char *conf = test_file("a.conf", "NCCL_GRAPH_FILE=rings.xml\n");
	const char *environment[] = { fmt("NCCL_CONF_FILE=%s", conf), fmt("PWD=%s", test_folder()),
				      NULL };
	struct policy policy = { 0 };
	struct node node = { "n1", &policy, user_settings_read(&policy, environment),
			     .facts.value[FACT_GPUS] = "1" };

	test_file("rings.xml", "<channel><gpu dev=\"0\"/><gpu dev=\"1\"/></channel>");
	node.graph_gpus = user_graph_gpus(&node, environment);
	assert_contains(said_on(&node, NULL), "a.conf:1 is for 2 GPUs a node, and the step has 1");
	node.facts.value[FACT_GPUS] = "2";
	ck_assert_str_eq(said_on(&node, NULL), "");
}

static struct offer offer_with(const char *name, const char *assignment, const char *library_path)
{
	const char *environment[] = { assignment, NULL };
	struct policy policy = { 0 };
	struct node node = { name, &policy, user_settings_read(&policy, environment),
			     .inventory = NEW(struct inventory) };

	software_find_net_plugins(&node, library_path);
	return (struct offer){ .node = name, .loaded_net_plugin = node.loaded_net_plugin };
}

static const char *const plugins[][2] = {
	{ NULL, "libnccl-net.so" },	  { "NCCL_NET_PLUGIN=absent,ucx", "ucx" },
	{ "NCCL_NET_PLUGIN=none", NULL }, { "NCCL_NET_PLUGIN=", NULL },
	{ "NCCL_NET=IB", NULL },
};

TEST_LOOP(a_plugin_that_only_some_nodes_would_load_is_named, COUNT(plugins))
{
	test_file("lib/libnccl-net.so", "");
	test_file("lib/libnccl-net-ucx.so", "");

	struct offer with = offer_with("n1", plugins[_i][0], fmt("%s/lib", test_folder()));
	const struct offer *both[] = { &with, &(struct offer){ .node = "n2" } };
	struct findings findings = { 0 };
	ck_assert_pstr_eq(with.loaded_net_plugin, plugins[_i][1]);
	ck_assert_ptr_null(choose_net_plugin((struct voters){ { both, 2 } }, &findings));
	ck_assert_uint_eq(findings.n, plugins[_i][1] != NULL);
	EACH(finding, findings)
		ck_assert_str_eq(finding->node, "n2");
}

TEST(the_rail_and_plane_numbers_of_the_system_file_are_kept)
{
	ib_nodes(2);
	set_in(LAYER_SYSTEM_FILE, "NCCL_IB_HCA==mlx5_0:1:0:0,mlx5_1:::1,mlx5_2,mlx5_3:1:1:1");
	take_down(N(2), "mlx5_0");
	take_down(N(1), "mlx5_0");
	assert_value(launch(), "NCCL_IB_HCA", "=mlx5_1:1::1,mlx5_2:1,mlx5_3:1:1:1");
}

TEST(the_users_file_is_found_through_home)
{
	const char *environment[] = { fmt("HOME=%s", test_folder()), NULL };
	struct policy policy = { 0 };

	test_file(".nccl.conf", "NCCL_IB_TC=104\n");
	test_file(".rccl.conf", "NCCL_IB_TC=104\n");

	struct node node = { .policy = &policy,
			     .user_settings = user_settings_read(&policy, environment) };
	ck_assert_pstr_eq(node_value(&node, "NCCL_IB_TC"), "104");
}

TEST(a_step_on_one_node_is_not_held_to_slingshot)
{
	struct policy policy = RESOLVE("", .named_profiles = "slingshot");
	struct node node = { .policy = &policy };

	ck_assert_pstr_eq(node_value(&node, "NCCL_NET"), "AWS Libfabric");
	node.one_node_step = true;
	ck_assert_ptr_null(node_value(&node, "NCCL_NET"));
	policy = RESOLVE("", .named_profiles = "tcp");
	ck_assert_pstr_eq(node_value(&node, "NCCL_NET"), "Socket");
}

TEST(a_review_counts_the_rails_and_marks_what_the_user_overrode)
{
	struct strings marked = { 0 };

	ib_nodes(2);
	give_pkeys(0xffff, 0x8031);
	cluster.config = "[site]\ndscp = 26\nNCCL_DEBUG = WARN\n";
	user_sets("NCCL_IB_HCA==mlx5_0:1,mlx5_1:1");
	user_sets("NCCL_IB_TC=96");
	user_sets("NCCL_DEBUG=WARN");
	user_sets("NCCL_IB_DISABLE=0");
	user_sets("NCCL_IB_PKEY=1");

	struct review review = launch().plan.reviews.at[0];
	EACH(variable, review.variables)
		if (variable->overrides)
			PUSH(marked, variable->name);
	assert_list(marked, "NCCL_IB_HCA NCCL_IB_TC");
	ck_assert_int_eq(review.rails, 2);
	ck_assert_pstr_eq(review.pkeys, "0x8031");
}
