# SPDX-License-Identifier: GPL-2.0-or-later
"""Jobs as people write them. The shapes follow public job scripts, and the words are our own.

$RANK_OF stands for a rank, and the word after it names the communicator that the rank is in.
"""

from __future__ import annotations

from dataclasses import dataclass
from random import Random

from rig import DUMP

HOSTS = "hosts=($(scontrol show hostnames $SLURM_JOB_NODELIST)); n=${#hosts[@]}\n"

# Programs in the user's PATH, which start their daemons as the real ones do.
PROGRAMS = {
    "mpirun": f"""{HOSTS}copied=()
        while [ "$1" = -x ]; do [ -v "$2" ] && copied+=("$2=${{!2}}"); shift 2; done
        others=($(printf '%s\\n' "${{hosts[@]}}" | grep -vx "${{SLURMD_NODENAME:-}}"))
        srun --export=ALL --overlap -N${{#others[@]}} -n${{#others[@]}} \\
            -w "$(IFS=,; echo "${{others[*]}}")" orted env "${{copied[@]}}" "$@" &
        [ ! -v SLURMD_NODENAME ] || "$@"; wait $!""",
    "mpiexec": HOSTS + """srun --export=ALL -N$n -n$n hydra_pmi_proxy \\
        env $(env | grep -E '^(NCCL|GLOO)_') "$@" """,
    "orted": 'exec "$@"',
    "hydra_pmi_proxy": 'exec "$@"',
    "ray": 'shift; exec "$@"',
    "torchrun": 'exec "$@"',
    "apptainer": """exec env -i $(env | grep ^SLURM[D_]*_[NS][OT][DE][EP]) \\
        $(env | sed -n 's/^APPTAINERENV_//p') "$@" """,
    "hold": 'touch "up.$1"; shift; "$@"; until [ -e down ]; do sleep .05; done',
}


@dataclass(frozen=True)
class Shape:
    script: str
    shows_need: bool = False  # of the job's agreement
    nodes: int | None = None  # if not all


def wait(file: str) -> str:
    return f"until [ -e {file} ]; do sleep .05; done"


SHAPES = {
    "plain": Shape("srun $RANK_OF all"),
    "two steps": Shape("srun $RANK_OF first; srun $RANK_OF second"),
    "failing": Shape("srun sh -c '\"$@\"; exit 3' - $RANK_OF all"),
    "one node": Shape("srun $RANK_OF all", nodes=1),
    "torchrun": Shape(HOSTS + """export MASTER_ADDR=$(srun -N1 -n1 -w $hosts hostname)
        srun torchrun $RANK_OF all"""),
    "without the first node": Shape(HOSTS + "srun -N$((n-1)) -n$((n-1)) -x $hosts $RANK_OF all"),
    "checkpoint signal": Shape("""srun sh -c 'trap "touch saved; exit 0" USR1; "$@"
            touch up.$SLURM_PROCID; for i in $(seq 100); do sleep .05; done' - $RANK_OF all &
        for i in $(seq 0 $((SLURM_JOB_NUM_NODES - 1))); do """ + wait("up.$i") + """; done
        scancel --signal=USR1 $SLURM_JOB_ID.0; wait; rm saved"""),
    "mpirun": Shape("mpirun $RANK_OF all", True),
    "mpirun -x": Shape("mpirun -x NCCL_IB_HCA -x NCCL_SOCKET_IFNAME $RANK_OF all", True),
    "mpirun with sstat": Shape("mpirun $RANK_OF all; : sstat -j $SLURM_JOB_ID.0"),
    "hydra": Shape("mpiexec $RANK_OF all", True),
    "a step on each node": Shape(HOSTS + """for host in ${hosts[@]}; do
        srun -N1 -n1 -w $host $RANK_OF all & done; wait""", True),
    "ray": Shape(HOSTS + f"""srun -N1 -n1 -w $hosts ray start hold head $RANK_OF all &
        {wait("up.head")}
        srun -N$((n-1)) -n$((n-1)) -x $hosts ray start $RANK_OF all; touch down; wait""", True),
    "trainer and server": Shape(HOSTS + f"""
        srun -N2 -n2 -w ${{hosts[0]}},${{hosts[1]}} hold trainer $RANK_OF all &
        {wait("up.trainer")}
        srun -N1 -n1 -w ${{hosts[2]}} $RANK_OF all; touch down; wait""", True),
    "first rank in the script": Shape(HOSTS + """
        srun -N$((n-1)) -n$((n-1)) -x $hosts torchrun hold rest $RANK_OF all &
        torchrun sh -c '"$@"; exec sleep 2.5 </dev/nvidia0' - $RANK_OF all
        touch down; wait""", True),
}

PRELUDES = ["", "", "", "export NCCL_DEBUG=WARN", "export NCCL_ALGO=Tree", "unset NCCL_IB_HCA",
            "export NCCL_IB_HCA==mlx5_0,mlx5_1", "export NCCL_IB_DISABLE=1",
            "export NCCL_SOCKET_IFNAME=^docker,lo",
            "export NCCL_SOCKET_IFNAME=${NCCL_SOCKET_IFNAME:-eth0}\n"
            "export GLOO_SOCKET_IFNAME=$NCCL_SOCKET_IFNAME"]
WRAPPERS = ["", "", "", "", "env NCCL_IB_DISABLE=1", "apptainer", "timeout 60"]
ENTRIES = ["sbatch", "sbatch", "sbatch", "sbatch of a script that calls another", "salloc"]
GPUS = ["--gres=gpu:8", "--gres=gpu:8", "--gres=gpu:4", "--gpus-per-node=8", "--exclusive"]
POLICIES = ["", "", "", "pin NCCL_ALGO = Ring", "dscp = 26", "ignore-user = NCCL_IB_DISABLE"]


@dataclass(frozen=True)
class Job:
    shape: str
    entry: str
    prelude: str
    wrapper: str
    gpus: str
    policy: str

    @property
    def script(self) -> str:
        ranks = SHAPES[self.shape].script.replace("$RANK_OF", f"{self.wrapper} {DUMP}")
        return f"PATH=$HOME/bin:$PATH; rm -f up.* down\n{self.prelude}\n{ranks}\n"

    @property
    def mixes_containers(self) -> bool:
        return (self.shape == "first rank in the script" and self.wrapper == "apptainer"
                and "export NCCL_IB_HCA" in self.prelude)

    @property
    def takes_a_step(self) -> bool:
        return self.entry == "sbatch" and SHAPES[self.shape].shows_need


def random_job(random: Random) -> Job:
    shape = random.choice(list(SHAPES))
    # Under salloc, the script has no node of the job to start a rank on.
    entries = ENTRIES[:-1] if shape == "first rank in the script" else ENTRIES
    return Job(shape, random.choice(entries), random.choice(PRELUDES), random.choice(WRAPPERS),
               random.choice(GPUS), random.choice(POLICIES))
