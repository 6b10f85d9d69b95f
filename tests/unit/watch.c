// SPDX-License-Identifier: GPL-2.0-or-later
/* The watcher on a made-up sysfs, and the blame that the faults of many nodes lead to. */
#include <dirent.h>
#include <string.h>
#include <unistd.h>

#include "agent/watcher.h"
#include "proto/observation.h"
#include "tests/unit/tree.h"
#include "util/clock.h"
#include "watch/history.h"

#define SECOND ((int64_t)1000)
#define NOON 1767614400 /* 2026-01-05T12:00:00 in UTC */
#define ZEROS "counters/link_downed=0;counters/symbol_error=0;counters/link_error_recovery=0"

static struct inventory inventory = { .external_fabric = "" };
static struct policy policy;
static struct node this_node = { "n1", &policy, .inventory = &inventory };
static struct watcher *watcher;
static int64_t now;

static void set(const char *device, const char *files)
{
	tree_files(fmt("sys/class/infiniband/%s/ports/1", device), files);
}

static void set_interface(const char *name, const char *files)
{
	tree_files(fmt("sys/class/net/%s", name), files);
}

static void set_variable(const char *name, const char *value)
{
	PUSH(this_node.user_settings,
	     (struct setting){ name, value, "", LAYER_USER_ENVIRONMENT, false });
}

static void add_interface(const char *name)
{
	PUSH(inventory.interfaces, (struct interface){ name, .carrier = true });
	PUSH(LAST(inventory.interfaces)->addresses, test_address("10.0.0.1/24"));
}

/* The step uses mlx5_0 and mlx5_1, and not mlx5_2. */
static void make_node(enum link_layer link_layer)
{
	for (int i = 0; i < 3; i++) {
		struct port port = { fmt("mlx5_%d", i),
				     1,
				     .interface = fmt("net%d", i),
				     .pci.address = "",
				     .physical_function = "",
				     .driver = "mlx5_core",
				     .link_layer = link_layer,
				     .state = PORT_ACTIVE,
				     .rate = 400 };

		PUSH(inventory.ports, port);
		set(port.device, "state=4: ACTIVE;" ZEROS);
		set_interface(port.interface, "operstate=up;carrier_down_count=3");
	}
	set_variable("NCCL_IB_HCA", "=mlx5_0,mlx5_1");
}

static const char *described(struct faults faults)
{
	static const char *const kinds[] = { "none", "errors", "member",  "gid",
					     "flap", "down",   "vanished" };
	struct strings each = { 0 };

	EACH(fault, faults)
		PUSH(each, fmt("%s %s %d", fault->device, kinds[fault->kind], (int)fault->count));
	return strings_join(each, ", ");
}

static const char *sample_after(int64_t seconds)
{
	now += seconds * SECOND;
	return described(watcher_sample(watcher, now));
}

static void start(void)
{
	now = clock_ms();
	watcher = watcher_start(test_folder(), &this_node, NULL);
	ck_assert_str_eq(sample_after(1), "");
}

static const char *finish(void)
{
	const char *faults = described(watcher_finish(watcher, now + SECOND));

	watcher_free(watcher);
	return faults;
}

TEST(a_lost_link_is_news_once)
{
	make_node(LINK_INFINIBAND);
	start();
	set("mlx5_1", "state=1: DOWN");
	ck_assert_str_eq(sample_after(5), "mlx5_1 down 1");
	set("mlx5_1", "counters/link_downed=1");
	ck_assert_str_eq(sample_after(600), "");
	set("mlx5_1", "state=4: ACTIVE");
	ck_assert_str_eq(sample_after(5), "");
	ck_assert_str_eq(finish(), "mlx5_1 flap 1");
}

TEST(a_flap_between_two_samples_shows_in_the_counter)
{
	make_node(LINK_INFINIBAND);
	start();
	set("mlx5_0", "counters/link_downed=7;counters/symbol_error=9000");
	ck_assert_str_eq(sample_after(60), "mlx5_0 flap 7");
	set("mlx5_1", "counters/link_downed=1");
	ck_assert_str_eq(finish(), "mlx5_0 flap 7, mlx5_1 flap 1");
}

TEST(a_card_that_leaves_the_bus_has_vanished)
{
	make_node(LINK_INFINIBAND);
	start();
	ck_assert(!rename(fmt("%s/sys/class/infiniband/mlx5_0", test_folder()),
			  fmt("%s/gone", test_folder())));
	ck_assert_str_eq(sample_after(5), "mlx5_0 vanished 1");
	ck_assert_str_eq(finish(), "mlx5_0 vanished 1");
}

