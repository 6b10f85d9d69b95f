# SPDX-License-Identifier: GPL-2.0-or-later
"""Thousands of nodes, simulated by crowd.c."""

from __future__ import annotations

import json
import statistics
import subprocess
from functools import partial
from typing import Iterator

from measure import Bench, Figure

LARGE, HUGE = 4096, 16384
MOST_CPU, MOST_MIB = 0.75, 96  # for LARGE


def crowd(bench: Bench, job: str, nodes: int, *options: str) -> dict[str, float]:
    """In a network of its own, with no other traffic and no ports left over from the last run."""
    done = subprocess.run(["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "-",
                           bench.crowd, job, str(nodes), bench.snccl, *options],
                          capture_output=True, text=True, timeout=300)
    assert not done.returncode and not done.stderr, done.stderr
    return dict(json.loads(done.stdout))


def median(runs: list[dict[str, float]], key: str) -> float:
    return statistics.median(run[key] for run in runs)


def coordinator(bench: Bench) -> Iterator[Figure]:
    """the real coordinator, with 4,096 and 16,384 simulated agents"""
    for wiring in ("isolated", "routed", "infiniband"):
        runs = bench.in_turns(5, *(partial(crowd, bench, wiring, n) for n in (LARGE, HUGE)))
        cpu = [median(each, "cpu_seconds") for each in runs]
        peak = [median(each, "peak_kib") / 1024 for each in runs]
        yield Figure(f"The coordinator, {LARGE:,} nodes of 8 {wiring} rails: CPU", cpu[0], "s",
                     MOST_CPU)
        yield Figure("... its peak memory", peak[0], "MiB", MOST_MIB)
        yield Figure("... its memory while the tasks run", median(runs[0], "resting_kib") / 1024,
                     "MiB")
        rounds = runs[0][0]["rounds"]
        without = crowd(bench, wiring, LARGE, "no-handshake")["rounds"]
        yield Figure("... the round trips that the handshake adds", rounds - without, "more", 2,
                     f"{rounds} against {without}")
        yield Figure(f"... at {HUGE:,} nodes: CPU", cpu[1], "s", 5 * MOST_CPU,
                     f"{cpu[1] / cpu[0]:.1f} times")
        yield Figure(f"... at {HUGE:,} nodes: peak memory", peak[1], "MiB", 5 * MOST_MIB,
                     f"{peak[1] / peak[0]:.1f} times")


def trials(bench: Bench) -> Iterator[Figure]:
    """thousands of connection attempts at once, at the first node"""
    sizes = (LARGE, HUGE)
    for nodes, runs in zip(sizes, bench.in_turns(5, *(partial(crowd, bench, "dial", nodes)
                                                      for nodes in sizes))):
        yield Figure(f"{nodes:,} nodes dial the first at once", max(run["failed"] for run in runs),
                     "failed", 0, f"all ended in {median(runs, 'seconds') * 1000:.0f} ms")
