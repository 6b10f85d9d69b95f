// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/logs.h"

#define ROCE "NET/IB : Using [0]mlx5_0:1/RoCE [1]mlx5_1:1/RoCE [RO]; OOB eth0:10.0.0.1<0>"

/* Node N of a healthy job. */
static const char *node(int number, const char *network, const char *ports)
{
	const char *host = fmt("n%d", number);
	struct strings lines = { 0 };

	PUSH(lines, info(host, fmt("Bootstrap: Using eth0:10.0.0.%d<0>", number)));
	PUSH(lines, info(host, "NCCL version 2.27.3+cuda12.9"));
	PUSH(lines, info(host, ports));
	PUSH(lines, info(host, fmt("Using network %s", network)));
	return strings_join(lines, "");
}

/* "HOSTS=VALUE ..." */
static const char *topic(struct log_report report, const char *name)
{
	struct strings groups = { 0 };

	EACH(fact, report.facts)
		if (text_equal(fact->topic, name))
			PUSH(groups, fmt("%s=%s", hostlist_fold(fact->hosts),
					 fact->value ? fact->value : fact->hint));
	return strings_join(groups, " ");
}

TEST(a_healthy_job_folds_into_one_row_a_topic_and_has_no_finding)
{
	struct log_report report =
		REPORT(node(1, "IB", ROCE), node(2, "IB", ROCE),
		       info("n1", "NCCL_IB_TC set by environment to 104."),
		       info("n1", "NET/IB: Dev 0 Port 1 qpn 7 mtu 5 GID 3 (0/1FFFF0000)"),
		       info("n1", "Channel 00/0 : 1[0] -> 0[0] [receive] via NET/IB/0/GDRDMA"),
		       info("n1", "Channel 00/0 : 0[0] -> 1[0] [send] via NET/IB/0"));

	ck_assert_str_eq(findings(report), "");
	ck_assert_str_eq(topic(report, "version"), "n[1-2]=2.27.3");
	ck_assert_str_eq(topic(report, "transport"), "n[1-2]=IB");
	ck_assert_str_eq(topic(report, "ports"), "n[1-2]=mlx5_[0-1] (RoCE)");
	ck_assert_str_eq(topic(report, "bootstrap"), "n[1-2]=eth0");
	assert_contains(topic(report, "class"), "n1=104 (DSCP 26)");
	assert_contains(topic(report, "gid"), "n1=3 n2=needs NET");
	assert_contains(topic(report, "gpudirect"), "n1=on");
	ck_assert_uint_eq(report.facts.at[0].line.number, 2);
}

static const char *const dressings[][2] = {
	{ " 12: ", "\n" },
	{ "[default3]:", "\r\n" },
	{ "[1,5]<stdout>:", " \n" },
	{ "\033[36m(Worker pid=7, ip=10.0.0.9)\033[0m ",
	  "\033[32m [repeated 7x across cluster]\n" },
	{ "\033[0m", "\033[0m\n" },
	{ "caf\xe9 \xff 10%|## |\r 20%|### | loading...", "\r" },
	{ "n9:1:1 [0] NCCL INFO Using netw\nn9:1:1 [0] NCCL INFO Channel 00/0", "" },
};

TEST_LOOP(prefixes_colours_and_line_ends_change_nothing, COUNT(dressings))
{
	const char *before = dressings[_i][0], *after = dressings[_i][1];
	struct log_report report = REPORT(info("gpu-1.a", "cudaDriverVersion 12090"), before,
					  "gpu-1.a:71:72 [3] NCCL INFO Using network IB", after);

	ck_assert_str_eq(report.hosts.at[0], "gpu-1.a");
	ck_assert(text_after(topic(report, "transport"), "gpu-1.a=IB"));
	ck_assert_str_eq(report.facts.at[1].value, "IB");
}

TEST(the_one_host_on_tcp_is_named_with_its_reason)
{
	struct log_report report =
		REPORT(node(1, "IB", ROCE), node(2, "IB", ROCE),
		       info("n3", "Failed to open libibverbs.so[.1]"),
		       node(3, "Socket", "NET/IB : Using ; OOB eth0:10.0.0.3<0>"),
		       warn("n1", "socketFinalizeAccept: wrong type 3 != 4"),
		       warn("n2", "socketProgress: Connection closed by remote peer n1<4>"));

	ck_assert_str_eq(findings(report),
			 "error n3 transport-mismatch|warning n3 tcp-fallback|note n2 peer-gone");
	assert_contains(report.findings.at[1].fact, "libibverbs is missing");
}

TEST(tcp_within_one_host_is_only_a_note)
{
	ck_assert_str_eq(findings(REPORT(node(1, "Socket", "NET/IB : No device found."))),
			 "note n1 tcp-fallback");
	ck_assert_str_eq(findings(REPORT(warn("n1", "Failed to open libibverbs.so[.1]"),
					 node(1, "Socket", ""), "# Out of bounds values : 0 OK\n")),
			 "note n1 tcp-fallback|note n1 rdma-unusable");
}

