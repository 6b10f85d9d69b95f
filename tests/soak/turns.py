# SPDX-License-Identifier: GPL-2.0-or-later
"""What the soaks share: the options that choose their turns, and the table of their outcomes."""

from __future__ import annotations

import argparse
from collections import Counter
from pathlib import Path


def read_options(name: str, description: str, turns: int, each: str) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog=f"./dev soak {name}", description=description)
    parser.add_argument("--prefix", type=Path, required=True, help="where snccl is installed")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--turns", type=int, default=turns, help=f"each has {each}")
    parser.add_argument("--first", type=int, default=0, help="the turn to start at, for a replay")
    parser.add_argument("--clusters", type=int, default=4, help="how many run side by side")
    return parser.parse_args()


def sum_up(outcomes: Counter[str]) -> int:
    """Prints the counts, and returns the exit status."""
    failed = outcomes.pop("FAILED", 0)
    for outcome, count in outcomes.most_common():
        print(f"{count:5} {outcome}")
    print(f"{outcomes.total()} passed, {failed} failed")
    return int(failed > 0)
