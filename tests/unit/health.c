// SPDX-License-Identifier: GPL-2.0-or-later
/* The parts of "snccl health": Slurm's files, the limit on drains, and what it remembers. */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "slurm/plugstack.h"
#include "tests/unit/test.h"
#include "tools/health/health.h"

#define DOWN "snccl health: mlx5_5:1: down [port-state]"

TEST(the_plugins_line_is_found_through_both_kinds_of_include)
{
	const char *conf =
		test_file("slurm.conf", "ClusterName=Big\r\nInclude %c.conf # ours\r\n"
					"#PlugStackConfig=/old\r\ninclude slurm.conf\r\n");

	test_file("big.conf", "MpiDefault=none plugstackconfig = \"spank/main.conf\"\n");
	test_file("spank/main.conf", "# required spank_snccl.so config=/no\ninclude *.conf\n"
				     "include d/*.conf\nrequired spank_snccl.so config=/second\n");
	test_file("spank/d/1.conf",
		  "required spank_pyxis.so config=/pyxis\nrequierd spank_snccl.so\n");
	test_file("spank/d/2.conf", "optional\t/lib/spank_snccl.so default=ib,torch config=/a#b");

	struct plugstack plugstack = plugstack_read(conf);
	ck_assert(plugstack.found);
	ck_assert_str_eq(plugstack.config, "/a");
	ck_assert_str_eq(plugstack.default_profiles, "ib,torch");
}

TEST(plugstack_conf_lies_beside_slurm_conf_as_in_a_configless_cache)
{
	const char *conf = test_file("conf-cache/slurm.conf", "ClusterName=a\n");

	ck_assert(!plugstack_read(conf).found && !plugstack_read(NULL).found);
	test_file("conf-cache/plugstack.conf", "required spank_snccl.so\n");
	ck_assert(plugstack_read(conf).found);
	ck_assert_str_eq(plugstack_read(conf).default_profiles, "auto");
}

static const struct {
	const char *row;
	bool ours;
} drains[] = {
	{ "n1|main|idle+drain|" DOWN, true },
	{ "n1|main|allocated+drain+not_responding|snccl health: a|b [too-few-rails]", true },
	{ "n1|main|mixed+fail|" DOWN, true },
	{ "n1|main|idle+drain|snccl health (resume by hand, as a Prolog or Epilog may have failed): "
	  "mlx5_5:1: down [port-state]",
	  true },
	{ "n1|main|idle+fail|new fans", false },
	{ "n1|main|idle|" DOWN, false },
	{ "n1|main|idle+drain|" DOWN " ticket 7", false },
	{ "n1|main|idle+drain|" DOWN " [bob]", false },
	{ "n1|main|idle+drain|snccl: being upgraded", false },
	{ "n1|main|idle+drain|none", false },
};

TEST_LOOP(a_drain_is_ours_only_while_its_reason_is_as_we_wrote_it, COUNT(drains))
{
	struct slurm_nodes rows =
		slurm_parse(text_split(fmt("sinfo: x\n%s", drains[_i].row), "\n"));

	ck_assert_uint_eq(rows.n, 1);
	ck_assert_int_eq(drain_is_ours(rows.at), drains[_i].ours);
}

/* The first nodes are in "gpu" and "all", and the rest only in "all". Each GPU node falls sick. */
static size_t drained_of(size_t gpu_nodes, size_t nodes, bool alike)
{
	struct slurm_nodes rows = { 0 };
	size_t drained = 0;

	for (size_t i = 0; i < gpu_nodes + nodes; i++)
		PUSH(rows, (struct slurm_node){ fmt("n%zu", i < gpu_nodes ? i : i - gpu_nodes),
						.partition = i < gpu_nodes ? "gpu" : "all" });
	for (size_t i = 0; i < gpu_nodes; i++) {
		const char *reason = alike ? DOWN : fmt("snccl health: %zu [port-state]", i);

		if (!drain_has_room(rows, rows.at[i].name, reason))
			continue;
		for (size_t row = i; row <= gpu_nodes + i; row += gpu_nodes) {
			rows.at[row].state = text_split("idle drain", " ");
			rows.at[row].reason = reason;
		}
		ck_assert(drain_has_room(rows, rows.at[i].name, reason));
		drained++;
	}
	return drained;
}

TEST_LOOP(a_tenth_of_a_partition_is_drained_for_one_fault_and_a_quarter_for_all, 6)
{
	static const size_t sizes[][4] = { { 1, 1, 1, 1 },	 { 2, 2, 1, 1 },
					   { 4, 4, 1, 2 },	 { 16, 16, 2, 4 },
					   { 100, 100, 10, 25 }, { 16, 1000, 2, 4 } };

	ck_assert_uint_eq(drained_of(sizes[_i][0], sizes[_i][1], true), sizes[_i][2]);
	ck_assert_uint_eq(drained_of(sizes[_i][0], sizes[_i][1], false), sizes[_i][3]);
}

