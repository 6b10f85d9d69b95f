// SPDX-License-Identifier: GPL-2.0-or-later
/* The parts of "snccl check" around the schedule: NCCL's choices, the messages and the readers. */
#include <signal.h>
#include <string.h>

#include "output/tell.h"
#include "slurm/whole_job.h"
#include "tests/unit/test.h"
#include "tools/check/check.h"
#include "tools/check/host/checks.h"
#include "tools/check/path.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/hostlist.h"

static struct inventory a_node(void)
{
	static const char *const interfaces[][2] = { { "lo", "127.0.0.1/8" },
						     { "docker0", "172.17.0.1/16" },
						     { "eth0", "10.0.0.1/24" },
						     { "eth1", "fd00::1/64" } };
	struct inventory node = { .external_fabric = "" };

	for (int i = 0; i < 3; i++) {
		struct port port = { .device = fmt("mlx5_%d", i * i * i + i),
				     .number = 1,
				     .pci.address = "0000:1a:00.0",
				     .link_layer = LINK_ROCE,
				     .state = i == 1 ? PORT_DOWN : PORT_ACTIVE };

		PUSH(port.gids, (struct gid){ 1, 2, test_address("fe80::1/64"), "" });
		PUSH(port.gids, (struct gid){ 3, 2, test_address(fmt("10.%d.0.1/24", i + 1)), "" });
		PUSH(node.ports, port);
	}
	for (size_t i = 0; i < COUNT(interfaces); i++) {
		PUSH(node.interfaces,
		     (struct interface){ .name = interfaces[i][0], .carrier = true });
		PUSH(LAST(node.interfaces)->addresses, test_address(interfaces[i][1]));
	}
	return node;
}

static struct usage usage_on(struct inventory node, const char *assignments)
{
	struct strings words = text_split(assignments, " ");
	struct settings variables = { 0 };

	EACH(word, words)
		PUSH(variables, (struct setting){ .name = text_slice(*word, strcspn(*word, "=")),
						  .value = strchr(*word, '=') + 1,
						  .layer = LAYER_USER_ENVIRONMENT });
	return usage_make(&node,
			  variables_settle(variables, (struct strings){ 0 }, (struct facts){ 0 }));
}

static const char *const usages[][2] = {
	{ "", "mlx5_0@10.1.0.1 mlx5_10@10.3.0.1 eth0@10.0.0.1" },
	{ "NCCL_IB_HCA=mlx5_1", "mlx5_10@10.3.0.1 eth0@10.0.0.1" },
	{ "NCCL_IB_HCA==mlx5_1", "eth0@10.0.0.1 eth1@fd00::1" },
	{ "NCCL_IB_HCA= NCCL_IB_GID_INDEX=1 NCCL_SOCKET_FAMILY=AF_INET6",
	  "mlx5_0@fe80::1 mlx5_10@fe80::1 eth1@fd00::1" },
	{ "NCCL_IB_HCA=mlx5_0 NCCL_IB_GID_INDEX=2", "mlx5_0! eth0@10.0.0.1" },
	{ "NCCL_IB_DISABLE=1 NCCL_SOCKET_IFNAME=^eth", "lo@127.0.0.1 docker0@172.17.0.1" },
	{ "NCCL_NET=socket NCCL_SOCKET_IFNAME=ens5", "ens5!" },
	{ "NCCL_NET=gIB NCCL_IB_HCA=mlx5_0", "mlx5_0@10.1.0.1 eth0@10.0.0.1" },
	{ "NCCL_NET=Libfabric NCCL_SOCKET_IFNAME==eth1", "eth1@fd00::1" },
};

TEST_LOOP(a_task_takes_the_ports_and_addresses_that_nccl_would, COUNT(usages))
{
	struct usage usage = usage_on(a_node(), usages[_i][0]);
	struct strings taken = { 0 };

	EACH(end, usage.endpoints)
		PUSH(taken, end->error ? fmt("%s!", end->name) :
					 fmt("%s@%s", end->name, address_host(end->address)));
	ck_assert_str_eq(strings_join(taken, " "), usages[_i][1]);
}

