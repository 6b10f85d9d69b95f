// SPDX-License-Identifier: GPL-2.0-or-later
/* What "snccl logs" makes of each kind of failure. */
#include "tests/unit/logs.h"
#include "tools/logs/job.h"

/* clang-format off */
static const char *const failures[][2] = {
	{ "Call to ibv_create_qp failed", "memlock" },
	{ "Call to ibv_create_cq failed with error Cannot allocate memory", "memlock" },
	{ "Call to ibv_create_cq failed with error Operation not supported", "verbs-refused" },
	{ "Call to ibv_create_qp failed with error Invalid argument", "verbs-refused" },
	{ "Call to ibv_alloc_pd failed with error Operation not supported", "verbs-refused" },
	{ "NCCL version mismatch with remote peer a<1> (local: 22803, remote 22809)", "version-mismatch" },
	{ "Unrecognized element token \"Rung\" when parsing \"Rung\"", "rejected-setting" },
	{ "Call to ibv_reg_mr_iova2 failed with error Cannot allocate memory", "memlock" },
	{ "Call to ibv_reg_mr failed with error Bad address", "registration" },
	{ "Call to ibv_modify_qp failed with error Invalid argument errno 22", "bad-gid" },
	{ "Call to ibv_modify_qp failed with 110 Connection timed out, on dev mlx5_0:1", "rail-routing" },
	{ "NET/IB : Got completion with error 12, opcode 0, len 0, vendor err 129", "retry-exceeded" },
	{ "NET/IB: Got completion from peer a<1> with status=12 opcode=0 len=0", "retry-exceeded" },
	{ "NET/IB: Got completion from peer a<1> with status=IBV_WC_RETRY_EXC_ERR(12)", "retry-exceeded" },
	{ "NET/IB: Got completion from peer a<1> with status=4 opcode=0 len=0", "protection-error" },
	{ "NET/IB: Got completion from peer a<1> with status=5 opcode=0 len=0", "peer-gone" },
	{ "NET/IB: Got completion from peer a<1> with status=10 opcode=0 len=0", "protection-error" },
	{ "NET/IB: Got completion from peer a<1> with status=2 opcode=0 len=0", "completion-error" },
	{ "NET/IB : mlx5_2:1 Got async event : port error", "port-event" },
	{ "NET/IB : Remote IB device is incompatible with the local [0]a:1/RoCE.", "link-layer-mismatch" },
	{ "Bootstrap : no socket interface found", "no-interface" },
	{ "Error: network IB not found.", "no-transport" },
	{ "socketPollConnect: connect to a<1> returned Connection refused, exceeded", "refused" },
	{ "Call to connect failed : Connection timed out", "unreachable" },
	{ "Error while creating shared memory segment /dev/shm/nccl-a (size 9)", "shared-memory" },
	{ "Duplicate GPU detected : rank 0 and rank 1 both on CUDA device 1", "duplicate-gpu" },
	{ "Cuda failure 'out of memory'", "gpu-error" },
	{ "Message truncated : received 8 bytes instead of 4", "call-mismatch" },
	{ "socketFinalizeAccept: wrong magic 1 != 2", "stranger" },
	{ "Missing \"iommu=pt\" from kernel command line", "host-setup" },
	{ "Net : No interface found in the same subnet as remote address 10.1.1.1<9>", "comm-id" },
	{ "NET/Socket : No usable listening interface found", "comm-id" },
	{ "ncclSocketInit: connecting to address  with family 7 is neither AF_INET(2) nor AF_INET6(10)", "garbled-bootstrap" },
	{ "XML Import Channel : dev 6 not found.", "topology-file" },
	{ "Attribute busid of node nic not found", "topology" },
	{ "Error : no algorithm/protocol available for function AllGather", "rejected-setting" },
	{ "NET/IB : Unable to open device mlx5_3", "rdma-unusable" },
	{ "NET/OFI aws-ofi-nccl initialization failed", "rdma-unusable" },
	{ "NET/OFI Request 0x1 completed with error. RC: 103. Error: 4126 (Unresponsive receiver)", "libfabric-peer" },
	{ "NET/OFI Request 0x1 completed with error. RC: 5. Error: 18 (VNI_NOT_FOUND)", "libfabric-error" },
	{ "NET/OFI Unable to register memory (type = 2) for device 0. RC: -22, Error: Invalid argument", "registration" },
	{ "NET/OFI Couldn't enable endpoint. RC: -12, ERROR: Cannot allocate memory", "memlock" },
	{ "NET/IB : SHARP coll init error: Cannot create SHARP job(-11)", "sharp" },
	{ "Failed to bind NVLink SHARP (NVLS) Multicast memory of size 2097152", "nvlink" },
	{ "ncclSocketInit: Socket creation failed : Too many open files", "resource-limit" },
	{ "Invalid rank requested : 9/8", "misuse" },
	{ "[Proxy Service 0] Failed to execute operation Connect from rank 0", "nccl-error" },
	{ "RMA/Socket : rma_socket requires GDRCopy", "minor-warning" },
	{ "Something new went wrong", "other-warning" },
};
/* clang-format on */

