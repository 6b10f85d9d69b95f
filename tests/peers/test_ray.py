# SPDX-License-Identifier: GPL-2.0-or-later
"""A Ray cluster, started as is usual under Slurm: one srun a node, and no snccl line."""

import os
import re
from pathlib import Path

from peers import client
from rig import roce_nodes

RAY = Path(os.environ["RAY_FOLDER"])

SCRIPT = f"""
export PATH={RAY}/bin:$PATH RAY_USAGE_STATS_ENABLED=0 RAY_TMPDIR=/dev/shm PYTHONUNBUFFERED=1
nodes=($(scontrol show hostnames "$SLURM_JOB_NODELIST"))
address=$(getent hosts "${{nodes[0]}}" | cut -d' ' -f1)
small="--num-cpus=1 --num-gpus=0 --object-store-memory=80000000 --block"

srun -N1 -n1 -w "${{nodes[0]}}" ray start --head --node-ip-address="$address" --port=6379 \\
    --include-dashboard=false $small >head.log &
until grep -qs "Ray runtime started" head.log; do sleep 0.2; done
for node in "${{nodes[@]:1}}"; do
    srun -N1 -n1 -w "$node" ray start --address="$address:6379" $small &
done
timeout 100 python ray_workers.py "$address:6379" "${{#nodes[@]}}"
"""


def test_rays_workers_on_every_node_drop_a_rail_that_is_dead_on_one(start):
    nodes = roce_nodes(2, rails=2)
    nodes[1].port("mlx5_1").set_state("down")
    nodes[1].manage_over("ens5")
    cluster = start(nodes, share=[RAY])
    client(cluster, "ray_workers.py")
    step = cluster.sbatch(SCRIPT)
    assert sorted(re.findall(r"^worker (.*)", step.output, re.MULTILINE)) == [
        "n1 =mlx5_0:1 eth0", "n2 =mlx5_0:1 ens5"]
    assert step.findings.count("rail-dropped") == 1