TEST(on_infiniband_a_task_takes_the_jobs_partition_and_the_routable_gid)
{
	struct inventory node = a_node();

	EACH(port, node.ports) {
		port->link_layer = LINK_INFINIBAND;
		PUSH(port->pkeys, 0xffff);
	}
	PUSH(node.ports.at->pkeys, 0x8012);

	struct usage usage = usage_on(node, "NCCL_IB_PKEY_VALUE=0x8012");
	ck_assert_int_eq(usage.endpoints.at->verbs.pkey_index, 1);
	ck_assert_int_eq(usage.endpoints.at->verbs.gid_index, 1);
	assert_contains(usage.endpoints.at[1].error, "lacks the partition key");
}

TEST(a_port_that_hangs_in_the_task_is_an_error_and_no_reason_to_test_tcp)
{
	struct inventory node = a_node();

	EACH(port, node.ports)
		port->access = ACCESS_HUNG;
	ck_assert_str_eq(usage_make(&node, (struct variables){ 0 }).endpoints.at[0].error,
			 "gives no answer");
}

TEST(a_greeting_of_any_length_and_bytes_arrives_in_lines_that_srun_keeps_whole)
{
	struct greeting sent = {
		"n[1-2]",
		.usage = usage_on(a_node(), "NCCL_IB_TC=0x68 NCCL_IB_SL=3 NCCL_CROSS_NIC=0")
	};
	struct greeting got = { 0 };
	const char *text = "";

	EACH(end, sent.usage.endpoints)
		end->contact = "contact";
	for (int i = 0; i < 100; i++)
		FIND(&sent.checks, FINDING_PCIE_LINK, .fact = "x8\n\033[2J\xff",
		     .devices = one_string("GPU 1"));

	struct strings lines = pieces_encode("n1", ENCODE(code_greeting, &sent));
	ck_assert_uint_gt(lines.n, 4);
	EACH(line, lines) {
		struct piece piece;

		ck_assert_uint_le(strlen(*line), TALK_LONGEST_LINE);
		ck_assert(piece_decode(fmt(" 12: %s", *line), &piece));
		ck_assert(piece.last == (line == LAST(lines)));
		text = fmt("%s%s", text, piece.text);
	}
	ck_assert(DECODE(code_greeting, text, &got));
	ck_assert(got.usage.traffic_class == 104 && got.usage.service_level == 3 &&
		  got.usage.isolated);
	ck_assert_str_eq(address_host(got.usage.endpoints.at[1].address), "10.3.0.1");
	ck_assert_str_eq(got.checks.at[99].fact, "x8\\x0a\\x1b[2J\\xff");
	for (size_t length = 0; length < 400; length++)
		ck_assert(!DECODE(code_greeting, text_slice(text, length), &got));
	ck_assert(!DECODE(code_greeting, "{\"version\":1}", &got));
	ck_assert(!DECODE(code_greeting, fmt("1%s", text + 1), &got));
}

TEST(the_orders_for_a_thousand_nodes_take_a_few_bytes_a_port)
{
	struct order sent = { .round = 5, .kind = ORDER_JOIN };
	struct order got = { 0 };

	for (int port = 0; port < 9000; port++) {
		PUSH(sent.hops, port / 9 % 2 ? -9 : 9);
		PUSH(sent.tickets, 0xfedcba000000 + port);
	}
	ck_assert_uint_lt(strlen(ENCODE(code_order, &sent)), 9000 * 16);
	ck_assert(DECODE(code_order, ENCODE(code_order, &sent), &got));
	ck_assert_uint_eq(got.hops.n, sent.hops.n);
	ck_assert_mem_eq(got.hops.at, sent.hops.at, sent.hops.n * sizeof(int));
	ck_assert_uint_eq(*LAST(got.tickets), *LAST(sent.tickets));
	ck_assert(!DECODE(code_order, "1 1 0 0 0 999999 1", &got));
}

TEST(a_child_is_fed_and_read_at_once_however_much_it_is_told)
{
	const char *error;
	struct child *cat = child_start(one_string("cat"), (struct strings){ 0 }, &error);
	const char *line = fmt("%0*d", 50000, 7);

	for (int i = 0; i < 20; i++)
		child_say(cat, line);
	for (int i = 0; i < 20; i++)
		ck_assert(text_equal(child_line(cat, NEVER), line));
	ck_assert_ptr_null(child_line(cat, clock_ms() + 1));
	ck_assert(!child_ended(cat));
	child_dismiss(cat);
	ck_assert_ptr_null(child_line(cat, NEVER));
	ck_assert_int_eq(child_reap(cat), 0);
}

