// SPDX-License-Identifier: GPL-2.0-or-later
/* What a survey says of made-up clusters, and what its policy does to their jobs. */
#include "tools/survey/survey.h"

#include "tests/unit/cluster.h"
#include "util/hostlist.h"

#define PROFILES TOP_SOURCE_FOLDER "/conf/profiles"

static void shake(struct wire *wire, const struct agreement *agreement, const struct node *nodes,
		  size_t count, struct handshake_answer *answers)
{
	(void)wire;
	for (size_t i = 0; i < count; i++) {
		struct question question = agreement_question(agreement, i);
		struct offer offer = replay_offer(&nodes[i]);

		answers[i] = shake_hands(N(strtol(nodes[i].name + 1, NULL, 10)), &offer,
					 &question.handshake);
	}
}

struct told {
	struct site_survey survey;
	const char *text;
	const char *odd;
	const char *policy;
};

static struct told surveyed(void)
{
	const char *config = cluster.config ? cluster.config : "";
	struct told told = { .survey.site =
				     site_parse(PROFILES, "site.conf", config, strlen(config)) };
	const char *error;
	struct text text;

	EACH(host, cluster.hosts) {
		inventory_sort(&host->inventory);
		host->inventory.slurm_address = host->slurm_address;
		survey_add(&told.survey, &host->inventory);
	}
	ck_assert(survey_run(&told.survey, cluster.handshake ? &(struct wire){ shake } : NULL,
			     &error));
	survey_print(&told.survey, text_open(&text));
	told.text = text_close(&text);
	told.odd = hostlist_fold(survey_odd_nodes(&told.survey));
	told.policy = survey_policy(&told.survey);
	ck_assert_uint_eq(site_lint(PROFILES, test_file("new.conf", told.policy)).n, 0);
	return told;
}

#define assert_survey(told, count, odd_nodes)                              \
	do {                                                               \
		ck_assert_msg((told).survey.models.n == (count) &&         \
				      text_equal((told).odd, (odd_nodes)), \
			      "%s", (told).text);                          \
	} while (0)

static void rename_port(struct host *host, const char *old, const char *name)
{
	port_named(host, old)->device = name;
}

TEST(nodes_that_are_alike_are_one_model_whose_policy_changes_no_job)
{
	ib_nodes(3);
	EACH(host, cluster.hosts) {
		add_ib(host, "mlx5_8", 9, 200);
		add_bridge(host, "br-1f", "172.18.0.1/16");
	}

	struct told told = surveyed();
	assert_survey(told, 1, "");
	assert_contains(told.text,
			"n[1-3]: 3 nodes with 8 NVIDIA GPUs and 8 InfiniBand rails of 400 Gb/s");
	assert_contains(told.text, "leave out mlx5_8, which NCCL by itself uses");
	assert_contains(told.text, "the interface eth0, where NCCL by itself takes br-1f");
	cluster.config = told.policy;

	struct step step = launch();
	assert_ports(step, ALL_RAILS);
	assert_silent(step);
}

TEST(each_way_to_be_odd_is_named_also_on_the_first_node)
{
	ib_nodes(12);
	EACH(host, cluster.hosts) {
		add_ib(host, "mlx5_8", 9, 200);
		EACH(port, host->inventory.ports) {
			port->firmware = "28.39";
			PUSH(port->pkeys, 0xffff);
		}
	}
	pull_card(N(1), "mlx5_5");
	take_down(N(2), "mlx5_8");
	port_named(N(3), "mlx5_1")->rate = 100;
	port_named(N(4), "mlx5_2")->mtu = 1024;
	port_named(N(5), "mlx5_3")->firmware = port_named(N(5), "mlx5_4")->firmware = "28.20";
	PUSH(port_named(N(6), "mlx5_0")->pkeys, 0x8012);
	N(7)->inventory.gpus.n--;
	plug_into(N(8), "mlx5_6", NULL);
	cluster.handshake = true;

	struct told told = surveyed();
	assert_survey(told, 1, "n[1-8]");
	assert_contains(told.text, "n1: mlx5_5: missing");
	assert_contains(told.text, "n2: mlx5_8: down, not up as on most nodes");
	assert_contains(told.text, "n3: mlx5_1: too slow, at 100 Gb/s");
	assert_contains(told.text, "n4: mlx5_2: the RDMA MTU is 1024, not 4096");
	assert_contains(told.text, "n5: mlx5_3,mlx5_4: the firmware is 28.20, not 28.39");
	assert_contains(told.text, "n6: mlx5_0: the pkey table is 0xffff,0x8012, not 0xffff");
	assert_contains(told.text, "n7: the number of GPUs is 7, not 8");
	assert_contains(told.text, "n8: mlx5_6: active but passes no RDMA traffic");
	assert_contains(told.policy, "match = n[1-12]\n");
	assert_contains(told.policy, "expect-rails = 8\n");
}

TEST(a_gid_at_another_index_is_odd)
{
	roce_nodes(3);
	LAST(port_named(N(2), "mlx5_4")->gids)->index = 7;

	struct told told = surveyed();
	assert_survey(told, 1, "n2");
	assert_contains(told.text,
			"n2: mlx5_4: the RoCE v2 GID is IPv4 at index 7, not IPv4 at index");
}

