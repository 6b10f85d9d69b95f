// SPDX-License-Identifier: GPL-2.0-or-later
/* The watcher on a made-up sysfs, and the blame that the faults of many nodes lead to. */
#include <dirent.h>
#include <string.h>
#include <unistd.h>

#include "agent/watcher.h"
#include "proto/codec.h"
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
	ck_assert_str_eq(sample_after(60), "");
	set_interface("net1", "carrier_down_count=4");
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

static const char *tally_at_the_end(size_t port)
{
	struct strings counts = { 0 };

	watcher_finish(watcher, now + SECOND);

	struct port_tally tally = watcher_tallies(watcher).at[port];
	for (int i = 0; i < TALLY_COUNT; i++)
		PUSH(counts,
		     tally.counts[i] == UNKNOWN_COUNT ? "?" : fmt("%d", (int)tally.counts[i]));
	return strings_join(counts, " ");
}

TEST(each_make_of_card_is_tallied_by_its_own_counters)
{
	static const char mlx5[] = "counters/port_xmit_data=%1$d;hw_counters/packet_seq_err=%1$d;"
				   "hw_counters/out_of_sequence=%1$d;hw_counters/np_cnp_sent=%1$d;"
				   "hw_counters/roce_adp_retrans=%1$d";
	static const char ionic[] = "hw_counters/tx_rdma_ucast_bytes=%1$d;"
				    "hw_counters/req_rx_pkt_seq_err=%1$d";

	make_node(LINK_ROCE);
	for (int count = 5; count <= 105; count += 100) {
		set("mlx5_0", fmt(mlx5, count));
		set("mlx5_1", fmt(ionic, count));
		set_interface("net0", fmt("statistics/rx_crc_errors=%d", 3 * count));
		if (!watcher)
			start();
	}
	ck_assert_str_eq(tally_at_the_end(0), "400 300 200 100");
	ck_assert_str_eq(tally_at_the_end(1), "100 ? 100 ?");
	finish();
}

TEST(a_cleared_counter_hides_nothing_and_a_full_one_clears_no_port)
{
	make_node(LINK_INFINIBAND);
	set("mlx5_0", "counters/link_downed=9;counters/port_rcv_errors=7000");
	set("mlx5_1", "counters/port_rcv_errors=65535;counters/port_xmit_discards=0");
	start();
	set("mlx5_0", "counters/port_rcv_errors=7500");
	sample_after(60);
	set("mlx5_0", "counters/link_downed=2;counters/port_rcv_errors=30");
	ck_assert_str_eq(tally_at_the_end(0), "? 530 ? ?");
	ck_assert_str_eq(tally_at_the_end(1), "? ? ? ?");
	ck_assert_str_eq(finish(), "mlx5_0 flap 2");
}

static void hang(const char *file)
{
	const char *path = fmt("sys/class/infiniband/mlx5_0/ports/1/%s", file);

	unlink(fmt("%s/%s", test_folder(), path));
	tree_hang(path);
}

TEST(a_card_that_refuses_a_counter_is_not_asked_again)
{
	make_node(LINK_INFINIBAND);
	set("mlx5_0", "counters/link_downed=N/A (no PMA)");
	hang("counters/symbol_error");
	start();
	hang("counters/link_downed");
	set("mlx5_0", "state=1: DOWN");
	ck_assert_str_eq(finish(), "mlx5_0 down 1");
}

TEST(a_roce_port_is_asked_for_its_state_only_when_its_interface_is_not_up)
{
	make_node(LINK_ROCE);
	hang("state");
	start();
	set_interface("net0", "carrier_down_count=4");
	set_interface("net1", "operstate=dormant");
	ck_assert_str_eq(sample_after(5), "mlx5_0 flap 1");
	set("mlx5_1", "state=1: DOWN");
	ck_assert_str_eq(sample_after(5), "mlx5_1 down 1");
	finish();
}

#define GID "0000:0000:0000:0000:0000:ffff:0a01:0002"
#define EMPTY_GID "0000:0000:0000:0000:0000:0000:0000:0000"

