# SPDX-License-Identifier: GPL-2.0-or-later
"""Clusters, their faults, and what NCCL would make of a task's environment there."""

from __future__ import annotations

from dataclasses import dataclass
from random import Random

from rig import Node, ib_nodes, plain_nodes, roce_nodes
from rig.hardware import CUT, Link, Port

STORAGE = "mlx5_8"
FABRICS = ["InfiniBand", "InfiniBand with storage", "InfiniBand with slow Ethernet",
           "isolated RoCE", "routed RoCE with docker0", "TCP"]
FAULTS = ["none", "none", "port down", "two ports down", "all ports down", "dead port",
          "missing card"]


@dataclass
class Site:
    fabric: str
    fault: str
    nodes: list[Node]
    sick: set[str]


def make_nodes(fabric: str, count: int) -> list[Node]:
    if fabric == "TCP":
        nodes = plain_nodes(count)
    elif "RoCE" in fabric:
        nodes = roce_nodes(count, routed="routed" in fabric)
    else:
        nodes = ib_nodes(count)
    for node in nodes:
        if "storage" in fabric:
            node.ib(STORAGE, 9, rate=200)
        if "slow" in fabric:
            node.slurm_link.speed = 1000
            node.link("ib0", "ipoib", f"172.16.0.{node.number}/16", speed=400000, mtu=2044)
        if "docker" in fabric:
            node.link("docker0", None, "172.17.0.1/16", model=None, first=True)
        if fabric == "TCP":
            node.link("fast0", "fast", f"10.5.0.{node.number}/24", speed=100000)
    return nodes


def random_site(random: Random) -> Site:
    fabric = random.choice(FABRICS)
    fault = "none" if fabric == "TCP" else random.choice(FAULTS)
    nodes = make_nodes(fabric, random.choice([3, 4]))
    sick = random.sample(nodes, {"none": 0, "two ports down": 2}.get(fault, 1))
    for node, rail in zip(sick, random.sample(range(8), 2)):
        port = node.port(f"mlx5_{rail}")
        if fault == "dead port":
            port.fabric = CUT
        elif fault == "missing card":
            node.ports.remove(port)
        for down in node.ports if fault == "all ports down" else [port] * ("down" in fault):
            down.set_state("down")
    return Site(fabric, fault, nodes, {node.name for node in sick})


def admits(pattern: str, name: str) -> bool:
    rest = pattern.removeprefix("^")
    items = [item.split(":")[0] for item in rest.removeprefix("=").split(",") if item]
    matches = name in items if rest.startswith("=") else name.startswith(tuple(items))
    return matches != pattern.startswith("^")


def ports_of(node: Node, env: dict[str, str]) -> list[Port]:
    if env.get("NCCL_IB_DISABLE") == "1" or env.get("NCCL_NET") == "Socket":
        return []
    return [port for port in node.ports
            if port.state == "active" and admits(env.get("NCCL_IB_HCA") or "^", port.device)]


def bootstrap_of(node: Node, env: dict[str, str]) -> Link | None:
    given = env.get("NCCL_SOCKET_IFNAME")
    return next((link for pattern in ([given] if given else ["ib", "^docker"])
                 for link in node.links if link.carrier and admits(pattern, link.name)), None)


def speed_of(node: Node, env: dict[str, str]) -> float:
    """In Gb/s. A storage port adds nothing, as its GPUs have a rail of their own."""
    rails = [port for port in ports_of(node, env) if port.device != STORAGE]
    link = bootstrap_of(node, env)
    return sum(port.rate for port in rails) or (link.speed / 1000 if link else 0)
