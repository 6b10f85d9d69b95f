// SPDX-License-Identifier: GPL-2.0-or-later
/* Plans for the saved inventories that ship, and the forms that a plan is written in. */
#include <jansson.h>
#include <string.h>

#include "tests/unit/cluster.h"
#include "tests/unit/policy_help.h"
#include "tools/inventory/inventory.h"
#include "tools/plan/plan.h"

#define HOSTILE "it's `id` $(id) \"$HOME\" \\n %s \xff\x1b[2J\nexit 3 # caf\xc3\xa9\\"

static struct step plan_of(const char *path)
{
	struct inventories inventories = { 0 };
	const char *error = "";

	inventories_read(test_source(path), &inventories, &error);
	ck_assert_str_eq(error, "");

	struct step step = { .nodes = NEW_N(struct node, inventories.n), .said = "" };
	struct policy *policy = NEW(struct policy);
	*policy = RESOLVE("", .node = "any");
	for (size_t i = 0; i < inventories.n; i++)
		step.nodes[i] = (struct node){ inventories.at[i].node, policy,
					       .inventory = &inventories.at[i],
					       .memlock = inventories.at[i].memlock };
	step.plan = plan_make(step.nodes, inventories.n);
	step.said = said_by(step.plan);
	return step;
}

TEST(the_healthy_example_keeps_all_rails)
{
	struct step step = plan_of("conf/examples/roce-healthy.json");

	assert_silent(step);
	assert_ports(step, ALL_RAILS);
	assert_value(step, "NCCL_CROSS_NIC", "0");
}

TEST(the_example_with_a_rail_down_drops_it)
{
	struct step step = plan_of("conf/examples/roce-rail-down.json");

	assert_ports(step, "0,1,2,3,4,6,7");
	assert_said(step, "mlx5_5 is down; using 7 of 8 rails on every node");
}

TEST(the_example_of_two_models_gives_each_its_own_names)
{
	struct step step = plan_of("conf/examples/ib-two-models.json");

	assert_silent(step);
	assert_ports(step, ALL_RAILS " | 0,3,4,5,6,9,10,11");
}

TEST(the_inventories_of_release_0_1_are_planned_with_all_that_they_hold)
{
	struct step step = plan_of("tests/fixtures/0.1/inventories.json");

	assert_said(step, "--exclude=ib1 avoids this [cards-silent]");
	assert_said(step, "ib1: no interface is admitted and has an address");
}

static const char *written(struct step step, const char *format, size_t shown,
			   struct strings *differing)
{
	const struct format *row = plan_formats;
	struct text text;

	while (!text_equal(row->name, format))
		row++;
	if (shown < step.plan.count)
		ck_assert(plan_narrow(&step.plan, step.nodes[shown].name));
	*differing = plan_write(&step.plan, row, text_open(&text));
	return text_close(&text);
}

static const char *for_all(const char *format)
{
	struct strings differing;
	const char *text = written(launch(), format, cluster.hosts.n, &differing);

	assert_list(differing, "");
	return text;
}

/* Runs the script, then a line that prints a variable, with LD_LIBRARY_PATH=/own. */
static const char *output_of(const char *program, const char *script, const char *line)
{
	const char *path = test_file("script", fmt("%s\n%s\n", script, line));
	const char *command = fmt("LD_LIBRARY_PATH=/own %s %s", program, path);
	FILE *pipe = popen(command, "re"); // NOLINT(cert-env33-c)
	char *output = mem_alloc(4096, 1);

	ck_assert_ptr_nonnull(pipe);
	ck_assert_uint_lt(fread(output, 1, 4095, pipe), 4095);
	ck_assert_int_eq(pclose(pipe), 0);
	return output;
}

static void hostile_cluster(void)
{
	ib_nodes(2);
	cluster.config = "[site]\nprepend LD_LIBRARY_PATH = /it's $(id)";
	user_sets("NCCL_DEBUG_FILE=" HOSTILE);
}

