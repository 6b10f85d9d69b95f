# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs jobs on a private three-node cluster while ports and ranks fail, and asks whom to blame."""

import sys
from pathlib import Path

from rig import CUT, Cluster, Step, roce_nodes, wait_for
from rig.wire import rewire
from training import Training

TRAIN = """#!/bin/sh
printf '%s: NCCL_SOCKET_IFNAME=%-8s NCCL_IB_TC=%s NCCL_IB_HCA=%s\\n' \\
    "$SLURMD_NODENAME" "$NCCL_SOCKET_IFNAME" "$NCCL_IB_TC" "$NCCL_IB_HCA"
"""
# It stands in for a program that hangs in a collective, and later times out.
LONG_TRAIN = """#!/bin/sh
touch running-$SLURMD_NODENAME
until [ -e timed-out ]; do sleep 0.1; done
echo "$SLURMD_NODENAME: a collective timed out" >&2
exit 1
"""
SRUN = "srun -N3 --gres=gpu:8 --nccl-profile=roce-dscp26"


def show_job(cluster: Cluster) -> Step:
    step = cluster.run(*SRUN.split(), "./train")
    lines = sorted(step.output.splitlines(), key=lambda line: (line.startswith("n"), line))
    print(f"\n$ {SRUN} ./train", *lines, sep="\n", flush=True)
    return step


def avoids(step: Step, device: str) -> bool:
    return step.status == 0 and device in step.output and f"{device}:1" not in step.output


def show_dying_job(cluster: Cluster) -> Step:
    node = cluster.nodes[1]
    cluster.wait_idle()
    print(f"\n$ {SRUN} ./long-train", flush=True)
    running = cluster.spawn(*SRUN.split(), "./long-train")
    wait_for("the tasks", lambda: len(list(cluster.path("").glob("running-*"))) == 3)
    cluster.set_port(node, node.port("mlx5_5"), "down")
    wait_for("the warning", lambda: "snccl" in running.output, 30)
    print(early := running.output, end="", flush=True)
    cluster.write("timed-out", "")
    step = running.wait()
    print(step.output.removeprefix(early), end="")
    return step


def show_hang(cluster: Cluster) -> Step:
    print("\n$ sbatch -N3 --gres=gpu:8 train.sh", flush=True)
    training = Training(cluster, "--timeout=2")
    training.order(2, "pause")
    wait_for("the ranks to give up", lambda: training.why().status == 1)
    training.cancel()
    step = training.why()
    print(f"$ scancel {training.job}\n$ snccl why {training.job}", step.output, sep="\n", end="")
    return step


def show_fleet(cluster: Cluster) -> Step:
    cluster.write("syslog", "\n".join(cluster.syslog.lines))
    step = cluster.run("snccl", "fleet", "syslog")
    print("\n$ snccl fleet syslog", step.output, sep="\n", end="")
    return step


def main(prefix: Path) -> int:
    nodes = n1, n2, n3 = roce_nodes(3)
    n3.manage_over("enp5s0")
    for node in nodes:
        node.link("docker0", None, "172.17.0.1/16", model=None, first=True)
    print("Starting real Slurm on three made-up nodes, each with 8 GPUs and 8 RoCE rails.\n"
          "Their first interface is docker0, and n3 has another name for its Ethernet.")
    with Cluster(nodes, prefix) as cluster:
        cluster.write("train", TRAIN)
        cluster.write("long-train", LONG_TRAIN)
        as_told = [show_job(cluster).findings == []]

        print("\nNow mlx5_5 on n2 loses its link.")
        cluster.set_port(n2, n2.port("mlx5_5"), "down")
        as_told.append(avoids(show_job(cluster), "mlx5_5"))
        cluster.set_port(n2, n2.port("mlx5_5"), "active")

        print("\nIt is back. But mlx5_2 on n1 carries nothing, though it says that it is ACTIVE.")
        fabric = n1.port("mlx5_2").fabric
        rewire(cluster, n1, n1.port("mlx5_2"), fabric=CUT)
        as_told.append(avoids(show_job(cluster), "mlx5_2"))
        rewire(cluster, n1, n1.port("mlx5_2"), fabric=fabric)

        print("\nThat is mended. Then mlx5_5 on n2 fails again, under a job that is running.")
        as_told.append(show_dying_job(cluster).findings == ["link-down"] * 2)
        cluster.check_clean()

        print("\nThat is mended. The next job hangs, as one rank is stuck in its data loader.")
        cluster.set_port(n2, n2.port("mlx5_5"), "active")
        as_told.append("n3: rank 2 " in show_hang(cluster).output)

        print("\nIn the morning, the admin asks which nodes hurt jobs.")
        as_told.append(show_fleet(cluster).status == 1)
    print("\nThe cluster is gone.")
    return 0 if all(as_told) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
