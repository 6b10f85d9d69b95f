// SPDX-License-Identifier: GPL-2.0-or-later
/* Healthy jobs whose ranks share one output, which tears their lines, must still look healthy. */
#include "tests/unit/logs.h"

#define LOGS 200
#define MAX_HOSTS 5

static unsigned int seed;

static size_t below(size_t limit)
{
	return (size_t)rand_r(&seed) % limit;
}

#define ONE_OF(...) \
	((const char *const[]){ __VA_ARGS__ })[below(COUNT(((const char *const[]){ __VA_ARGS__ })))]

struct simulation {
	struct strings hosts;
	size_t gpus;
	bool same_pids; /* as in containers */
	const char *network, *version;
	const char *prefix; /* the launcher's, before the rank */
	const char *after_rank;
	const char *colour, *plain;
};

static struct simulation some_job(void)
{
	const char *stem = ONE_OF("gpu", "node-0", "ip-10-0-3-", "dgx.rack", "n");
	struct simulation job = { .gpus = (size_t)1 << below(4),
				  .same_pids = !below(3),
				  .network = ONE_OF("IB", "IB", "IBext_v8"),
				  .version = ONE_OF("2.21.5", "2.27.10"),
				  .prefix = ONE_OF(NULL, NULL, "", "[default", "[1,"),
				  .colour = "",
				  .plain = "" };

	for (size_t host = 0, hosts = 2 + below(MAX_HOSTS - 1), first = below(12); host < hosts;
	     host++)
		PUSH(job.hosts, fmt("%s%zu", stem, first + host));
	job.after_rank = job.prefix && *job.prefix ? "]:" : ": ";
	if (!below(4)) {
		job.colour = "\033[1;32m";
		job.plain = "\033[0m";
	}
	return job;
}

static struct strings messages_of(const struct simulation *job, size_t rank)
{
	size_t ranks = job->hosts.n * job->gpus, gpu = rank % job->gpus;
	const char *address = fmt("eth0:10.0.0.%zu<0>", 9 + rank / job->gpus);
	const char *comm = fmt(
		"ncclCommInitRank comm 0x55%zx rank %zu nranks %zu cudaDev %zu busId 1a000 commId 0x7e57ab1e",
		rank, rank, ranks, gpu);
	const char *start[] = {
		"NCCL_SOCKET_IFNAME set by environment to eth0",
		fmt("Bootstrap: Using %s", address),
		fmt("NCCL version %s+cuda12.4", job->version),
		"NET/Plugin: Could not find: libnccl-net.so. Using internal network plugin.",
		"NCCL_IB_HCA set to mlx5_0,mlx5_1,mlx5_2",
		fmt("NET/IB : Using [0]mlx5_0:1/RoCE [1]mlx5_1:1/RoCE [2]mlx5_2:1/RoCE [RO]; OOB %s",
		    address),
		fmt("Using network %s", job->network),
		fmt("%s - Init START", comm),
		fmt("comm 0x55%zx rank %zu nRanks %zu nNodes %zu localRanks %zu", rank, rank, ranks,
		    job->hosts.n, job->gpus),
		"NCCL_BUFFSIZE set by environment to 8388608.",
		"NCCL_PROTO set by environment to Simple,LL128",
		"NCCL_IB_TC set by environment to 104.",
	};
	struct strings all = { 0 };

	for (size_t i = 0; i < COUNT(start); i++)
		PUSH(all, start[i]);
	for (int channel = 0; channel < 4; channel++) {
		PUSH(all, fmt("Channel 0%d/0 : 9[1] -> %zu[%zu] [receive] via NET/%s/1/GDRDMA",
			      channel, rank, gpu, job->network));
		PUSH(all, "NET/IB: Dev 0 Port 1 qpn 70 mtu 5 GID 3 (0/100000AFFFF0000)");
	}
	PUSH(all, fmt("%s - Init COMPLETE", comm));
	return all;
}