TEST(the_gid_in_use_moves_and_another_one_may)
{
	make_node(LINK_ROCE);
	set_variable("NCCL_IB_GID_INDEX", "3");
	EACH(port, inventory.ports) {
		PUSH(port->gids,
		     (struct gid){ 3, 2, test_address("10.1.0.2/24"), port->interface });
		set(port->device, "gids/3=" GID ";gids/5=" GID);
	}
	start();
	set("mlx5_0", "gids/5=" EMPTY_GID);
	set("mlx5_1", "gids/3=" EMPTY_GID ";gids/4=" GID);
	ck_assert_str_eq(sample_after(5), "mlx5_1 gid 0");
	ck_assert_str_eq(sample_after(600), "");
	watcher_restart(watcher);
	ck_assert_str_eq(finish(), "");
}

TEST(a_member_that_leaves_a_bond_is_news_unless_the_whole_bond_is_lost)
{
	make_node(LINK_ROCE);
	inventory.ports.at->members = text_split("a b c", " ");
	set_interface("net0", "lower_a/operstate=up;lower_b/operstate=up;lower_c/operstate=down");
	start();
	set_interface("net0", "lower_a/operstate=down");
	ck_assert_str_eq(sample_after(5), "a member 1");
	set_interface("net0", "lower_b/operstate=down;operstate=down");
	set("mlx5_0", "state=1: DOWN");
	ck_assert_str_eq(finish(), "mlx5_0 down 1");
}

TEST_LOOP(the_members_of_an_interface_matter_only_if_it_carries_the_data, 2)
{
	make_node(LINK_INFINIBAND);
	add_interface("bond0");
	set_interface("bond0", "operstate=up;bonding/mode=4;lower_a/operstate=up");
	set_variable("NCCL_IB_DISABLE", _i ? "1" : "0");
	start();
	set_interface("bond0", "lower_a/operstate=down");
	ck_assert_str_eq(finish(), _i ? "a member 1" : "");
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
	hang("state");
	set("mlx5_1", "state=1: DOWN");
	ck_assert_str_eq(sample_after(5), "mlx5_1 down 1");
	for (int i = 0; i < 5; i++)
		ck_assert_str_eq(sample_after(5), "");
	/* The pool has a thread for each card, and one that was on its way as they ended. */
	ck_assert_int_le(threads(), before + 4);
	ck_assert_str_eq(finish(), "mlx5_1 down 1");
}

TEST(a_card_that_is_stuck_from_the_start_leaves_the_others_their_first_reading)
{
	make_node(LINK_INFINIBAND);
	hang("counters/link_downed");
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
	history_add(&history, fmt("n%d", node),
		    one((struct fault){ device, kind, .count = 1, .time = NOON + second }), false);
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
	history_add(&history, "n2", one((struct fault){ "mlx5_5", LINK_FAULT_FLAP, .count = 1 }),
		    true);
	ck_assert_str_eq(told(history_take_news), "");
}

TEST(errors_are_told_only_after_a_failure)
{
	lose(2, "mlx5_5", LINK_FAULT_FLAP, 0);
	history_add(&history, "n3",
		    one((struct fault){ "mlx5_1", LINK_FAULT_ERRORS, COUNTER_SYMBOL_ERRORS, 40000,
					.time = NOON }),
		    true);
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

TEST(the_members_that_one_switch_takes_from_many_bonds_are_no_nodes_fault)
{
	struct fault fault = { "ens1", LINK_FAULT_MEMBER, .time = NOON, .bond = "mlx5_bond_0" };

	history_add(&history, "n1", one(fault), false);
	ck_assert_str_eq(told(history_take_news),
			 "snccl: warning: n1: ens1 dropped out of the bond mlx5_bond_0 at "
			 "2026-01-05T12:00:00; the bond is slower without it; --exclude=n1 avoids "
			 "this [bond-degraded]");
	history_add(&history, "n2", one(fault), false);
	history_add(&history, "n3", one(fault), false);
	ck_assert_ptr_null(strstr(told(after_failure), "--exclude"));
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
								  COUNTER_RECOVERIES, 30,
								  .time = NOON }) };
	struct observation got;

	ck_assert(DECODE(code_observation, ENCODE(code_observation, &sent), &got));
	ck_assert_str_eq(described(got.faults), "mlx5_0:2 errors 30");
	ck_assert(got.faults.at->counter == COUNTER_RECOVERIES && got.faults.at->time == NOON);
}