TEST(tcp_shows_where_an_old_release_names_no_network)
{
	const char *sockets = "NET/Socket : Using [0]eth0:10.0.0.1<0> [1]eth1:fe80::1%eth1<0>";
	struct log_report report = REPORT(info("n1", sockets));

	ck_assert_str_eq(topic(report, "transport"), "n1=Socket");
	ck_assert_str_eq(topic(report, "ports"), "n1=eth0,eth1");
}

TEST(hosts_that_differ_are_found_without_any_warning_of_nccls)
{
	ck_assert_str_eq(
		findings(REPORT(
			node(1, "IB", ROCE), node(2, "IB", ROCE),
			node(3, "IB", "NET/IB : Using [0]mlx5_0:1/IB ; OOB eth0:10.0.0.3<0>"),
			info("n1", "NCCL_BUFFSIZE set by environment to 8388608."),
			info("n2", "NCCL_BUFFSIZE set by environment to 4194304."),
			info("n2", "NCCL_IB_TC set by environment to 26."))),
		"error n3 link-layer-mismatch|warning n[1-2] setting-mismatch|"
		"warning n3 port-count-mismatch|warning n2 bad-setting");
}

TEST(half_a_line_gives_no_value)
{
	struct log_report report =
		REPORT(node(1, "IB", ROCE), node(2, "IB", ROCE),
		       info("n2", "NET/IB : Using [0]mlx5_0:1/RoCE [1]ml"),
		       info("n2", "NCCL version 2.2"), info("n2", "Using network I"));

	ck_assert_str_eq(findings(report), "");
}

TEST(an_unreachable_address_is_traced_to_its_host_and_interface)
{
	struct log_report report = REPORT(
		info("n1", "Bootstrap : Using ib0:1:10.9.0.1<0>"), node(2, "IB", ROCE),
		warn("n2",
		     "socketStartConnect: Connect to 10.9.0.1<4000> failed : No route to host"));

	ck_assert_str_eq(findings(report), "error n2 unreachable|note n[1-2] bootstrap-mismatch");
	assert_contains(report.findings.at[0].fact, "10.9.0.1 is n1's bootstrap interface ib0");
}

TEST(a_bootstrap_address_that_all_hosts_hold_is_a_warning)
{
	ck_assert_str_eq(findings(REPORT(info("n1", "Bootstrap: Using docker0:172.17.0.1<0>"),
					 info("n2", "Bootstrap: Using docker0:172.17.0.1<0>"))),
			 "warning n[1-2] local-bootstrap");
}

TEST(a_slow_but_working_job_is_told_what_it_lacks)
{
	ck_assert_str_eq(
		findings(REPORT(node(1, "IB", ROCE),
				info("n1", "NET/IB: Dev 0 Port 1 qpn 7 mtu 5 GID 0 (80FE/1)"),
				info("n1", "Channel 00 : 1[0] -> 0[0] [receive] via NET/IB/0"))),
		"warning n1 gid-zero|warning n1 no-gpudirect");
}

TEST(an_init_that_never_ends_is_reported_unless_ray_left_lines_out)
{
	const char *start = info("n1", "comm 0x1 rank 0 nranks 2 - Init START");

	ck_assert_str_eq(findings(REPORT(start)), "warning n1 init-unfinished");
	ck_assert_str_eq(findings(REPORT(start, info("n2", "x [repeated 3x across cluster]"))),
			 "note  lines-missing");
}

TEST(lines_without_a_host_still_count)
{
	struct log_report report =
		REPORT("0: RCCL version : 2.21.5-develop:1234\nLast error:\n"
		       "[rank1]: socketStartConnect: Connect to 10.0.0.1<5> failed : No route\n");

	ck_assert_str_eq(topic(report, "version"), "=2.21.5");
	ck_assert_str_eq(findings(report), "error  unreachable");
}

TEST(a_message_is_found_at_the_end_of_an_endless_line)
{
	size_t size = 3 << 20;
	char *noise = memset(NEW_N(char, size + 1), '#', size);
	struct log_report report = REPORT("\n", noise, info("n1", "Using network IB"));

	ck_assert_str_eq(topic(report, "transport"), "n1=IB");
	ck_assert_uint_eq(report.facts.at[1].line.number, 2);
}

TEST(more_lines_from_the_same_hosts_take_no_more_memory)
{
	struct logs *logs = logs_new();
	struct strings lines = { 0 };

	for (int i = 0; i < 1000; i++)
		PUSH(lines, fmt("%s%s%s", info("n1", fmt("Using network N%d", i)),
				info("n1", fmt("NCCL_X%d set by environment to 1.", i)),
				warn("n1", fmt("Trouble %d", i))));

	const char *first = text_slice(strings_join(lines, ""), 50000);
	const char *all = strings_join(lines, "");
	feed(logs, first, strrchr(first, '\n') - first);

	struct arena taken = { 0 };
	mem_use(&taken);
	feed(logs, all, strlen(all));
	mem_use(NULL);
	ck_assert_ptr_null(taken.newest);
}

TEST(a_file_without_nccls_output_is_empty)
{
	struct logs *logs = logs_new();
	const char *text = "epoch 1: loss 0.3\nRuntimeError: NCCL version mismatch\n";

	feed(logs, text, strlen(text));
	ck_assert(!logs_report(logs).n);
}

