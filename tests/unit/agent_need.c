// SPDX-License-Identifier: GPL-2.0-or-later
#include "agent/setup.h"
#include "slurm/handoff/handoff.h"
#include "tests/unit/policy_help.h"

static const struct {
	enum need need;
	const char *script;
} scripts[] = {
	{ NEED_NONE, "#SBATCH -N1 -n1\n# mpirun ./old\nsrun python train.py # or mpirun" },
	{ NEED_NONE, "bash train.sh" },
	{ NEED_NONE, "srun -N2 -x n1 python train.py -n 1 --nodes 1" },
	{ NEED_NONE, "srun -l python train.py -N1" },
	{ NEED_NONE, "srun -N16 a; srun --nodes=12 b; srun -N2 -n1 c; srun --ntasks-per-node=1 d" },
	{ NEED_NONE, "srun -N1 a : -N3 b" },
	{ NEED_NONE, "ip=$(srun --nodes=1 -w $head hostname -i)\nsrun torchrun --nnodes 4 x.py" },
	{ NEED_NONE, "L=\"torchrun --nnodes 1\"\nsrun bash -c \"$L x.py\"" },
	{ NEED_NONE, "srun accelerate launch x.py --deepspeed ds.json" },
	{ NEED_NONE, "torchrun x.py & ssh n2 torchrun x.py" },
	{ NEED_NONE, "which mpirun; mpirun --version; echo no mpirun; module load mpirun; srun x" },
	{ NEED_NONE, "echo $NCCL_IB_HCA; srun sh -c 'ip addr show $NCCL_SOCKET_IFNAME'" },
	{ NEED_NONE,
	  "export GLOO_SOCKET_IFNAME=${NCCL_SOCKET_IFNAME:-eth0}; srun x \"\\$MASTER_PORT\"" },
	{ NEED_NONE, "export MASTER_ADDR=$(hostname)\nsrun torchrun --master-addr=$MASTER_ADDR x" },
	{ NEED_NONE, "eval \"$(snccl env)\"\nmpirun x $NCCL_IB_HCA" },
	{ NEED_NONE, "mpirun x &\ntrap 'scancel -s USR1 $SLURM_JOB_ID.0' USR1" },
	{ NEED_NONE, "srun -N1 x; sstat -j \"${SLURM_JOBID}\".$i" },
	{ NEED_NONE, "id=$SLURM_JOB_ID; mpirun x; sattach $id.0" },
	{ NEED_NONE, "mpirun x; tail out.${SLURM_JOB_ID}.0" },
	{ NEED_SOME_NODES, "srun -N2 train &\nsrun -N1 -w n3 serve" },
	{ NEED_SOME_NODES, "/usr/bin/srun -J head \\\n --exclusive --nodes 1 x" },
	{ NEED_SOME_NODES, "for i in 1 2; do true; done; srun --ntasks=1 x" },
	{ NEED_NONE, "f() {\n local MASTER_ADDR=n1\n srun x --master $MASTER_ADDR\n}" },
	{ NEED_NONE, "./array start; srun x" },
	{ NEED_SOME_NODES, "srun --container-writable -N1 x" },
	{ NEED_SOME_NODES, "./ask 'do it'; srun -N1 x" },
	{ NEED_SOME_NODES, "ONE='-N1 -n1'\nsrun $ONE x" },
	{ NEED_SOME_NODES, "srun torchrun --rdzv-endpoint=\"$MASTER_ADDR:${MASTER_PORT}\" x" },
	{ NEED_SOME_NODES, "ip addr show $NCCL_SOCKET_IFNAME" },
	{ NEED_ALL_NODES, "mpirun -np 16 x > log.$SLURM_JOB_ID.$HOSTNAME" },
	{ NEED_ALL_NODES, "mpirun x\r\n" },
	{ NEED_ALL_NODES, "time /opt/mpi/bin/mpiexec.hydra x" },
	{ NEED_ALL_NODES, "RUN=\"mpirun -np 16\"\n$RUN x" },
	{ NEED_ALL_NODES, "RUN=\"mpirun -np $(nproc)\"\n$RUN x" },
	{ NEED_NONE, "ip=\"$(srun -N1 -w \"$head\" hostname -i)\"; srun x" },
	{ NEED_ALL_NODES, "MPI=$HPCX/bin/mpirun\n$MPI x" },
	{ NEED_ALL_NODES, "out=$(mpirun x)" },
	{ NEED_ALL_NODES, "apptainer exec x.sif bash -c 'cd /w && horovodrun -np 8 x'" },
	{ NEED_ALL_NODES, "bash <<EOF\nmpirun x\nEOF" },
	{ NEED_ALL_NODES, "if true; then DEBUG=1 deepspeed -H hosts x.py; fi" },
	{ NEED_ALL_NODES, "for n in $nodes\ndo\n\tsrun -N1 -w $n x &\ndone" },
	{ NEED_ALL_NODES, "srun -N1 -w $head ray start --head &\nsrun -N3 -x $head ray start" },
	{ NEED_ALL_NODES, "srun -N3 -x $HOSTNAME torchrun x &\npython -m torch.distributed.run x" },
	{ NEED_ALL_NODES, "mpirun x; eval \"$(snccl env)\"" },
};

TEST_LOOP(a_script_needs_the_jobs_agreement_only_if_it_shows_so, COUNT(scripts))
{
	struct policy policy = RESOLVE("", .node = "n1", .named_profiles = "torch");

	ck_assert_msg(need_of(scripts[_i].script, policy.settings) == scripts[_i].need, "%s",
		      scripts[_i].script);
}

TEST(a_script_that_carries_data_is_read_to_its_end)
{
	char *data = memset(NEW_N(char, 200001), 'A', 200000);
	const char *script = fmt("base64 -d <<EOF\n%s\nEOF\nmpirun x", data);

	ck_assert_int_eq(need_of(script, (struct settings){ 0 }), NEED_ALL_NODES);
}

static const struct {
	bool daemons;
	const char *words;
} commands[] = {
	{ true, "/opt/ompi/bin/orted|-mca|ess|slurm" },
	{ true, "apptainer|exec|x.sif|prted" },
	{ true, "hydra_pmi_proxy|--control-port" },
	{ true, "bash|-c|. env.sh;ray start --address=$head" },
	{ false, "python|sorted.py|--ray|start" },
	{ false, "ray|symmetric-run" },
	{ false, "/orted/train" },
};

TEST_LOOP(a_launchers_daemons_are_known_by_their_program, COUNT(commands))
{
	struct strings words = text_split(commands[_i].words, "|");

	ck_assert_int_eq(command_starts_daemons((int)words.n, (char *const *)words.at),
			 commands[_i].daemons);
}
