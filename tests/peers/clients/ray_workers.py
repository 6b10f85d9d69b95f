# SPDX-License-Identifier: GPL-2.0-or-later
"""Usage: ray_workers.py ADDRESS NODES. Prints what NCCL would read in a worker on each node."""

import os
import sys
from importlib import import_module

ray = import_module("ray")
strategies = import_module("ray.util.scheduling_strategies")


def settings() -> str:
    names = "SLURMD_NODENAME", "NCCL_IB_HCA", "NCCL_SOCKET_IFNAME"
    return " ".join(os.environ.get(name, "unset") for name in names)


nodes = int(sys.argv[2])
ray.init(address=sys.argv[1])
group = ray.util.placement_group([{"CPU": 1}] * nodes, strategy="STRICT_SPREAD")
for bundle in range(nodes):
    place = strategies.PlacementGroupSchedulingStrategy(group, bundle)
    print("worker", ray.get(ray.remote(settings).options(scheduling_strategy=place).remote()))
