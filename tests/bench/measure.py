# SPDX-License-Identifier: GPL-2.0-or-later
"""What all benchmarks share: the bench's settings, turns, medians and figures."""

from __future__ import annotations

import random
import statistics
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Bench:
    prefix: Path
    crowd: Path
    scale: float  # of the number of repetitions

    @property
    def snccl(self) -> Path:
        return self.prefix / "bin/snccl"

    def in_turns(self, rounds: int, *variants: Callable[[], T]) -> list[list[T]]:
        """Each variant's results. Each round has its own order, and the first only warms up."""
        chance = random.Random(1)
        results: list[list[T]] = [[] for _ in variants]
        for _ in range(1 + max(1, round(rounds * self.scale))):
            for which in chance.sample(range(len(variants)), len(variants)):
                results[which].append(variants[which]())
        return [each[1:] for each in results]


@dataclass(frozen=True)
class Figure:
    work: str
    value: float
    unit: str
    most: float | None = None  # the target
    detail: str = ""

    @property
    def missed(self) -> bool:
        return self.most is not None and self.value > self.most


def ratio(work: str, seconds: list[float], against: list[float], most: float) -> Figure:
    """Round by round, so that a machine whose speed drifts slows both sides of each ratio."""
    ratios = sorted(a / b for a, b in zip(seconds, against))
    outside = max(0, round(len(ratios) / 2 - len(ratios) ** 0.5) - 1)  # the median's 95% interval
    return Figure(work, statistics.median(ratios), "times", most,
                  f"{ratios[outside]:.2f} to {ratios[-1 - outside]:.2f};"
                  f" {statistics.median(seconds) * 1000:.3g} ms"
                  f" against {statistics.median(against) * 1000:.3g}")


def excess(work: str, seconds: list[float], over: list[float], most: float | None = None) -> Figure:
    """The difference of the medians, in milliseconds."""
    longer, shorter = (statistics.median(each) * 1000 for each in (seconds, over))
    return Figure(work, longer - shorter, "ms", most, f"{longer:.4g} ms against {shorter:.3g}")