TEST_LOOP(each_failure_gets_its_cause_and_its_line, COUNT(failures))
{
	struct log_report report = REPORT(warn("n1", failures[_i][0]), warn("n2", failures[_i][0]));

	ck_assert_str_eq(strchr(findings(report), ' '), fmt(" n[1-2] %s", failures[_i][1]));
	ck_assert_int_ge(report.findings.at[0].severity, SEVERITY_WARNING);
	ck_assert_str_eq(report.findings.at[0].line.text, failures[_i][0]);
}

/* clang-format off */
static const char *const without_header[][2] = {
	{ "[E socket.cpp:1] [c10d] The client socket has timed out after 60s while trying to connect to (n1, 29500).", "rendezvous" },
	{ "RuntimeError: The server socket has failed to listen on any local network address.", "rendezvous" },
	{ "torch.distributed.DistStoreError: Timed out after 61 seconds waiting for clients. 3/4 clients joined.", "ranks-missing" },
	{ "RuntimeError: Gloo connectFullMesh failed with [pair.cc:144] no error", "gloo-interface" },
	{ "slurmstepd: error: Detected 1 oom_kill event in StepId=5.0.", "task-killed" },
	{ "RuntimeError: NCCL Error 2: unhandled system error", "nccl-error" },
	{ "RuntimeError: No route to host", "rendezvous" },
	{ "Traceback (most recent call last):", "traceback" },
	{ "torch.distributed.elastic.multiprocessing.errors.ChildFailedError: ", "traceback" },
	{ "MPI_ABORT was invoked on rank 3 in communicator MPI_COMM_WORLD", "traceback" },
	{ "[E ProcessGroupNCCL.cpp:1] Some NCCL operations have failed or timed out.", "nccl-error" },
	{ "# Out of bounds values : 4 FAILED", "nccl-error" },
	{ "[n1:1:2] *** Process received signal ***", "task-killed" },
	{ "RuntimeError: [1] is setting up NCCL communicator and retreiving ncclUniqueId from [0]", "ranks-missing" },
};
/* clang-format on */

TEST_LOOP(a_failure_outside_nccl_is_an_error_too, COUNT(without_header))
{
	ck_assert_str_eq(findings(REPORT(without_header[_i][0])),
			 fmt("error  %s", without_header[_i][1]));
}

TEST(every_signature_can_be_found_and_explained)
{
	for (const struct signature *signature = signatures; signature->wordings; signature++) {
		struct strings wordings = text_split(signature->wordings, "|");

		EACH(wording, wordings)
			ck_assert_msg(**wording == '^' || strcspn(*wording, "*%$") >= WORDING_START,
				      "%s", *wording);
		if (signature->fault)
			ck_assert(explanation_of(signature->code)->code == signature->code &&
				  add_finding(NEW(struct job), signature->code, NULL,
					      (struct group){ 0 })
					  ->remedy);
	}
}

TEST(a_topology_file_that_is_absent_matters_only_if_someone_named_it)
{
	const char *network = info("n1", "Using network IB");
	const char *named = "Could not open XML topology file /etc/pci.xml : No such file";
	const char *usual = "Could not open XML topology file "
			    "/var/run/nvidia-topologyd/virtualTopology.xml : No such file";

	assert_contains(findings(REPORT(network, info("n1", named))), "topology-file");
	ck_assert_str_eq(findings(REPORT(network, info("n1", usual))), "");
}

