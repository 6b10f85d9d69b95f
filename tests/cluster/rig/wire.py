# SPDX-License-Identifier: GPL-2.0-or-later
"""Changes the RDMA cabling of a running cluster, and reads what fake_wire.c has recorded."""

from __future__ import annotations

from ctypes import sizeof
from typing import Any

from .cluster import Cluster
from .facts import MOST_QUEUE_PAIRS, Connection, Wire, store
from .hardware import Node, Port
from .layout import WIRE


def rewire(cluster: Cluster, node: Node, port: Port, **changes: Any) -> None:
    """Sets fields such as fabric or connect_fault. They hold for new connections."""
    for name, value in changes.items():
        getattr(port, name)
        setattr(port, name, value)
    cluster.sysfs[node].update_port(port)


def read_wire(cluster: Cluster) -> Wire:
    with cluster.path(WIRE).open("rb") as file:
        return Wire.from_buffer_copy(file.read(sizeof(Wire)))


def verbs_objects(cluster: Cluster) -> int:
    """How many queue pairs, regions and the like were made and not yet freed, on all nodes."""
    return int(read_wire(cluster).objects)


def take_connections(cluster: Cluster) -> list[dict[str, Any]]:
    """How each queue pair was connected, since the last call. Call it between steps."""
    taken, memory = [], cluster.path(WIRE).read_bytes()
    for slot in range(min(read_wire(cluster).queue_pairs, MOST_QUEUE_PAIRS)):
        offset = sizeof(Wire) + slot * sizeof(Connection)
        each = Connection.from_buffer_copy(memory, offset)
        if each.untaken:
            each.untaken = False
            store(cluster.path(WIRE), offset, each)
            taken.append({"node": f"n{each.node}", "device": each.device.decode(), "qp": each.qp,
                          "peer": each.peer, "global": each.is_global, "gid": each.gid_index,
                          "partition": each.partition, "class": each.traffic_class,
                          "level": each.level})
    return taken