TEST(old_counts_resets_and_other_ports_are_not_news)
{
	make_node(LINK_INFINIBAND);
	set("mlx5_0", "counters/link_downed=255;counters/symbol_error=65535");
	set("mlx5_1", "counters/link_downed=9;counters/symbol_error=40000");
	start();
	set("mlx5_2", "state=1: DOWN;counters/link_downed=1");
	set("mlx5_1", "counters/link_downed=0;counters/symbol_error=N/A (no PMA);state=");
	set_interface("net1", "carrier_down_count=4");
	ck_assert_str_eq(sample_after(60), "");
	set("mlx5_1", "counters/symbol_error=40000;state=4: ACTIVE");
	ck_assert_str_eq(finish(), "");
}

TEST(a_flap_shows_in_other_ways_when_link_downed_is_stuck)
{
	make_node(LINK_INFINIBAND);
	set("mlx5_0", "counters/link_downed=255");
	set("mlx5_1", "counters/link_downed=255");
	start();
	set_interface("net0", "carrier_down_count=4");
	set("mlx5_1", "state=2: INIT");
	ck_assert_str_eq(sample_after(5), "mlx5_0 flap 1, mlx5_1 down 1");
	finish();
}

TEST(a_port_and_its_interface_are_one_link)
{
	make_node(LINK_ROCE);
	add_interface("net0");
	start();
	set_interface("net0", "carrier_down_count=4");
	ck_assert_str_eq(sample_after(5), "mlx5_0 flap 1");
	finish();
}

TEST(a_step_over_tcp_has_its_interfaces_watched_and_no_port)
{
	make_node(LINK_INFINIBAND);
	add_interface("net0");
	add_interface("net2");
	set_variable("NCCL_IB_DISABLE", "1");
	start();
	set("mlx5_1", "state=1: DOWN");
	set_interface("net2", "operstate=lowerlayerdown");
	ck_assert_str_eq(sample_after(5), "net2 down 1");
	finish();
}

TEST(errors_count_by_their_rate_and_only_at_the_end)
{
	make_node(LINK_INFINIBAND);
	start();
	for (int minute = 1; minute <= 180; minute++) {
		set("mlx5_0", fmt("counters/symbol_error=%d;counters/link_error_recovery=%d",
				  2 * minute, minute));
		set("mlx5_1", fmt("counters/symbol_error=%d", 3 * minute));
		ck_assert_str_eq(sample_after(60), "");
	}
	ck_assert_str_eq(finish(), "mlx5_1 errors 540");
}

TEST(a_link_that_keeps_flapping_is_told_ever_more_seldom)
{
	int told = 0;

	make_node(LINK_ROCE);
	start();
	for (int i = 1; i <= 200; i++) {
		set_interface("net0", fmt("carrier_down_count=%d", 3 + i));
		told += *sample_after(3000) != '\0';
	}
	ck_assert_int_le(told, 16);
	sample_after(4000);
	set_interface("net0", "carrier_down_count=204");
	ck_assert_str_eq(sample_after(5), "mlx5_0 flap 201");
	finish();
}

static int threads(void)
{
	DIR *tasks = opendir("/proc/self/task");
	int count = 0;

	while (readdir(tasks))
		count++;
	closedir(tasks);
	return count - 2;
}

TEST(a_stuck_card_keeps_one_thread_and_hides_no_other)
{
	int before = threads();

	make_node(LINK_INFINIBAND);
	start();
	unlink(fmt("%s/sys/class/infiniband/mlx5_0/ports/1/state", test_folder()));
	tree_hang("sys/class/infiniband/mlx5_0/ports/1/state");
	set("mlx5_1", "state=1: DOWN");
	ck_assert_str_eq(sample_after(5), "mlx5_1 down 1");
	for (int i = 0; i < 3; i++)
		ck_assert_str_eq(sample_after(5), "");
	/* The thread of the other card may still be on its way out. */
	ck_assert_int_le(threads(), before + 2);
	ck_assert_str_eq(finish(), "mlx5_1 down 1");
}

TEST(a_card_that_is_stuck_from_the_start_leaves_the_others_their_first_reading)
{
	make_node(LINK_INFINIBAND);
	unlink(fmt("%s/sys/class/infiniband/mlx5_0/ports/1/counters/link_downed", test_folder()));
	tree_hang("sys/class/infiniband/mlx5_0/ports/1/counters/link_downed");
	start();
	set("mlx5_1", "counters/link_downed=1");
	ck_assert_str_eq(finish(), "mlx5_1 flap 1");
}