TEST(an_error_of_sharps_own_library_is_seen)
{
	assert_contains(
		findings(REPORT(
			"[n1:1:2 unique id 7] ERROR Job error in sharp_get_job_data_len.\n")),
		"sharp");
}

TEST(a_traceback_is_quoted_by_its_exception)
{
	struct log_report report = REPORT(
		info("n1", "comm 0x1 rank 1 nranks 2 cudaDev 0 - Init COMPLETE"),
		"[rank1]: Traceback (most recent call last):\n[rank1]:   File \"a.py\", line 1\n[rank1]: KeyError: 'loss'\n");

	ck_assert_str_eq(findings(report), "error n1 traceback");
	assert_contains(report.findings.at[0].line.text, "KeyError: 'loss'");
}

TEST(each_warning_that_is_not_understood_is_quoted_once)
{
	struct log_report report =
		REPORT(warn("n1", "Widget 1 is bent"), warn("n2", "Widget 22 is bent"),
		       "3: Last error:\n3: The sprocket fell off\n");

	ck_assert_str_eq(findings(report), "warning n[1-2] other-warning|warning  other-warning");
	ck_assert_str_eq(LAST(report.findings)->line.text, "The sprocket fell off");
}

TEST(a_variable_is_suspected_only_where_it_is_set_and_can_be_the_cause)
{
	const char *failure =
		warn("n1", "Call to ibv_modify_qp failed with error Invalid argument");
	const char *set = "NCCL_IB_GID_INDEX set by environment to 3.";

	assert_contains(REPORT(info("n1", set), failure).findings.at[0].fact,
			"suspect NCCL_IB_GID_INDEX=3");
	ck_assert(!strstr(REPORT(info("n2", set),
				 info("n1", "NCCL_NTHREADS set by environment to 256."), failure)
				  .findings.at[0]
				  .fact,
			  "suspect"));
}

TEST(a_retry_is_only_a_note_if_the_job_then_started)
{
	const char *retry = info("n1", "Call to connect returned Connection refused, retrying");

	ck_assert_str_eq(findings(REPORT(retry)), "error n1 refused");
	ck_assert_str_eq(findings(REPORT(retry, info("n1", "comm 0x1 - Init COMPLETE"))),
			 "note n1 refused");
}

/* clang-format off */
static const char *const reasons[][2] = {
	{ "libibverbs: Warning: Driver irdma does not support the kernel ABI of 5 (supports 1 to 1)", "ABI" },
	{ "libibverbs: Warning: no userspace device-specific driver found for uverbs0", "no provider" },
	{ "n1:71:72 [0] a.cc:1 NCCL WARN NET/IB : Unable to open device mlx5_0", "cannot be opened" },
	{ "n1:71:72 [0] a.c:1 NCCL WARN NET/OFI Couldn't find any optimal provider", "libfabric plugin found no provider" },
	{ "n1:71:72 [0] NCCL INFO NET/Plugin: libfabric.so.1: cannot open shared object file", "a library that it needs" },
	{ "n1:71:72 [0] NCCL INFO NCCL_IB_HCA set to mlx4", "matches NCCL_IB_HCA=mlx4" },
	{ "n1:71:72 [0] NCCL INFO NCCL_IB_DISABLE set by environment to 1.", "NCCL_IB_DISABLE is set" },
	{ "n1:71:72 [0] NCCL INFO NET/Plugin: libnccl-net.so: cannot open shared object file", "RDMA: no active port" },
};
/* clang-format on */

TEST_LOOP(a_fall_to_tcp_gets_the_reason_that_the_log_shows, COUNT(reasons))
{
	struct log_report report =
		REPORT(reasons[_i][0], "\n", info("n1", "NET/IB : No device found."),
		       info("n1", "Using network Socket"),
		       info("n1", "comm 0x1 rank 0 nRanks 2 nNodes 2 localRanks 1"));

	ck_assert_str_eq(findings(report), "warning n1 tcp-fallback");
	assert_contains(report.findings.at[0].fact, reasons[_i][1]);
}

TEST(a_bridge_among_the_interfaces_for_tcp_is_named)
{
	struct log_report report = REPORT(
		info("n1", "NET/Socket : Using [0]eth0:10.0.0.1<0> [1]virbr0:192.168.122.1<0>"),
		info("n2", "NET/Socket : Using [0]eth0:10.0.0.2<0>"));

	assert_contains(findings(report), "warning n1 virtual-interface");
	assert_contains(report.findings.at[0].fact, "virbr0");
}

