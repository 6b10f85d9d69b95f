# SPDX-License-Identifier: GPL-2.0-or-later
"""What several files of tests share."""

from __future__ import annotations

from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

from rig import STATE, Cluster, Node, Process, Step, roce_nodes, wait_for

DSCP26 = "--nccl-profile=roce-dscp26"

# A step that took less did not wait for the default deadline, however busy the machine is.
BEFORE_DEADLINE = 30

# As Open MPI does, it starts a daemon on each other node, and its own node's rank itself.
MPIRUN = """mpirun() {
    "$@"; local n=$((SLURM_JOB_NUM_NODES - 1))
    srun -N$n -n$n -x $SLURMD_NODENAME /bin/sh -c 'exec "$@"' orted "$@"
}
"""

PROLOG = "Prolog=/etc/slurm/prolog"
PROLOG_SCRIPT = f"#!/bin/sh\nwhile [ -e {STATE}/hold-$SLURMD_NODENAME ]; do /bin/sleep 0.05; done\n"


def script_in_manual(heading: str) -> str:
    page = (Path(__file__).parents[2] / "docs/users.md").read_text()
    return page.split(f"## {heading}\n")[1].split("```sh\n")[1].split("```")[0]


def hcas(*numbers: int) -> str:
    return "=" + ",".join(f"mlx5_{number}:1" for number in numbers)


EIGHT = hcas(*range(8))
SEVEN = hcas(0, 1, 2, 3, 4, 6, 7)


def uneven_nodes(count: int = 3) -> list[Node]:
    """Only an agreement gets these right: the last lacks mlx5_5, and n2's interface is ens5."""
    nodes = roce_nodes(count)
    nodes[-1].port("mlx5_5").set_state("down")
    nodes[1].manage_over("ens5")
    for node in nodes:
        node.etc["slurm/prolog"] = PROLOG_SCRIPT
    return nodes


def assert_agreed(step: Step, nodes: str = "n1 n2 n3") -> None:
    """For uneven_nodes(). Each of these nodes ran one task."""
    assert step.value("NCCL_IB_HCA") == SEVEN
    assert step.nodes == nodes.split()
    assert step.by_node("NCCL_SOCKET_IFNAME") == {
        node: "ens5" if node == "n2" else "eth0" for node in step.nodes}


def assert_policy_only(step: Step, nodes: str = "n1 n2 n3") -> None:
    """For the profile roce-dscp26."""
    assert step.value("NCCL_IB_TC") == "104"
    assert step.nodes == nodes.split()
    assert not step.exported & {"NCCL_IB_HCA", "NCCL_CROSS_NIC", "NCCL_SOCKET_IFNAME",
                                "NCCL_SOCKET_FAMILY", "GLOO_SOCKET_IFNAME"}


@contextmanager
def held(cluster: Cluster, node: str) -> Iterator[None]:
    """Keeps one of uneven_nodes() in its Prolog, on a cluster started with slurm_conf=PROLOG."""
    file = cluster.path(cluster.write(f"{STATE}/hold-{node}", ""))
    try:
        yield
    finally:
        file.unlink()


def helper_on(cluster: Cluster, host: str) -> Process:
    """Waits for a node's agent, or for the coordinator on the head."""
    return wait_for(f"snccl to run on {host}", lambda: [
        process for process in cluster.processes()
        if process.host == host and process.argv[1:2] in (["agent"], ["coordinator"])])[0]


def wait_connected(cluster: Cluster, *nodes: str) -> None:
    """Until these nodes' agents have said something to the coordinator."""
    pid = helper_on(cluster, "head").pid
    addresses = [node.address for node in cluster.nodes if node.name in nodes]

    def heard() -> bool:
        lines = cluster.sh("ss -HOtnpi state established").splitlines()
        return all(any(f"pid={pid}," in line and "bytes_received" in line
                       and address in line.replace("]", ":").split()[3].split(":")
                       for line in lines) for address in addresses)

    wait_for(f"{nodes} to reach the coordinator", heard)


def coordinator_port(cluster: Cluster) -> int:
    pid = helper_on(cluster, "head").pid
    line, = (line for line in cluster.sh("ss -Hltnp").splitlines() if f"pid={pid}," in line)
    return int(line.split()[3].rpartition(":")[2])
