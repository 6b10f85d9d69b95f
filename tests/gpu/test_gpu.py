# SPDX-License-Identifier: GPL-2.0-or-later
"""The real NCCL on a real GPU, with its data on the private cluster's TCP networks."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from gpu_cluster import GpuCluster
from peers import awkward_nodes, carriers, client, right_sums, sums
from rig import roce_nodes

PYTHON = os.environ["TORCH_PYTHON"]
ALL_REDUCE_PERF = os.environ["ALL_REDUCE_PERF"]
TRAIN = ["timeout", "60", PYTHON, "train.py", "nccl"]


@pytest.fixture
def start(prefix):
    clusters = []

    def start_cluster(nodes):
        clusters.append(GpuCluster(nodes, prefix, share=[Path(PYTHON).parents[1],
                                                         Path(ALL_REDUCE_PERF).parent]))
        client(clusters[-1], "train.py")
        return clusters[-1]

    yield start_cluster
    for cluster in clusters:
        with cluster:
            print(cluster.transcript())
            cluster.check_clean()


def one_gpu(nodes):
    for node in nodes:
        node.gpus = 1
    return nodes


def diagnosis(cluster):
    """What "snccl logs" reads in the files of the profile "debug"."""
    report = json.loads(cluster.run("sh", "-c", "snccl logs --json nccl-*.log").output)
    facts = {}
    for fact in report["facts"]:
        facts.setdefault(fact["topic"], set()).add(fact["value"])
    return facts, [each["code"] for each in report["findings"] if each["level"] == "error"]


def test_the_probe_sees_the_gpus_that_nvidia_smi_sees(prefix):
    rows = subprocess.check_output(["nvidia-smi", "--query-gpu=pci.bus_id,driver_version",
                                    "--format=csv,noheader"], text=True).splitlines()
    node = json.loads(subprocess.check_output([prefix / "bin/snccl", "show", "--json"]))
    assert [f"{gpu['pci']}, {node['gpu_driver']}" for gpu in node["gpus"]] == [
        row[4:].lower() for row in rows]


def test_by_itself_nccl_takes_the_dead_end_and_never_sums(start):
    cluster = start(one_gpu(awkward_nodes()))
    step = cluster.srun("--nccl-profile=torch,debug", command=[
        "env", "-u", "NCCL_SOCKET_IFNAME", "-u", "NCCL_SOCKET_FAMILY", *TRAIN])
    assert step.status and not sums(step)
    assert "usb0" in diagnosis(cluster)[0]["bootstrap"]


@pytest.mark.parametrize("launcher", [[], ["-m", "torch.distributed.run"]],
                         ids=["srun", "torchrun"])
def test_pytorch_sums_over_the_fast_network_with_no_line_of_its_own(start, launcher):
    cluster = start(one_gpu(awkward_nodes()))
    step = cluster.srun("--nccl-profile=torch,debug,long-run,ecmp",
                        command=TRAIN[:3] + launcher + TRAIN[3:])
    assert (step.status, sums(step), step.findings) == (0, right_sums(2), [])
    assert carriers(cluster) == {"fast"}
    facts, errors = diagnosis(cluster)
    assert (facts["ports"], errors) == ({"ens1", "ens2"}, [])


def test_the_report_counts_what_nccl_sent(start):
    step = start(one_gpu(awkward_nodes(same_names=True))).srun(
        "--nccl-profile=torch", "--nccl-report", command=TRAIN)
    assert re.search(r"interface ens1 +8\.\d+ MB", step.output)


def test_a_node_without_rails_puts_all_on_tcp_and_the_job_runs(start):
    nodes = one_gpu(roce_nodes(2, rails=2))
    for port in nodes[1].ports:
        port.opens = False
    cluster = start(nodes)
    step = cluster.srun("--nccl-profile=torch", command=TRAIN)
    assert (sums(step), step.findings) == (right_sums(2), ["tcp-fallback"])
    assert carriers(cluster) == {"rail0", "rail1"}


def test_nccl_takes_exactly_the_agreed_ports(start):
    """The made-up ports have no queues, so NCCL gets no further than choosing."""
    nodes = one_gpu(roce_nodes(2, rails=3))
    nodes[1].port("mlx5_1").set_state("down")
    cluster = start(nodes)
    cluster.srun("--nccl-profile=roce-dscp26,torch,debug", command=TRAIN)
    facts, errors = diagnosis(cluster)
    assert (facts["ports"], errors) == ({"mlx5_[0,2] (RoCE)"}, ["verbs-refused"])


@pytest.mark.parametrize("option, setting, code", [
    ("--ntasks-per-node=2", "A=b", "duplicate-gpu"),
    ("--ntasks-per-node=1", "NCCL_SOCKET_IFNAME=missing0", "no-interface"),
    ("--ntasks-per-node=1", "NCCL_NET=IB", "no-transport"),
    ("--ntasks-per-node=1", "NCCL_ALGO=Rung", "rejected-setting")])
def test_logs_names_why_a_job_failed(start, option, setting, code):
    cluster = start(one_gpu(awkward_nodes()))
    cluster.srun("--nccl-profile=torch,debug", option, command=["env", setting, *TRAIN])
    assert diagnosis(cluster)[1] == [code]


def test_the_check_runs_all_reduce_perf(start):
    step = start(one_gpu(awkward_nodes())).run(
        "snccl", "check", "-N2", "--gres=gpu:1", "--mpi=pmix", "--nccl-profile=ompi",
        "--nccl-tests", ALL_REDUCE_PERF)
    assert step.status == 0 and "bus bandwidth" in step.output
