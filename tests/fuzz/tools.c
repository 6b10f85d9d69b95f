// SPDX-License-Identifier: GPL-2.0-or-later
/* What "snccl lint" and "snccl logs" read. */
#include <string.h>

#include "tests/fuzz/fuzz.h"
#include "tools/lint/lint.h"
#include "tools/logs/logs.h"

static void run_lint(const char *text, size_t size)
{
	struct lint_input input = { "file", text, size, LINT_DETECT, PROFILES, false };
	struct findings findings = { 0 };
	const char *error;

	if (lint(&input, &findings, &error))
		EACH(finding, findings)
			MUST(finding->line.number <= size + 1 && *finding->fact);
}

static void sow_lint(void)
{
	seed_files("tests/fixtures/*/snccl.conf");
	seed("NCCL_IB_TC=26\nNCCL_IB_HCA==mlx5_0,=mlx5_1\nNCCL_DEBUG=info\r\nNCCL_IB_TC=1\n");
	seed("#!/bin/bash\n#SBATCH --export=ALL,NCCL_IB_TC=26\n#SBATCH --nccl-profile=roce\n"
	     "export NCCL_IB_HAC=\"${X:-a}\" A=$(b `c`) # d\nNCCL_DEBUG = INFO\n"
	     "cat > ~/.nccl.conf <<-'END'\n\texport NCCL_ALGO=\"Tree,Ring\"\nEND\n"
	     "if true; then mpirun -x NCCL_NET_GDR_LEVEL=phb \\\n  a; fi\n"
	     "srun bash -c 'NCCL_SOCKET_NTHREADS=16 NCCL_NSOCKS_PERTHREAD=8 a' $((1 << 2))\n");
}

static void run_logs(const char *text, size_t size)
{
	struct logs *logs = logs_new();
	FILE *in = mem_checked(fmemopen((char *)text, size + 1, "r"));
	const char *error;

	MUST(lines_read("job.out", in, logs_take_line, logs, &error) ||
	     strstr(error, "compressed"));
	fclose(in);

	struct log_reports reports = logs_report(logs);
	EACH(report, reports) {
		EACH(fact, report->facts)
			MUST(fact->value ? fact->line.file && fact->line.text : fact->hint != NULL);
		EACH(each, report->findings)
			MUST(*each->fact && *each->remedy && each->line.file && each->line.text);
	}
}

static void sow_logs(void)
{
	static const char *const messages[] = {
		"INFO Bootstrap: Using eth0:10.0.0.1<0>",
		"INFO NCCL version 2.27.3+cuda12.9",
		"INFO NCCL_IB_TC set by environment to 26.",
		"INFO NET/IB : Using [0]mlx5_0:1/RoCE [1]mlx5_1:1/IB [RO]; OOB eth0:10.0.0.1<0>",
		"INFO NET/Socket : Using [0]eth0:10.0.0.1<0> [1]docker0:172.17.0.1<0>",
		"INFO Using network IB",
		"INFO Channel 00/0 : 0[0] -> 1[0] [send] via NET/IB/0/GDRDMA",
		"INFO comm 0x1 rank 0 nranks 2 cudaDev 0 busId 1a000 - Init COMPLETE",
		"WARN Call to ibv_modify_qp failed with 22 Invalid argument, on dev mlx5_0:1",
		"WARN NET/IB: Got completion from peer 10.0.0.2<4> with status=12 opcode=0",
	};
	const char *all = "";

	for (size_t i = 0; i < COUNT(messages); i++)
		all = fmt("%s0: n1:71:72 [0] NCCL %s\n\033[1m[rank1]: n%zu:7:7 [0] NCCL %s\r\n",
			  all, messages[i], 2 + i % 2, messages[i]);
	seed(all);
	seed("n1:7:7 [0] NCCL INFO comm 0x1 rank 0 nranks 2 cudaDev 0 commId 0xa - Init COMPLETE\n"
	     "n2:7:7 [0] NCCL INFn2:7:7 [0] NCCL INFO comm 0x1 rank 1 nranks 2 cudaDev 0 - Init START\n"
	     "[rank0]: Watchdog caught collective operation timeout: WorkNCCL(SeqNum=1, Timeout\n"
	     "[rank1]: Traceback (most recent call last):\n[rank1]: Last error:\n[rank1]: a b\n"
	     "snccl: warning: n[1-2]: mlx5_5 went down; --exclude=n[1-2] avoids this [link-down]\n"
	     "n1: Test NCCL failure common.cu:1 'a'\nsrun: error: n2: task 1: Killed\n"
	     "[rank1]:[E a] [PG 0 Rank 1] Timeout at NCCL work: 1, last\n"
	     "n1:7:7 [0] NCCL INFO a[rank1]:[E a] [Rank 1] Watchdog caught collective operation "
	     "timeout: WorkNCCL(SeqNum=9, OpType=BROADCAST, Timeout\n"
	     "libibverbs: Warning: no userspace device-specific driver found\n"
	     "n1:8:8 [0] NCCL INFO Using network Socket\nn1:8:8 [0] NCCL INFO NET/IB : No device found.\n");
}

const struct target tool_targets[] = {
	{ "lint", run_lint, sow_lint },
	{ "logs", run_logs, sow_logs },
	{ 0 },
};