TEST_LOOP(a_shell_gets_each_value_byte_for_byte, 2)
{
	hostile_cluster();

	const char *script = fmt("srun() { :; }\n%s", for_all(_i ? "sbatch" : "sh"));
	ck_assert_str_eq(output_of(_i ? "bash" : "sh", script,
				   "printf '%s|%s' \"$NCCL_DEBUG_FILE\" \"$LD_LIBRARY_PATH\""),
			 HOSTILE "|/it's $(id):/own");
}

TEST(python_gets_each_value_byte_for_byte)
{
	hostile_cluster();
	ck_assert_str_eq(
		output_of(
			"python3", for_all("python"),
			"os.write(1, os.environb[b'NCCL_DEBUG_FILE'] + b'|' + os.environb[b'LD_LIBRARY_PATH'])"),
		HOSTILE "|/it's $(id):/own");
}

TEST(nccl_conf_holds_bare_values_and_nothing_that_it_cannot)
{
	hostile_cluster();
	user_sets("NCCL_ALGO=a 'b' #c");

	const char *text = for_all("nccl.conf");
	struct strings lines = text_split(text, "\n");
	KEEP(line, lines, **line != '#' && !text_after(*line, "NCCL_IB_HCA="));
	assert_list(lines, "NCCL_ALGO=a 'b' #c NCCL_SOCKET_FAMILY=AF_INET NCCL_SOCKET_IFNAME=eth0");
	assert_contains(text, "# This file cannot hold a line break: NCCL_DEBUG_FILE=");
	assert_contains(text,
			"# Not NCCL's own, so set it in the environment: GLOO_SOCKET_IFNAME=eth0");
}

TEST(json_stays_json_and_a_table_stays_printable)
{
	hostile_cluster();

	const char *value = NULL;
	json_t *plan = json_loads(for_all("json"), 0, NULL);
	json_unpack(plan, "{s{s{s{ss}}}}", "nodes", "n2", "environment", "NCCL_DEBUG_FILE", &value);
	assert_contains(value, "it's `id` $(id) \"$HOME\"");
	json_decref(plan);
	assert_contains(for_all("table"), "\\xff\\x1b[2J\\x0aexit 3");
}

static const char *const one_file_formats[] = { "sh", "sbatch", "nccl.conf", "python" };

TEST_LOOP(one_file_says_where_nodes_differ_and_picks_no_side, COUNT(one_file_formats))
{
	struct strings differing;

	ib_nodes(3);
	port_named(N(3), "mlx5_0")->device = "mlx5_9";

	const char *text = written(launch(), one_file_formats[_i], 3, &differing);
	struct strings lines = text_split(text, "\n");
	assert_list(differing, "NCCL_IB_HCA");
	assert_contains(text, "#   n3: =mlx5_9:1,");
	EACH(line, lines)
		ck_assert(**line == '#' || !strstr(*line, "NCCL_IB_HCA"));
	assert_contains(written(launch(), one_file_formats[_i], 2, &differing), "=mlx5_9:1,");
	assert_list(differing, "");
}

TEST(a_plan_gives_each_ports_role_with_its_reason)
{
	const char *port = NULL;
	const char *role = NULL;
	const char *reason = NULL;

	ib_nodes(2);
	json_t *plan = json_loads(for_all("json"), 0, NULL);
	json_unpack(plan, "{s{s{s[{ss ss ss}]}}}", "nodes", "n2", "roles", "port", &port, "role",
		    &role, "reason", &reason);
	ck_assert_pstr_eq(port, "mlx5_0:1");
	ck_assert_pstr_eq(role, "compute");
	ck_assert(reason && *reason);
	assert_contains(for_all("table"), reason);
	json_decref(plan);
}

TEST(the_table_gives_each_values_source_and_what_it_overrode)
{
	roce_nodes(2);
	cluster.config = "[site]\nNCCL_IB_TC = 96";
	user_sets("NCCL_IB_TC=106");
	assert_contains(for_all("table"), "your environment; overrides 96 (snccl.conf:2)");
}
