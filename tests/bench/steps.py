# SPDX-License-Identifier: GPL-2.0-or-later
"""Real steps on the private cluster."""

from __future__ import annotations

import re
import signal
import statistics
from functools import partial
from typing import Iterator

from measure import Bench, Figure, excess, ratio
from rig import DUMP, STATE, Cluster, Node, Step, roce_nodes, wait_for
from rig.hardware import CUT
from rig.wire import rewire

SERVED = "--gres=gpu:8"
LEFT_ALONE = "--gres=none"
NO_HANDSHAKE = "[site]\nhandshake = off\n"
NEITHER = NO_HANDSHAKE + "watch = off\n"

# The clock starts after the rig's own way into the cluster, which would flatter every ratio.
TIMED = 'began=$EPOCHREALTIME; "$@" && echo "$began $EPOCHREALTIME"'

# A task that prints its node's name and its agent's CPU time, which /proc rounds to 10 ms.
AGENT_CPU = """#!/usr/bin/python3 -IS
import os, time
parent = os.getppid()
for child in open(f"/proc/{parent}/task/{parent}/children").read().split():
    if open(f"/proc/{child}/comm").read() == "snccl\\n":
        print(os.environ["SLURMD_NODENAME"], time.clock_gettime(~int(child) << 3 | 2))
"""

ROUTES = 50000
CONTAINERS = 1000


class Job:
    """Holds all nodes, so that no step waits for the scheduler."""

    def __init__(self, cluster: Cluster):
        self.cluster = cluster
        granted = cluster.run("salloc", "--no-shell", "--exclusive", *cluster.whole())
        self.srun = ["srun", "--jobid", re.findall(r"allocation (\d+)", granted.output)[0],
                     f"-N{len(cluster.nodes)}",
                     "--overlap"]  # slurmctld may still count the last step

    def run(self, *argv: str) -> Step:
        step = self.cluster.spawn(*argv).wait()
        wait_for("the step's last processes", lambda: not self.cluster.processes("slurmstepd"))
        return step

    def seconds(self, *options: str, plugstack: str | None = "", policy: str = "",
                finding: str = "") -> float:
        """A step that fails or prints anything but the finding is an error, not a figure."""
        self.cluster.set_policy(policy)
        self.cluster.set_plugstack(plugstack)
        output = self.run("bash", "-c", TIMED, "-", *self.srun, *options, "/bin/true").output
        warning = rf".* \[{finding}\]\n" if finding else ""
        assert re.fullmatch(rf"{warning}[\d.]+ [\d.]+\n", output), output
        began, ended = map(float, output.split()[-2:])
        return ended - began

    def rails(self, *options: str) -> int:
        return (self.run(*self.srun, *options, DUMP).value("NCCL_IB_HCA") or "").count(":")


def step(bench: Bench) -> Iterator[Figure]:
    """a 16-node step, served, left alone and with no plugin"""
    with Cluster(roce_nodes(16), bench.prefix) as cluster:
        job = Job(cluster)
        assert (job.rails(SERVED), job.rails(LEFT_ALONE)) == (8, 0)
        both, neither, alone, bare = bench.in_turns(
            150, lambda: job.seconds(SERVED), lambda: job.seconds(SERVED, policy=NEITHER),
            lambda: job.seconds(LEFT_ALONE), lambda: job.seconds(LEFT_ALONE, plugstack=None))
    yield ratio("A 16-node step with 8 RoCE rails, against one left alone", both, alone, 1.5)
    yield ratio("... with handshake and watch off", neither, alone, 1.4)
    yield ratio("A step left alone, against no plugin", alone, bare, 1.05)


def pair(bench: Bench) -> Iterator[Figure]:
    """what a two-node step waits for snccl, for its handshake, and for a dead port"""
    with Cluster(roce_nodes(2), bench.prefix) as cluster:
        job = Job(cluster)
        assert job.rails(SERVED) == 8
        served, unproven, bare = bench.in_turns(
            100, lambda: job.seconds(SERVED), lambda: job.seconds(SERVED, policy=NO_HANDSHAKE),
            lambda: job.seconds(SERVED, plugstack=None))
        yield excess("A two-node step, over one with no plugin", served, bare)
        yield excess("... over one with handshake = off", served, unproven, 30)
        node = cluster.nodes[1]
        rewire(cluster, node, node.port("mlx5_5"), fabric=CUT)
        dead, = bench.in_turns(5, lambda: job.seconds(SERVED, finding="rail-dropped"))
    yield excess("... with a dead port, over a healthy one", dead, served, 3500)