TEST(a_node_without_any_rail_is_odd_and_hides_no_dead_port)
{
	ib_nodes(4);
	N(1)->inventory.ports.n = 0;
	plug_into(N(3), "mlx5_6", NULL);
	cluster.handshake = true;

	struct told told = surveyed();
	assert_survey(told, 1, "n[1,3]");
}

TEST(a_card_that_most_nodes_lack_is_no_normal_state)
{
	ib_nodes(5);
	for (int number = 1; number <= 3; number++)
		pull_card(N(number), "mlx5_5");

	struct told told = surveyed();
	assert_survey(told, 1, "n[1-3]");
	assert_contains(told.policy, "expect-rails = 8\n");
}

TEST(rails_that_are_down_on_a_whole_model_are_still_counted)
{
	roce_nodes(3);
	EACH(host, cluster.hosts)
		for (int rail = 4; rail < 8; rail++)
			take_down(host, fmt("mlx5_%d", rail));

	struct told told = surveyed();
	assert_survey(told, 1, "n[1-3]");
	assert_contains(told.policy, "expect-rails = 8\n");
}

TEST(a_card_that_one_node_has_extra_is_not_expected_of_the_others)
{
	ib_nodes(3);
	add_ib(N(1), "mlx5_8", 3, 400);

	struct told told = surveyed();
	assert_survey(told, 1, "n1");
	assert_contains(told.policy, "expect-rails = 8\n");
}

TEST(names_that_shifted_do_not_make_storage_a_rail)
{
	ib_nodes(3);
	EACH(host, cluster.hosts)
		add_ib(host, "mlx5_8", 9, 200);
	pull_card(N(2), "mlx5_6");
	rename_port(N(2), "mlx5_7", "mlx5_6");
	rename_port(N(2), "mlx5_8", "mlx5_7");

	struct told told = surveyed();
	assert_survey(told, 1, "n2");
	assert_contains(told.policy, "match = n2\nexpect-rails = 8\n");
	cluster.config = told.policy;
	ck_assert_str_eq(ports_on(launch(), 2), "0,1,2,3,4,5,6");
}

TEST(a_mixed_cluster_has_a_model_of_each_kind_and_no_odd_node)
{
	ib_nodes(2);
	for (int i = 0; i < 2; i++)
		add_ib_rails(add_host(8, 0, false), 8, 200);
	add_ib_rails(add_host(4, 1, false), 4, 400);
	add_ib(add_host(0, 0, false), "mlx5_0", 0, 100);
	add_ib(add_host(0, 2, false), "mlx5_0", 0, 100);
	take_down(N(7), "mlx5_0");
	add_host(0, 0, false);
	add_host(8, 3, false)->inventory.external_fabric = "slingshot";

	struct told told = surveyed();
	assert_survey(told, 7, "");
	assert_contains(told.text, "other models, which --json lists");
	ck_assert_ptr_null(strstr(told.policy, "match = n6"));
}

TEST(pci_addresses_that_differ_on_every_node_make_no_models)
{
	for (int model = 0; model < 5; model++)
		add_ib_rails(add_host(8, model, false), 8, 400);
	pull_card(N(4), "mlx5_2");

	struct told told = surveyed();
	assert_survey(told, 1, "n4");
}

TEST(a_port_that_only_traffic_tells_from_the_rails_is_never_named_as_one)
{
	ib_nodes(3);
	EACH(host, cluster.hosts) {
		add_ib(host, "mlx5_8", 3, 400);
		plug_into(host, "mlx5_8", "storage");
	}
	ck_assert_ptr_null(strstr(surveyed().policy, "\nhcas"));
	cluster.handshake = true;
	cluster.config = surveyed().policy;
	assert_contains(cluster.config, "\nexpect-rails = 8");
	assert_ports(launch(), ALL_RAILS);
}

TEST(the_cards_class_suggests_a_dscp_until_the_policy_has_one)
{
	roce_nodes(1);
	EACH(port, N(1)->inventory.ports)
		port->forced_class = 106;

	struct told told = surveyed();
	assert_survey(told, 1, "");
	assert_contains(told.text, "the cards force class 106, which suggests dscp = 26");
	assert_contains(told.policy, "\n# dscp = 26\n");
	cluster.config = "[site]\ndscp = 26\nmode = off\n";
	told = surveyed();
	assert_contains(told.text, "NCCL_IB_TC=104");
	ck_assert_ptr_null(strstr(told.text, "dscp-unknown"));
}

TEST(many_nodes_with_many_faults_fit_a_screen_and_a_policys_lines)
{
	ib_nodes(240);
	EACH(host, cluster.hosts) {
		host->inventory.node = fmt("rack%d-unit-with-a-long-name", host->number);
		if (host->number % 5 == 0)
			take_down(host, fmt("mlx5_%d", host->number % 8));
	}

	struct told told = surveyed();
	ck_assert_uint_eq(survey_odd_nodes(&told.survey).n, 48);
	ck_assert_uint_le(text_split(told.text, "\n").n, 24);
}