TEST(a_childs_output_is_kept_byte_for_byte_and_apart_from_its_errors)
{
	struct strings argv =
		text_split("sh|-c|printf 'a\\0\\nb'; echo $SNCCL_A$SNCCL_B >&2; exit 3", "|");

	setenv("SNCCL_A", "kept", 1);
	setenv("SNCCL_B", "dropped", 1);

	struct child_end end = child_complete(argv, environment_without("SNCCL_B=*"), NEVER, NULL);
	ck_assert(end.status == 3 && !end.late && end.size == 4);
	ck_assert_mem_eq(end.output, "a\0\nb", 4);
	ck_assert_str_eq(strings_join(end.errors, "|"), "kept");
}

TEST(no_step_of_a_tool_starts_a_container)
{
	struct srun srun = { .tool = "check" };
	const char *error;

	setenv("PYXIS_CONTAINER_IMAGE", "ubuntu", 1);
	unsetenv("SLURM_JOB_ID");
	ck_assert(!strings_have(whole_job_environment(WITH_JOBS_GPUS),
				"PYXIS_CONTAINER_IMAGE=ubuntu"));
	ck_assert(srun_prepare(&srun, (struct strings){ 0 }, false, &error));
	ck_assert(!strings_have(srun.environment, "PYXIS_CONTAINER_IMAGE=ubuntu"));
}

TEST(a_child_that_does_not_end_is_ended)
{
	const char *error;
	struct child *child = child_start(text_split("sh|-c|echo; exec sleep 60", "|"),
					  environment_without(""), &error);

	ck_assert_str_eq(child_line(child, NEVER), "");
	ck_assert_int_eq(child_reap(child), 128 + SIGTERM);
}

TEST(a_tcp_path_carries_traffic_only_to_the_holder_of_the_card)
{
	struct endpoint *end = NEW(struct endpoint);
	const char *error;

	*end = (struct endpoint){ "lo", .address = test_address("127.0.0.1") };

	struct path *a = tcp_open(end, &error);
	struct path *b = tcp_open(end, &error);
	struct strings contact = text_split(b->contact, " ");
	ck_assert(a->join(a, b->contact, 0, &error));
	ck_assert_int_eq(path_reach(a).outcome, OUTCOME_PASSED);
	ck_assert(path_latency(a).micros > 0 && path_bandwidth(a).gbps > 0);

	*LAST(contact) = *LAST(text_split(a->contact, " "));
	ck_assert(a->join(a, strings_join(contact, " "), 0, &error));
	ck_assert_int_eq(path_reach(a).outcome, OUTCOME_DEAD);
}

static struct check_result three_hosts(void)
{
	struct check_result check = { 0 };

	for (int i = 1; i <= 3; i++)
		PUSH(check.peers, (struct check_peer){ .name = fmt("n%d", i) });
	return check;
}

static const char *page(struct check_result *check)
{
	struct text text;

	check_judge_hosts(check);
	check_print(check, text_open(&text));
	return text_close(&text);
}

TEST(host_checks_are_folded_compared_and_never_ok_when_unknown)
{
	struct check_result check = three_hosts();

	EACH(peer, check.peers) {
		bool odd = peer == check.peers.at + 1;
		struct findings *checks = &peer->hello.checks;

		host_add(checks, FINDING_KERNEL_MODULES, NULL, VERDICT(SEVERITY_OK, "loaded"));
		host_add(checks, FINDING_ACS, NULL, VERDICT(SEVERITY_UNKNOWN, "needs root"));
		host_add(checks, FINDING_FIRMWARE, peer->name,
			 VERDICT(SEVERITY_OK, odd ? "27" : "28"));
		host_add(checks, FINDING_MEMLOCK, NULL,
			 VERDICT(SEVERITY_ERROR, "64 KiB", "raise it"));
		for (int i = 0; i < 2; i++)
			host_add(checks, FINDING_PCIE_LINK, i ? "b:1" : "a:1",
				 VERDICT(odd ? SEVERITY_ERROR : SEVERITY_OK, "x8", "reseat it"));
	}
	ck_assert_str_eq(
		page(&check),
		"ok: kernel-modules\n"
		"unknown: n[1-3]: acs: needs root [acs]\n"
		"warning: n2: firmware is 27, where 2 other nodes have 28; make the nodes alike [firmware]\n"
		"PROBLEM: n[1-3]: memlock: 64 KiB; raise it [memlock]\n"
		"PROBLEM: n2: a:1, b:1: x8; reseat it [pcie-link]\n"
		"2 problems, 1 warning.\n"
		"--exclude=n2\n");
}