def script_delay(cluster: Cluster, policy: str, agrees: bool) -> float:
    """From the first node's Prolog to the script, which leaves out the scheduler's delays."""
    cluster.set_policy(policy)
    step = cluster.sbatch(
        f"echo $EPOCHREALTIME $(< {STATE}/prolog-n1) ${{SLURM_NCCL_AGREEMENT:+agreed}}")
    began, launched, *agreed = step.output.split()
    assert agreed == ["agreed"] * agrees, step.output
    return float(began) - float(launched)


def script(bench: Bench) -> Iterator[Figure]:
    """what the job's own agreement costs a batch script"""
    nodes = roce_nodes(4)
    for node in nodes:
        node.etc["slurm/prolog"] = (
            f"#!/bin/bash\necho $EPOCHREALTIME > {STATE}/prolog-$SLURMD_NODENAME\n")
    with Cluster(nodes, bench.prefix, slurm_conf="Prolog=/etc/slurm/prolog") as cluster:
        agreed, plain = bench.in_turns(
            30, partial(script_delay, cluster, "[site]\njob-agreement = always\n", True),
            partial(script_delay, cluster, "[site]\njob-agreement = off\n", False))
        job = Job(cluster)
        bare, = bench.in_turns(30, lambda: job.seconds(SERVED, plugstack=None))
    yield ratio("A 4-node job's agreement, against a bare srun",
                [delay - statistics.median(plain) for delay in agreed], bare, 1.5)


def traced(job: Job, tasks_per_node: int) -> tuple[int, int]:
    """How often n1 starts a program other than the task, and opens a file of an RDMA device."""
    cluster = job.cluster
    slurmd = cluster.path(f"{STATE}/n1/pid").read_text().strip()
    strace = cluster.spawn("strace", "-f", "-e", "execve,openat", "-p", slurmd, uid=0)
    wait_for("strace", lambda: "attached" in strace.output)
    # What the watcher reads depends on how long the step lasts.
    job.seconds(SERVED, f"--ntasks-per-node={tasks_per_node}", policy="[site]\nwatch = off\n")
    cluster.kill(*cluster.processes("strace"), how=signal.SIGINT)
    calls = strace.wait().output
    assert calls.count('execve("/bin/true"') == tasks_per_node and "/bin/snccl" in calls, calls
    return calls.count("execve(") - tasks_per_node, calls.count('"/sys/class/infiniband')


def tasks(bench: Bench) -> Iterator[Figure]:
    """eight tasks a node, against one"""
    with Cluster(roce_nodes(2), bench.prefix) as cluster:
        job = Job(cluster)
        one, eight = traced(job, 1), traced(job, 8)
    for what, few, many in zip(("programs started", "sysfs files probed"), one, eight):
        yield Figure(f"Eight tasks a node, against one: {what}", many - few, "more", 0,
                     f"{many} against {few}")


def fill_with_containers(cluster: Cluster, node: Node) -> None:
    lines = [f"link add veth{i} type veth peer name veth{i + 1}" for i in range(0, CONTAINERS, 2)]
    for i in range(CONTAINERS):
        lines += [f"link set veth{i} up",
                  f"addr add 172.16.{i >> 6}.{i % 64 * 4 + 1}/30 dev veth{i}"]
        cluster.sysfs[node].files(f"devices/virtual/net/veth{i}", speed=10000)
        cluster.sysfs[node].symlink(f"class/net/veth{i}", f"devices/virtual/net/veth{i}")
    lines += [f"route add 172.17.{i >> 8}.{i & 255}/32 dev veth{i % CONTAINERS}"
              for i in range(ROUTES)]
    cluster.sandbox.sh("ip -batch -", *cluster.enter(node.name), given="\n".join(lines))


def agent_seconds(job: Job, node: str) -> float:
    output = job.run(*job.srun, SERVED, "-N2", f"-wn1,{node}", "./agent-cpu").output
    return float(dict(line.split() for line in output.splitlines())[node])


def crowded(bench: Bench) -> Iterator[Figure]:
    """an agent on a node with 50,000 routes and 1,000 container interfaces"""
    with Cluster(roce_nodes(3), bench.prefix) as cluster:
        fill_with_containers(cluster, cluster.nodes[2])
        cluster.write("agent-cpu", AGENT_CPU)
        job = Job(cluster)
        assert job.rails(SERVED) == 8
        usual, full = bench.in_turns(30, *(partial(agent_seconds, job, n) for n in ("n2", "n3")))
        short, long = ([record["ms"] / 1000 for record in cluster.records()
                        if record["nodes"] == nodes]
                       for nodes in ("n[1-2]", "n[1,3]"))
    yield ratio(f"An agent among {ROUTES:,} routes and {CONTAINERS:,} interfaces: CPU",
                full, usual, 3)
    yield ratio("... the agreement that it takes part in", long, short, 3)
