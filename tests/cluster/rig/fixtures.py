# SPDX-License-Identifier: GPL-2.0-or-later
"""The rig's pytest plugin: its options, and the fixture "start"."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Callable, Iterator, Sequence

import pytest

from .cluster import Cluster
from .hardware import Node


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--prefix", type=Path, default=Path("build/release/prefix"),
                     help="where the snccl under test is installed")
    parser.addoption("--pyxis", type=Path, metavar="PREFIX",
                     help="run each srun in a container, by the pyxis and enroot installed there")
    parser.addoption("--cgroups", choices=["v1", "v2"], help="for a guest: let Slurm use cgroups")


@pytest.fixture
def prefix(request: pytest.FixtureRequest) -> Path:
    return Path(request.config.getoption("prefix")).resolve()


@pytest.fixture
def start(prefix: Path, request: pytest.FixtureRequest) -> Iterator[Callable[..., Cluster]]:
    """Starts a cluster, with Cluster's arguments. The test must leave it clean."""
    clusters: list[Cluster] = []
    options = {name: request.config.getoption(name) for name in ("pyxis", "cgroups")}

    def start_cluster(nodes: Sequence[Node], **more: Any) -> Cluster:
        clusters.append(Cluster(nodes, prefix, **options | more))
        return clusters[-1]

    yield start_cluster
    for cluster in clusters:
        with cluster:
            try:
                cluster.check_clean()
            finally:
                print(cluster.transcript())  # pytest shows it only after a failure