TEST(the_source_file_tells_what_a_call_to_cuda_was_for)
{
	const char *failure = " NCCL WARN Cuda failure 1 'invalid argument'\n";

	ck_assert_str_eq(findings(REPORT("n1:1:1 [0] transport/nvls.cc:9", failure)),
			 "error n1 nvlink");
	ck_assert_str_eq(findings(REPORT("n1:1:1 [0] transport/shm.cc:9", failure)),
			 "error n1 shared-memory");
	ck_assert_str_eq(findings(REPORT("n1:1:1 [0] enqueue.cc:9", failure)),
			 "error n1 gpu-error");
}

TEST(what_healthy_jobs_print_on_the_way_is_no_failure)
{
	struct log_report report = REPORT(
		"[W socket.cpp:1] [c10d] The client socket cannot be initialized to connect to [n1]:29500 (errno: 97)\n",
		"[W socket.cpp:1] [c10d] The hostname of the client socket cannot be retrieved. err=-3\n",
		"Mean Absolute Error: 0.25\n",
		info("n1", "NET/Plugin: Failed to find ncclNetPlugin symbol (>= v5)."),
		info("n1",
		     "NET/IB : Using [0]={[0] mlx5_2:1/RoCE, [1] mlx5_3:1/RoCE} [RO]; OOB eth0:10.0.0.1<0>"),
		info("n1", "misc/socket.cc:47 -> 3"));

	ck_assert_str_eq(findings(report), "");
	ck_assert_str_eq(report.facts.at[2].value, "mlx5_[2-3] (RoCE)");
}

TEST(the_last_error_is_found_whatever_ends_the_lines)
{
	ck_assert_str_eq(findings(REPORT("[rank1]: Last error:\r[rank1]: The sprocket fell off\r")),
			 "warning  other-warning");
	ck_assert_str_eq(findings(REPORT("{\"log\": \"Last error:\\nThe sprocket fell off\\n\"}")),
			 "warning  other-warning");
}

TEST(a_card_of_another_make_is_named_when_rdma_fails)
{
	struct log_report report = REPORT(
		info("n1",
		     "NET/IB : Using [0]mlx5_0:1/RoCE [1]irdma0:1/RoCE ; OOB eth0:10.0.0.1<0>"),
		warn("n1", "NET/IB : Got completion with error 12, opcode 0"));

	assert_contains(report.findings.at[0].fact, "mlx5 and irdma cards");
}

TEST(two_versions_without_a_host_explain_a_failure)
{
	const char *versions = "NCCL version 2.19.3+cuda12.3\nNCCL version 2.20.5+cuda12.4\n";

	ck_assert_str_eq(findings(REPORT(versions)), "");
	assert_contains(
		findings(REPORT(versions, warn("n1", "Message truncated : received 8 bytes"))),
		"error  version-mismatch");
}

TEST(one_hosts_lines_of_a_large_job_are_judged_as_crossing_hosts)
{
	ck_assert_str_eq(
		findings(
			REPORT(info("n1", "comm 0x1 rank 0 nranks 16 cudaDev 0 - Init COMPLETE"),
			       info("n1", "NET/IB : GPU Direct RDMA Disabled for HCA 0 'mlx5_0'"))),
		"warning n1 no-gpudirect");
}

/* clang-format off */
static const char *const naming_hosts[][3] = {
	{ "n1: Test NCCL failure common.cu:9 'remote process exited or there was a network error / '", "n1 nccl-error", "lost a peer" },
	{ "[1,3]<stdout>:n1: Test CUDA failure common.cu:9 'out of memory'", "n1 gpu-error", "out of memory" },
	{ "mlx5: n1: got completion with error:", "n1 nccl-error", "RDMA" },
	{ "srun: error: n1: task 3: Out Of Memory", "n1 task-killed", "host memory" },
	{ "mpirun noticed that process rank 3 with PID 9 on node n1 exited on signal 9 (Killed).", "n1 task-killed", "killed" },
	{ "srun: error: n2: tasks 4-7: Exited with exit code 1\nsrun: error: n3: task 8: Terminated\nsrun: error: n1: task 0: Exited with exit code 1", "n[1-2] traceback", "launcher" },
};
/* clang-format on */