TEST(the_launchs_findings_keep_their_nodes_however_many_there_are)
{
	struct check_result check = { 0 };
	struct findings sent = { 0 };
	struct findings got = { 0 };

	for (int i = 0; i < 1000; i++)
		PUSH(check.peers, (struct check_peer){ .name = fmt("n%d", i) });
	for (int i = 0; i < 1000; i += 2)
		FIND(&sent, FINDING_RAIL_DROPPED, fmt("n%d", i), "mlx5_5 is down", "using 7 rails");
	FIND(&sent, FINDING_ARP_FLUX, "n3", "x", NULL, "y");

	struct strings lines = finding_lines(sent);
	EACH(line, lines)
		ck_assert(finding_lines_read(fmt("slurmstepd: error: %s", *line), &got));
	ck_assert(!finding_lines_read("snccl: warning: n2: x; y [arp-flux]", &got));
	check_judge_launch(&check, got);
	assert_contains(page(&check), "warning: n3: x; y [arp-flux]\nPROBLEM: n[0,2,");
	assert_contains(page(&check), "1 problem, 1 warning.\n--exclude=n[0,2,");
	ck_assert_uint_eq(check_summarize(&check).excluded.n, 500);
}

/* Made-up figures, in the columns of today's nccl-tests and of its releases before 2.13. */
#define RANKS                                                                         \
	"#  Rank  0 Group  0 Pid     11 on         n1 device  0 [0000:1a:00] A GPU\n" \
	"#  Rank  1 Group  0 Pid     12 on         n2 device  0 [0000:1a:00] A GPU\n"
#define TODAY                                                                                           \
	"#   size  count  type  redop  root  time  algbw  busbw  #wrong  time  algbw  busbw  #wrong \n" \
	"#    (B)  (elements)  (us)  (GB/s)  (GB/s)  (us)  (GB/s)  (GB/s)\n"                            \
	"  33554432  8388608  float  sum  -1  900.1  37.28  37.28  0  899.0  37.32  37.32  0\n"         \
	"n1:11:11 [0] NCCL INFO 1 2 3 4 5 6 7 8 9 999 999 999\n"                                        \
	"2147483648  536870912  float  sum  -1  4.7e+04  45.60  45.60  0  47000  45.69  45.69  N/A\r\n"
#define OLDER                                                                                  \
	"#   size  count  type  redop  time  algbw  busbw  error  time  algbw  busbw  error\n" \
	"2147483648  536870912  float  sum  47000  45.69  45.69  2e-07  47100  45.60  45.60  2e-07\n"
#define END(verdict) "# Out of bounds values : " verdict "\n# Avg bus bandwidth    : 41.4 \n"

TEST_LOOP(the_best_bus_bandwidth_is_read_from_the_columns_that_the_header_names, 2)
{
	const char *output = _i ? RANKS OLDER END("0 OK") : RANKS TODAY END("0 OK");
	struct bus_speed bus;
	const char *error;

	ck_assert(nccl_tests_parse(text_split(output, "\n"), 2, &bus, &error));
	ck_assert_double_eq(bus.gigabytes, 45.69);
	ck_assert_int_eq(bus.bytes, 2147483648);
}

static const char *const bad_runs[][2] = {
	{ RANKS TODAY END("3 FAILED"), "wrong sums" },
	{ RANKS TODAY, "no result" },
	{ "", "no result" },
	{ RANKS RANKS TODAY END("0 OK") TODAY END("0 OK"), "saw 2 of the 4 GPUs" },
};

TEST_LOOP(a_run_that_proves_nothing_gives_no_figure, COUNT(bad_runs))
{
	struct bus_speed bus;
	const char *error;

	ck_assert(!nccl_tests_parse(text_split(bad_runs[_i][0], "\n"), 4, &bus, &error));
	assert_contains(error, bad_runs[_i][1]);
}
