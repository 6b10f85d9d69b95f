# SPDX-License-Identifier: GPL-2.0-or-later
"""The scripts of docs/users.md, as they stand there. Only their sizes are made smaller."""

import os
import re
from pathlib import Path

from peers import PYTHON, awkward_nodes, carriers, client, right_sums, sums
from rig import roce_nodes
from support import script_in_manual

TORCH = Path(os.environ["TORCH_FOLDER"])
RAY = Path(os.environ["RAY_FOLDER"])
SYSTEM = "/usr/bin:/bin"


def submit(cluster, heading, *options, **env):
    cluster.write("job.sh", script_in_manual(heading))
    return cluster.wait_job(int(cluster.run("sbatch", "--parsable", *options, "job.sh",
                                            **env).output))


def test_torchrun(start):
    cluster = start(awkward_nodes(), share=[TORCH])
    client(cluster, "train.py")
    step = submit(cluster, "torchrun", "--gpus-per-node=1", PATH=f"{TORCH}/bin:{SYSTEM}")
    assert (step.status, sums(step), step.findings) == (0, right_sums(2), [])
    assert carriers(cluster) == {"fast"}


def test_mpirun(start):
    cluster = start(awkward_nodes(same_names=True))
    cluster.write("train", f"#!/bin/sh\nexec {PYTHON} {client(cluster, 'allreduce.py')}\n")
    step = submit(cluster, "mpirun", "--ntasks-per-node=1",
                  OMPI_MCA_hwloc_base_binding_policy="none")
    assert (step.status, sums(step), step.findings) == (0, right_sums(2), [])
    assert carriers(cluster) == {"fast"}


def test_ray_with_a_stand_in_for_vllm(start):
    nodes = roce_nodes(2, rails=2)
    nodes[1].port("mlx5_1").set_state("down")
    cluster = start(nodes, share=[RAY])
    small = "--num-cpus=1 --num-gpus=0 --object-store-memory=80000000"
    ray = cluster.write("bin/ray", f"""#!/bin/sh
        [ "$2" != --head ] || set -- "$@" --include-dashboard=false
        [ "$1" != start ] || set -- "$@" {small}
        exec {RAY}/bin/ray "$@" """)
    cluster.write("bin/vllm", f"#!/bin/sh\nexec {RAY}/bin/python "
                              f"{client(cluster, 'ray_workers.py')} $RAY_ADDRESS 2\n")
    step = submit(cluster, "Ray with vLLM",
                  PATH=f"{Path(ray).parent}:{RAY}/bin:{SYSTEM}",
                  RAY_USAGE_STATS_ENABLED="0", RAY_TMPDIR="/dev/shm")
    assert sorted(re.findall(r"^worker (.*)", step.output, re.MULTILINE)) == [
        f"n{number} =mlx5_0:1 eth0" for number in (1, 2)]
    assert step.findings == ["rail-dropped"]