TEST_LOOP(a_line_without_nccls_header_keeps_the_host_that_it_names, COUNT(naming_hosts))
{
	struct log_report report = REPORT(naming_hosts[_i][0]);

	ck_assert_str_eq(findings(report), fmt("error %s", naming_hosts[_i][1]));
	assert_contains(report.findings.at[0].fact, naming_hosts[_i][2]);
}

TEST(pytorchs_standing_advice_is_no_evidence)
{
	const char *advice =
		"Compile with `TORCH_USE_CUDA_DSA` to enable device-side assertions.\n";
	struct log_report report =
		REPORT("RuntimeError: CUDA error: invalid device ordinal\n", advice);

	ck_assert_str_eq(findings(report), "error  gpu-error");
	assert_contains(report.findings.at[0].fact, "a number that its task does not have");
	assert_contains(REPORT("RuntimeError: CUDA error: device-side assert triggered\n", advice)
				.findings.at[0]
				.fact,
			"kernel crashed");
}

TEST(a_last_error_from_before_the_job_ran_is_not_its_cause)
{
	const char *last =
		"ncclSystemError: a\nLast error:\nNET/OFI OFI fi_getinfo() call failed\n";

	ck_assert_str_eq(findings(REPORT(last)), "warning  rdma-unusable|error  nccl-error");
	ck_assert_str_eq(findings(REPORT("Collective WorkNCCL(SeqNum=900) raised\n", last)),
			 "note  rdma-unusable|error  nccl-error");
}

TEST(a_fault_of_rdma_names_the_ports_and_the_peer_but_no_interface)
{
	const char *lost =
		"NET/IB: Got completion from peer 10.0.0.3<5> with status=12 opcode=0 hca";
	struct log_report report =
		REPORT(info("n3", "Bootstrap: Using eth0:10.0.0.3<0>"),
		       warn("n1", fmt("%s mlx5_4", lost)), warn("n2", fmt("%s mlx5_5", lost)));

	assert_contains(report.findings.at[0].fact, ": the port is mlx5_[4-5]; the peer is n3");
	ck_assert(!strstr(report.findings.at[0].fact, "eth0"));
	assert_contains(
		REPORT(warn("n1",
			    "Call to ibv_modify_qp failed with 110 Connection timed out, on dev rocep5s0:1, curr"))
			.findings.at[0]
			.fact,
		"the port is rocep5s0");
}

TEST(no_remedy_is_for_another_fabric_than_the_logs)
{
	const char *cxi = info("n1", "NET/OFI Selected Provider is cxi (found 4 nics)");
	const char *efa = info("n1", "NET/OFI Selected provider is efa, fabric is efa");
	const char *ib = info("n1", "NET/IB : Using [0]mlx5_0:1/IB ; OOB eth0:10.0.0.1<0>");

	for (size_t i = 0; i < COUNT(failures); i++) {
		const char *failure = warn("n1", failures[i][0]);

		if (!text_after(failures[i][0], "NET/OFI") ||
		    strstr(failures[i][0], "initialization"))
			continue;
		ck_assert_msg(!strcasestr(REPORT(cxi, failure).findings.at[0].remedy, "on EFA"),
			      "%s", failure);
		ck_assert_msg(!strstr(REPORT(efa, failure).findings.at[0].remedy, "CXI"), "%s",
			      failure);
	}
	assert_contains(
		REPORT(cxi, warn("n1", "NET/OFI Unable to register memory")).findings.at[0].remedy,
		"FI_CXI");
	ck_assert(!strstr(
		REPORT(ib, warn("n1", "Got completion with error 12,")).findings.at[0].remedy,
		"GID"));
}

TEST(forced_gpudirect_is_suspected_of_a_hang_on_slingshot_only)
{
	const char *forced = info("n1", "NCCL_NET_GDR_LEVEL set by environment to PHB");
	const char *hang = "Watchdog caught collective operation timeout\n";

	assert_contains(REPORT(info("n1", "NET/OFI Selected Provider is cxi"), forced, hang)
				.findings.at[0]
				.fact,
			"FI_CXI_RDZV");
	ck_assert(!strstr(REPORT(forced, hang).findings.at[0].fact, "GDR_LEVEL"));
}
