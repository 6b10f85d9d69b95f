# SPDX-License-Identifier: GPL-2.0-or-later
"""PyTorch's all-reduce over Gloo, from a program with no network line."""

import os
import re
from contextlib import contextmanager
from pathlib import Path

import pytest
from peers import awkward_nodes, carriers, client, right_sums, sums
from rig import HEAD_ADDRESS, wait_for

TORCH = Path(os.environ["TORCH_FOLDER"])
PYTHON = f"{TORCH}/bin/python"
TORCHRUN = f"{TORCH}/bin/torchrun"

# What scripts usually say, so that only the choice of network is left to PyTorch.
BY_HAND = ("export MASTER_ADDR=n1 MASTER_PORT=29500 RANK=$SLURM_PROCID WORLD_SIZE=$SLURM_NTASKS;"
           f" exec {PYTHON} train.py")


@pytest.fixture
def cluster(start):
    cluster = start(awkward_nodes(), share=[TORCH])
    client(cluster, "train.py")
    return cluster


def hide_first_nodes_name(cluster):
    """Each node knows only its own name, as a loopback address, as Debian's installer has it."""
    for node in cluster.nodes:
        cluster.write_etc("hosts", f"127.0.0.1 localhost\n127.0.1.1 {node.name}\n"
                                   f"{HEAD_ADDRESS} head\n", on=[node.name])


def test_by_itself_gloo_takes_the_slow_network(cluster):
    step = cluster.srun("--nccl-profile=none", command=["sh", "-c", BY_HAND])
    assert sums(step) == right_sums(2)
    assert carriers(cluster) == {"mgmt"}


def test_by_itself_gloo_fails_where_a_nodes_name_is_a_loopback_address(cluster):
    hide_first_nodes_name(cluster)
    step = cluster.srun("--nccl-profile=none", "--kill-on-bad-exit",
                        command=["sh", "-c", BY_HAND.replace("n1", "10.0.0.1")])
    assert step.status and not sums(step)
    assert "127.0.1.1" in step.output


def test_python_under_srun_needs_no_variable_and_no_host_name(cluster):
    hide_first_nodes_name(cluster)
    step = cluster.srun("--nccl-profile=torch", "--ntasks-per-node=2", command=[PYTHON, "train.py"])
    assert (step.status, sums(step), step.findings) == (0, right_sums(4), [])
    assert carriers(cluster) == {"fast"}


def test_by_itself_torchrun_makes_each_node_a_world_of_its_own(cluster):
    step = cluster.srun("--nccl-profile=none", command=[TORCHRUN, "train.py"])
    assert step.output.count("rank 0 sum 1\n") == 2


def test_torchrun_needs_no_option_and_no_host_name(cluster):
    hide_first_nodes_name(cluster)
    step = cluster.srun("--nccl-profile=torch", "--gres=gpu:2", command=[TORCHRUN, "train.py"])
    assert (step.status, sums(step), step.findings) == (0, right_sums(4), [])
    assert carriers(cluster) == {"fast"}


def test_torchrun_in_one_node_steps_inherits_its_place_in_the_job(cluster):
    step = cluster.sbatch(f"""for node in n2 n1; do srun -N1 -n1 -w $node {TORCHRUN} train.py & done
                          wait""", "--nccl-profile=torch", "--gres=gpu:1")
    assert sums(step) == right_sums(2)
    assert carriers(cluster) == {"fast"}


def test_the_c10d_rendezvous_needs_no_host_name(cluster):
    hide_first_nodes_name(cluster)
    step = cluster.salloc(f"""srun sh -c '{TORCHRUN} --rdzv-backend=c10d --rdzv-id=$SLURM_JOB_ID \
                          --rdzv-endpoint=$MASTER_ADDR:$MASTER_PORT train.py'""",
                          "--nccl-profile=torch", "--gres=gpu:1")
    assert (step.status, sums(step)) == (0, right_sums(2))
    assert carriers(cluster) == {"fast"}


def test_the_usual_torchrun_script_runs_unchanged(cluster):
    step = cluster.sbatch(f"""
        head=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | head -n 1)
        srun {TORCHRUN} --nnodes 2 --nproc_per_node 1 --rdzv_id $RANDOM --rdzv_backend c10d \
            --rdzv_endpoint $head:29500 train.py""", "--gres=gpu:1")
    assert (step.status, sums(step)) == (0, right_sums(2))
    assert carriers(cluster) == {"fast"}


def test_pytorch_meets_over_ipv6(start):
    nodes = awkward_nodes()
    for node in nodes:
        node.links[-1].addresses = [f"fd00:1::{node.number}/64"]
    cluster = start(nodes, share=[TORCH])
    step = cluster.srun("--nccl-profile=torch", "--gres=gpu:1",
                        command=[TORCHRUN, client(cluster, "train.py")])
    assert sums(step) == right_sums(2)
    assert carriers(cluster) == {"fast"}


@contextmanager
def endless_torchrun(cluster):
    """Two nodes with two ranks each. It gives srun, and the ranks' process ids."""
    running = cluster.spawn_srun("--nccl-profile=torch", "--gres=gpu:2",
                                 command=[TORCHRUN, client(cluster, "endless.py")])
    wait_for("the ranks", lambda: running.output.count(" has pid ") == 4, 120)
    try:
        yield running, dict(re.findall(r"rank (\d) has pid (\d+)", running.output))
    finally:
        cluster.sh("scancel 1 || :")


def test_the_rank_that_was_killed_is_named_and_not_those_that_torchrun_ends(cluster):
    with endless_torchrun(cluster) as (running, pids):
        cluster.sh(f"kill -KILL {pids['3']}")
        assert "n2: rank 3 was killed by signal 9" in running.wait().finding("rank-killed")
    assert "n2: rank 3 was killed" in cluster.run("snccl", "why").output.splitlines()[0]


def test_the_rank_that_was_stopped_is_named_while_the_others_wait_and_once_they_give_up(cluster):
    with endless_torchrun(cluster) as (running, pids):
        cluster.sh(f"kill -STOP {pids['1']}")
        assert "n1: rank 1 is stopped" in cluster.spawn("snccl", "why", "1").wait().output
        step = running.wait()
    assert step.findings == ["rank-stopped"] and "n1: rank 1 was stopped" in step.output