static struct history reopened(const char *folder)
{
	struct history history;
	const char *error;
	int fd = history_open(folder, "n1", &history, &error);

	ck_assert_int_ge(fd, 0);
	close(fd);
	return history;
}

TEST(the_history_lasts_only_whole_and_only_in_a_private_folder)
{
	const char *folder = fmt("%s/run", test_folder());
	struct history history;
	const char *error;
	int fd = history_open(folder, "n1", &history, &error);

	ck_assert_int_eq(history.well_since, NO_TIME);
	history.well_since = 1234;
	PUSH(history.rails,
	     (struct known_rail){ "mlx5_0", 1, "", { .counts = { 7, UNKNOWN_COUNT } }, 9 });
	ck_assert(history_save(fd, history, &error));

	off_t size = lseek(fd, 0, SEEK_END);
	close(fd);
	history = reopened(folder);
	ck_assert(history.well_since == 1234 && history.rails.at->reading.counts[0] == 7);
	ck_assert(!truncate(fmt("%s/n1", folder), size - 2));
	ck_assert_int_eq(reopened(folder).well_since, NO_TIME);

	ck_assert_int_lt(history_open(folder, "../n1", &history, &error), 0);
	chmod(folder, 0777);
	ck_assert_int_lt(history_open(folder, "n1", &history, &error), 0);
}

struct flap_rule {
	int now;
	int settle;
	bool drains;
};

/* One check of one active InfiniBand rail. A count below 0 cannot be read. */
static size_t flaps(struct history *history, int link_downed, struct flap_rule rule)
{
	struct port port = { "mlx5_0", 1, .pci.address = "0000:1a:00.0",
			     .link_layer = LINK_INFINIBAND, .state = PORT_ACTIVE };
	struct host_query query = { .inventory = &(struct inventory){ .node = "n1" } };
	struct link_reading reading = { link_downed < 0 ? LINK_STATE_UNKNOWN : LINK_STATE_UP,
					.counts = { link_downed, UNKNOWN_COUNT } };

	PUSH(query.ports, &port);
	query.readings = &reading;
	return links_judge(&query, history, rule.now, rule.settle, rule.drains).n;
}

TEST(only_a_count_that_has_grown_since_the_last_check_is_a_flap)
{
	static const int counts[][2] = { { 40, 0 }, { 40, 0 }, { 41, 1 }, { 41, 0 }, { 0, 0 },
					 { -1, 0 }, { 1, 1 },  { 9, 1 },  { 2, 1 } };
	struct history history = { 0 };

	for (size_t i = 0; i < COUNT(counts); i++)
		ck_assert_uint_eq(flaps(&history, counts[i][0], (struct flap_rule){ 0, 600, true }),
				  counts[i][1]);
}

TEST(the_carrier_tells_of_a_flap_that_came_before_the_counters_were_cleared)
{
	struct link_files files = { .infiniband = true };
	struct link_reading before = { .counts = { 9, 4 } };

	ck_assert_uint_eq(
		link_losses(&files, &before, &(struct link_reading){ .counts = { 0, 5 } }), 1);
	ck_assert_uint_eq(
		link_losses(&files, &before, &(struct link_reading){ .counts = { 0, 4 } }), 0);
}

TEST_LOOP(a_check_by_hand_hides_no_recent_flap_from_the_one_that_drains, 2)
{
	struct flap_rule later = { _i ? 700 : 100, 600, true };
	struct history history = { 0 };

	for (int count = 0; count < 2; count++)
		ck_assert_uint_eq(flaps(&history, count, (struct flap_rule){ 10, 600, false }),
				  count);
	ck_assert_uint_eq(flaps(&history, 1, later), !_i);
	ck_assert_uint_eq(flaps(&history, 1, later), 0);
}

TEST(a_rail_that_the_kernel_has_lost_is_an_error_unless_excluded_or_renamed)
{
	struct inventory inventory = { .node = "n1" };
	struct history history = { 0 };
	struct policy policy = { 0 };
	struct findings findings = { 0 };

	flaps(&history, 0, (struct flap_rule){ 0 });
	links_find_vanished(&inventory, &policy, &history, &findings);
	ck_assert_str_eq(drain_reason(findings),
			 "snccl health: mlx5_0:1: gone from the kernel [link-vanished]");
	PUSH(policy.exclude_hcas, "mlx5_*");
	links_find_vanished(&inventory, &policy, &history, &findings);
	PUSH(inventory.ports, (struct port){ "ibp26s0", 1, .pci.address = "0000:1a:00.0" });
	links_find_vanished(&inventory, &(struct policy){ 0 }, &history, &findings);
	ck_assert_uint_eq(findings.n, 1);
}