/* Some lines are cut off, with or without their end, and the program's own come between. */
static const char *output_of(const struct simulation *job, size_t rank)
{
	struct strings lines = messages_of(job, rank);
	size_t pid = job->same_pids ? 40 + rank % job->gpus : 31000 + 137 * rank;

	EACH(line, lines) {
		*line = fmt("%s%s%s:%zu:%zu [%zu] NCCL INFO %s%s\n",
			    job->prefix ? fmt("%s%zu%s", job->prefix, rank, job->after_rank) : "",
			    job->colour, job->hosts.at[rank / job->gpus], pid, pid + 60,
			    rank % job->gpus, *line, job->plain);
		if (!below(40))
			*line = fmt("%.*s%s", (int)below(strlen(*line)), *line,
				    ONE_OF("", "\n", "step 10 loss 2.5\n"));
		else if (!below(20))
			*line = fmt("%s%s",
				    ONE_OF("step 10 loss 2.5", "Epoch 1:  50%|##  |\r",
					   "loading...", "ok\n"),
				    *line);
	}
	return strings_join(lines, "");
}

/* A rank's buffer is written out when it is full, wherever in a line that falls. */
static const char *shared_output(const struct simulation *job)
{
	struct strings unwritten = { 0 }, blocks = { 0 };

	for (size_t rank = 0; rank < job->hosts.n * job->gpus; rank++)
		PUSH(unwritten, output_of(job, rank));
	while (unwritten.n) {
		const char **rest = &unwritten.at[below(unwritten.n)];
		size_t size = strnlen(*rest, 256 + below(1024));

		PUSH(blocks, text_slice(*rest, size));
		*rest += size;
		KEEP(output, unwritten, **output);
	}
	return strings_join(blocks, "");
}

TEST_LOOP(torn_lines_add_no_host_no_job_and_no_warning, LOGS)
{
	seed = _i;

	struct simulation job = some_job();
	const char *text = shared_output(&job);
	struct log_report report = REPORT(text);

	ck_assert_str_eq(hostlist_fold(report.hosts), hostlist_fold(job.hosts));
	EACH(each, report.findings)
		ck_assert_msg(each->severity == SEVERITY_NOTE, "%s", each->fact);
}

TEST_LOOP(a_real_difference_shows_through_torn_lines, 20)
{
	seed = _i;

	struct simulation job = some_job();
	const char *head = "straggler:5:5 [0] NCCL INFO";
	const char *odd =
		fmt("%s cudaDriverVersion 12040\n%s NCCL version 2.19.3+cuda12.4\n", head, head);
	assert_contains(findings(REPORT(odd, odd, odd, odd, shared_output(&job))),
			"error straggler version-mismatch");
}

TEST(a_name_that_runs_into_other_text_is_no_host)
{
	struct log_report report =
		REPORT(info("n1", "Using network IB"), info("n2", "Using network IB"),
		       "n1:71:72 [0] NCCL INF", info("n1", "Using network IB"),
		       info("n2", "Using network IBstep 10"));

	ck_assert_str_eq(hostlist_fold(report.hosts), "n[1-2]");
	ck_assert_str_eq(findings(report), "");
}

TEST(lines_that_lost_their_ends_in_a_paste_are_all_read)
{
	struct log_report report = REPORT(
		"head:1:1 [0] NCCL INFO Using network IB head:1:1 [0] NCCL INFO Connected all rings "
		"node:2:2 [0] NCCL INFO Using network Socket node:2:2 [0] NCCL INFO a node:2:2 [0] NCCL INFO b");

	assert_contains(findings(report), "transport-mismatch");
}

TEST(a_program_that_never_ends_its_own_lines_adds_no_host)
{
	struct strings lines = { 0 };

	for (int i = 0; i < 40; i++)
		PUSH(lines,
		     fmt("%s%s", i % 4 ? "" : "loss 2.5", info("n1", "Connected all rings")));
	ck_assert_str_eq(hostlist_fold(REPORT(strings_join(lines, "")).hosts), "n1");
}
