# SPDX-License-Identifier: GPL-2.0-or-later
"""Measures snccl against its targets, and prints the table of docs/speed.md."""

from __future__ import annotations

import argparse
import os
import re
import sys
from pathlib import Path

import files
import scale
import steps
import watching
from measure import Bench, Figure

BENCHMARKS = {each.__name__: each for each in (
    steps.step, steps.pair, steps.script, steps.tasks, steps.crowded, scale.coordinator,
    scale.trials, scale.survey, files.plan, files.logs, watching.watch, watching.ranks,
    watching.why, watching.fleet)}


def show(work: str, measured: str, target: str, detail: str) -> None:
    print(f"| {work:58} | {measured:17} | {target:10} | {detail:33} |", flush=True)


def show_figure(figure: Figure) -> None:
    show(figure.work, f"{figure.value:.4g} {figure.unit}{' MISSED' if figure.missed else ''}",
         "" if figure.most is None else f"{figure.most:g} {figure.unit}", figure.detail)


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else os.uname().machine},"
            f" with a load of {os.getloadavg()[0]:.1f} at the start")


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="tests/bench/run", description=__doc__, formatter_class=argparse.RawTextHelpFormatter,
        epilog="\n".join(f"{name:13}{each.__doc__}" for name, each in BENCHMARKS.items()))
    parser.add_argument("--prefix", type=Path, required=True, help="where snccl is installed")
    parser.add_argument("--crowd", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the repetitions")
    parser.add_argument("names", nargs="*", metavar="NAME", help="only these of the following")
    given = parser.parse_args()
    for name in set(given.names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {name}; there are {', '.join(BENCHMARKS)}")

    bench = Bench(given.prefix.resolve(), given.crowd.resolve(), given.scale)
    missed = 0
    print(f"{machine()}\n")
    show("Work", "Measured", "At most", "Detail")
    print("|---|---|---|---|")
    for name in given.names or BENCHMARKS:
        for figure in BENCHMARKS[name](bench):
            show_figure(figure)
            missed += figure.missed
    print(f"\nTargets missed: {missed}")
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
