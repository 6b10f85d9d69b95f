# SPDX-License-Identifier: GPL-2.0-or-later
"""A private Slurm cluster of made-up GPU nodes. It needs root. See docs/hacking.md.

    with Cluster(roce_nodes(3), prefix=Path("/usr/local")) as cluster:
        print(cluster.srun("--nccl-profile=roce-dscp26").value("NCCL_IB_HCA"))
"""

from .cluster import Cluster
from .hardware import (AMD, BNXT, CUT, EFA, HANGS, HEAD_ADDRESS, MLX5, NVIDIA, Link, Node, Place,
                       Port, ib_nodes, plain_nodes, roce_nodes)
from .layout import DUMP, HOME, STATE
from .sandbox import Process, wait_for
from .step import Running, Step, Task

__all__ = [
    "AMD", "BNXT", "CUT", "DUMP", "EFA", "HANGS", "HEAD_ADDRESS", "HOME", "MLX5", "NVIDIA", "STATE",
    "Cluster", "Link", "Node", "Place", "Port", "Process", "Running", "Step", "Task", "ib_nodes",
    "plain_nodes", "roce_nodes", "wait_for",
]