TEST(a_log_copied_from_a_web_page_reads_the_same)
{
	ck_assert_str_eq(topic(REPORT(info("n1", "Using\u00a0network\u00a0IB")), "transport"),
			 topic(REPORT(info("n1", "Using network IB")), "transport"));
	assert_contains(topic(REPORT(info("n1", "Using network IB")), "transport"), "n1=IB");
}

#define MIXED "NET/IB : Using [0]mlx5_0:1/RoCE [1]mlx5_2:1/IB [2]mlx5_3:1/IB ; OOB eth0:10.0.0.1<0>"
#define PLAIN "NET/IB : Using [0]mlx5_2:1/IB [1]mlx5_3:1/IB ; OOB eth0:10.0.0.1<0>"

TEST(a_port_that_did_no_harm_is_only_a_note_once_the_job_has_ended_well)
{
	const char *both = fmt("%s%s", node(1, "IB", MIXED), node(2, "IB", MIXED));
	const char *end = info("n1", "comm 0x1 - Destroy COMPLETE");
	const char *event = warn("n1", "NET/IB : mlx5_0:1 Got async event : port error");

	ck_assert_str_eq(findings(REPORT(both)), "warning n[1-2] link-layer-mismatch");
	ck_assert_str_eq(findings(REPORT(both, event, end)),
			 "note n[1-2] link-layer-mismatch|note n1 port-event");
	ck_assert_str_eq(findings(REPORT(node(1, "IB", MIXED), node(2, "IB", PLAIN), end)),
			 "note n[1-2] link-layer-mismatch");
	ck_assert_str_eq(
		findings(REPORT(both, end, "RuntimeError: NCCL Error 2: unhandled system error\n")),
		"warning n[1-2] link-layer-mismatch|error  nccl-error");
}

#define LINK_DOWN(node)                                                              \
	"snccl: warning: " node ": mlx5_5 went down; NCCL may hang; --exclude=" node \
	" avoids this [link-down]\n"

TEST(snccls_own_line_is_a_finding_with_its_nodes_and_remedy)
{
	struct log_report report =
		REPORT(" 0: " LINK_DOWN("n[2-3]"), LINK_DOWN("n7"), LINK_DOWN("n7"));

	ck_assert_str_eq(findings(report), "warning n[2-3] link-down|warning n7 link-down");
	ck_assert_str_eq(report.findings.at[0].fact,
			 "mlx5_5 went down; NCCL may hang (as snccl said then)");
	ck_assert_str_eq(report.findings.at[0].remedy, "--exclude=n[2-3] avoids this");
}

TEST(an_own_line_that_the_log_repeats_names_its_node_once)
{
	struct log_report report =
		REPORT(LINK_DOWN("n7"), info("n1", "Using network IB"), LINK_DOWN("n7"));

	ck_assert_str_eq(findings(report), "warning n7 link-down");
	ck_assert_uint_eq(report.findings.at[0].devices.n, 1);
}

TEST(every_code_is_understood_in_snccls_own_line_whatever_its_words)
{
	for (size_t code = 0; code < FINDING_COUNT; code++)
		ck_assert_str_eq(
			findings(REPORT(fmt("snccl: error: the task got a Bus error [%s]\n",
					    finding_kinds[code].name))),
			fmt("error  %s", finding_kinds[code].name));
	ck_assert_str_eq(findings(REPORT("snccl: warning: n1: a; b [of-a-later-release]\n")),
			 "warning n1 other-warning");
}

TEST(a_link_that_snccl_saw_fail_is_the_cause_of_a_failure)
{
	ck_assert_str_eq(findings(REPORT(warn("n1", "Connection closed by remote peer n2<4>"),
					 LINK_DOWN("n2"))),
			 "error n2 link-down|note n1 peer-gone");
}

TEST(the_rank_that_snccl_named_comes_before_its_victims)
{
	ck_assert_str_eq(
		findings(REPORT("srun: error: n1: task 0: Aborted (core dumped)\n",
				"snccl: warning: n2: rank 4 was killed; a [rank-killed]\n")),
		"error n2 rank-killed|error n1 task-killed");
}

TEST(a_variable_that_snccl_set_is_not_given_as_the_reason_for_tcp)
{
	struct log_report report = REPORT(
		"snccl: warning: n2: no rail works; using TCP; --exclude=n2 avoids this [tcp-fallback]\n",
		info("n1", "NCCL_IB_DISABLE set by environment to 1."), node(1, "Socket", ""),
		node(2, "Socket", ""));

	ck_assert_str_eq(findings(report), "warning n2 tcp-fallback");
	ck_assert_str_eq(report.findings.at[0].remedy, "--exclude=n2 avoids this");
}

TEST(huge_host_lists_in_snccls_lines_stay_text)
{
	struct log_report report = REPORT(LINK_DOWN("n[1-999999999]"), LINK_DOWN("m[1-131072]"));

	ck_assert_str_eq(findings(report), "warning  link-down|warning  link-down");
	assert_contains(report.findings.at[1].fact, "m[1-131072]: mlx5_5");
}