static struct fault_history history;

static struct faults one(struct fault fault)
{
	struct faults faults = { 0 };

	PUSH(faults, fault);
	return faults;
}

static void lose(int node, const char *device, enum fault_kind kind, int second)
{
	history_add_news(&history, fmt("n%d", node),
			 one((struct fault){ device, kind, .count = 1, .time = NOON + second }));
}

static const char *told(struct findings (*take)(struct fault_history *))
{
	struct strings lines = { 0 };

	setenv("TZ", "UTC", 1);
	tzset();

	struct messages messages = findings_fold(take(&history));
	EACH(message, messages)
		PUSH(lines, message->text);
	return strings_join(lines, "\n");
}

static struct findings after_failure(struct fault_history *of)
{
	return history_conclude(of, (struct port_tallies){ 0 }, true);
}

TEST(the_message_names_node_port_time_and_remedy)
{
	lose(2, "mlx5_5", LINK_FAULT_DOWN, 0);
	lose(2, "mlx5_4", LINK_FAULT_DOWN, 0);
	ck_assert_str_eq(told(history_take_news),
			 "snccl: warning: n2: mlx5_4,mlx5_5 went down at 2026-01-05T12:00:00; "
			 "NCCL may hang or fail; --exclude=n2 avoids this [link-down]");
	history_add_last(&history, "n2",
			 one((struct fault){ "mlx5_5", LINK_FAULT_FLAP, .count = 1 }));
	ck_assert_str_eq(told(history_take_news), "");
}

TEST(errors_are_told_only_after_a_failure)
{
	lose(2, "mlx5_5", LINK_FAULT_FLAP, 0);
	history_add_last(&history, "n3",
			 one((struct fault){ "mlx5_1", LINK_FAULT_ERRORS, COUNTER_SYMBOL_ERRORS,
					     40000, NOON }));
	ck_assert_ptr_null(strstr(told(history_take_news), "n3"));
	assert_contains(told(after_failure),
			"n3: mlx5_1 counted 40000 symbol errors by 2026-01-05T12:00:00; this may "
			"be why the step did not finish; --exclude=n[2-3] avoids this");
}

TEST(a_rail_lost_on_many_nodes_at_once_points_to_a_switch)
{
	lose(1, "mlx5_3", LINK_FAULT_DOWN, -600);
	told(history_take_news);
	for (int node = 2; node <= 1000; node++)
		lose(node, "mlx5_3", node % 2 ? LINK_FAULT_DOWN : LINK_FAULT_FLAP, node % 6);
	ck_assert_str_eq(told(history_take_news),
			 "snccl: warning: n[2-1000]: mlx5_3 went down at 2026-01-05T12:00:00; NCCL "
			 "may hang or fail, and so many nodes at once point to a switch; have the "
			 "switch that they share checked [switch-suspected]");
	assert_contains(told(after_failure), "--exclude=n1 ");
}

TEST(losses_at_other_times_or_on_other_rails_are_the_nodes_own)
{
	for (int node = 1; node <= 3; node++) {
		lose(node, "mlx5_7", LINK_FAULT_DOWN, node * 60);
		lose(node + 3, fmt("mlx5_%d", node), LINK_FAULT_DOWN, 0);
		lose(node + 6, "mlx5_6", LINK_FAULT_VANISHED, 0);
	}
	ck_assert_ptr_null(strstr(told(after_failure), "switch-suspected"));
	assert_contains(told(after_failure), "--exclude=n[1-9] ");
}

TEST(a_thousand_nodes_take_a_few_lines)
{
	for (int node = 1; node <= 1000; node++)
		lose(2 * node, fmt("mlx5_%d", node % 8), LINK_FAULT_FLAP + node % 3, node * 60);
	ck_assert_uint_le(text_split(told(after_failure), "\n").n, 4);
	ck_assert_uint_lt(strlen(told(after_failure)), 3000);
}

TEST(faults_cross_the_wire_whole)
{
	struct observation sent = { .faults = one((struct fault){ "mlx5_0:2", LINK_FAULT_ERRORS,
								  COUNTER_RECOVERIES, 30, NOON }) };
	struct observation got;
	struct codec codec;

	codec_write(&codec);
	code_observation(&codec, &sent);
	codec_read(&codec, codec_written(&codec));
	code_observation(&codec, &got);
	ck_assert(codec_read_all(&codec));
	ck_assert_str_eq(described(got.faults), "mlx5_0:2 errors 30");
	ck_assert(got.faults.at->counter == COUNTER_RECOVERIES && got.faults.at->time == NOON);
}
