# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs trainer.py as a batch job, and does things to its ranks."""

from __future__ import annotations

import json
import time
from pathlib import Path

from rig import Cluster, Step, wait_for

# Each runs "$@" as ranks, with one on each node. Slurm gives mpirun's step all nodes but the first.
MPIRUN = """
export WORLD_SIZE=$SLURM_NNODES
others=$((SLURM_NNODES - 1))
srun -K -N$others -n$others -x$SLURMD_NODENAME ./orted "$@" &
RANK=0 "$@"; own=$?
wait $! && exit $own"""
ORTED = '#!/bin/sh\nRANK=$((SLURM_PROCID + 1)) "$@"\n'
SIDE_BY_SIDE = """
export WORLD_SIZE=$SLURM_NNODES RANK=0
for node in $(scontrol show hostnames); do
    srun -N1 -n1 -w$node "$@" & RANK=$((RANK + 1))
done
for step in $(jobs -p); do wait $step || failed=1; done
exit $failed"""


class Training:
    """Made once the ranks have run long enough to be found."""

    def __init__(self, cluster: Cluster, options: str = "", script: str = 'srun "$@"',
                 per_node: int = 1, sbatch: str = ""):
        self.cluster = cluster
        self.folder = f"train-{time.monotonic_ns()}"
        cluster.write("trainer.py", Path(__file__).with_name("trainer.py").read_text())
        cluster.write("orted", ORTED)
        cluster.write("train.sh", f"#!/bin/bash\nulimit -c 0\n{script}\n")
        self.job = int(cluster.run(
            "sbatch", "--parsable", *cluster.whole(), "--ntasks-per-node=1", *sbatch.split(),
            "train.sh", "./trainer.py", self.folder, *options.split()).output)
        self.ranks = len(cluster.nodes) * per_node
        wait_for("the ranks", lambda: len(list(self.path("").glob("rounds.*"))) == self.ranks)
        time.sleep(2.5)

    def path(self, name: str) -> Path:
        return self.cluster.path(f"{self.folder}/{name}")

    def order(self, rank: int, word: str) -> None:
        self.path(f"order.{rank}").write_text(word)

    def signal(self, rank: int, name: str) -> None:
        self.cluster.sh(f"kill -{name} {json.loads(self.path(f'rank.{rank}').read_text())['pid']}")

    def why(self, *options: str) -> Step:
        return self.cluster.spawn("snccl", "why", str(self.job), *options).wait()

    def wait(self) -> Step:
        self.cluster.wait_idle()
        return self.cluster.wait_job(self.job)

    def finish(self) -> Step:
        self.path("done").touch()
        return self.wait()

    def cancel(self) -> Step:
        self.cluster.sh(f"scancel {self.job}")
        return self.wait()
