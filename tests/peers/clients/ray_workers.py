# SPDX-License-Identifier: GPL-2.0-or-later
"""Usage: ray_workers.py ADDRESS NODES. Prints what NCCL would read in a worker on each node."""

import os
import sys

import ray
from ray.util.placement_group import placement_group
from ray.util.scheduling_strategies import PlacementGroupSchedulingStrategy


@ray.remote
def settings() -> str:
    names = "SLURMD_NODENAME", "NCCL_IB_HCA", "NCCL_SOCKET_IFNAME"
    return " ".join(os.environ.get(name, "unset") for name in names)


nodes = int(sys.argv[2])
ray.init(address=sys.argv[1])
group = placement_group([{"CPU": 1}] * nodes, strategy="STRICT_SPREAD")
for bundle in range(nodes):
    place = PlacementGroupSchedulingStrategy(group, bundle)
    print("worker", ray.get(settings.options(scheduling_strategy=place).remote()))
