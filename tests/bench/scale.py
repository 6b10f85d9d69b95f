# SPDX-License-Identifier: GPL-2.0-or-later
"""Thousands of nodes, simulated by crowd.c or saved as inventories."""

from __future__ import annotations

import json
import re
import statistics
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from typing import Iterator

from files import EXAMPLE
from measure import Bench, Figure

LARGE, HUGE = 4096, 16384
MOST_CPU, MOST_MIB = 0.75, 96  # for LARGE
SURVEYED = 5000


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


def saved_node(example: str, number: int) -> str:
    """One node in fifty has a rail down or missing, and one in a thousand has no port at all."""
    text = re.sub(r"\.0\.1/24", f".{number >> 8}.{number & 255}/16", example)
    node = json.loads(text.replace("gpu01", f"gpu{number:04}"))
    rail = number // 100 % 8
    if number % 1000 == 1:
        node["ports"] = []
    elif number % 100 == 1:
        del node["ports"][rail]
    elif number % 100 == 51:
        node["ports"][rail]["state"] = "down"
    return json.dumps(node)


def survey(bench: Bench) -> Iterator[Figure]:
    """snccl survey on 5,000 inventories"""
    def run(files: list[Path]) -> dict[str, float]:
        # A child's peak starts at its parent's size, so its parent must be smaller than Python.
        done = subprocess.run(["time", "--quiet", "--format=%e %M %U %S", bench.snccl, "survey",
                               "--config=/dev/null", *files], capture_output=True, text=True)
        assert f"of 1 model; {SURVEYED // 50} are odd" in done.stdout, done.stderr or done.stdout
        seconds, kib, user, system = map(float, done.stderr.split())
        return {"seconds": seconds, "mib": kib / 1024, "cpu": user + system}

    example = json.dumps(json.loads(EXAMPLE.read_text())[0])
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{number}.json") for number in range(1, SURVEYED + 1)]
        for number, file in enumerate(files, 1):
            file.write_text(saved_node(example, number))
        runs, = bench.in_turns(5, partial(run, files))
    yield Figure(f"`snccl survey` on {SURVEYED:,} inventories", median(runs, "seconds"), "s", 3,
                 f"{median(runs, 'cpu'):.2f} s of CPU")
    yield Figure("... its memory", median(runs, "mib"), "MiB", 300)
