# SPDX-License-Identifier: GPL-2.0-or-later
"""Changes the RDMA cabling of a running cluster, and reads what fake_wire.c has recorded."""

from __future__ import annotations

import json
from typing import Any

from .cluster import Cluster
from .hardware import Node, Port
from .layout import STATE

VERBS_OBJECTS = f"{STATE}/wire/objects"  # a file for each that was made and not yet freed


def rewire(cluster: Cluster, node: Node, port: Port, **changes: Any) -> None:
    """Sets fields such as fabric or connect_fault. They hold for new connections."""
    for name, value in changes.items():
        getattr(port, name)
        setattr(port, name, value)
    cluster.sysfs[node].update_port(port)


def take_connections(cluster: Cluster) -> list[dict[str, Any]]:
    """How each queue pair was connected, since the last call."""
    log = cluster.path(f"{STATE}/wire/connections")
    lines = log.read_text().splitlines()
    log.write_text("")
    return [json.loads(line) for line in lines]
