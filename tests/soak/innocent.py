# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs jobs that are well, pause or are cancelled. Nothing may name a rank or a node."""

from __future__ import annotations

import re
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from random import Random

from rig import Cluster, Step, ib_nodes
from training import MPIRUN, SIDE_BY_SIDE, Training
from turns import read_options, sum_up

# The script, and the ranks that each task starts.
LAUNCHERS = [('srun "$@"', 0), ('srun -K "$@"', 0), ('srun "$@"', 2), ('srun -K "$@"', 2),
             ('trap true TERM; srun "$@" & wait; wait', 0), (MPIRUN, 0), (SIDE_BY_SIDE, 0),
             (SIDE_BY_SIDE, 2), ('exec srun sh -c \'"$@"; exit $?\' - "$@"', 0)]
ENDS = ["", "", "scancel {}", "scancel {}", "scancel --full --signal=KILL {}",
        "scancel --full --signal=USR1 {}", "scancel $(squeue -hs -j{} -o%i | grep '[0-9]$')",
        "scontrol suspend {0}; sleep 3; scancel {0}"]


def run_on(training: Training, chance: Random) -> None:
    time.sleep(2 * chance.random())


def pause(training: Training, chance: Random) -> None:
    """A checkpoint, which may still be going on when the job ends."""
    rank = chance.randrange(training.ranks)
    training.order(rank, "pause")
    time.sleep(5 * chance.random())
    if chance.random() < 0.3:
        assert_innocent(training.why())
    if chance.random() < 0.5:
        training.path(f"order.{rank}").unlink()


def suspend(training: Training, chance: Random) -> None:
    training.cluster.sh(f"scontrol suspend {training.job}")
    time.sleep(3 + 2 * chance.random())
    assert_innocent(training.why())
    training.cluster.sh(f"scontrol resume {training.job}")
    time.sleep(chance.random())


def assert_innocent(why: Step) -> None:
    assert why.status == 0 and not re.search(r"\branks? \d|\bn[\d\[]", why.output), "it blames"


def play(cluster: Cluster, chance: Random) -> str:
    script, launched = chance.choice(LAUNCHERS)
    handler = chance.choice(["", "", "--saves=0", "--saves=1.5"])
    act, end = chance.choice([run_on, pause, pause, suspend]), chance.choice(ENDS)
    # To cancel only mpirun's step is to send SIGKILL to some of the ranks, which is rightly told.
    if script == MPIRUN and "squeue" in end:
        end = "scancel {}"
    cluster.history[:] = [f"{script} --launch={launched} {handler}; {act.__name__}; {end}"]
    training = Training(cluster, f"--launch={launched} {handler}", script, max(launched, 1))
    act(training, chance)
    cluster.sh(end.format(training.job))
    if end:
        time.sleep(1)
    step = training.finish()
    cluster.check_clean()
    assert "snccl" not in step.output, "the job was told something"
    assert_innocent(training.why())
    cluster.write("syslog", "\n".join(cluster.syslog.lines))
    assert_innocent(training.why("syslog"))
    return f"{act.__name__}, then {'cancelled' if end else 'completed'}"


def run_turn(prefix: Path, seed: int, turn: int) -> str:
    chance = Random(f"{seed}.{turn}")
    with Cluster(ib_nodes(chance.choice([2, 2, 3, 4]), rails=2), prefix) as cluster:
        try:
            return play(cluster, chance)
        except (AssertionError, OSError) as problem:
            print(f"Turn {turn} failed: {problem}", *cluster.history, sep="\n    ", flush=True)
            return "FAILED"


def main() -> int:
    given = read_options("innocent", __doc__, 200, "one job")
    with ProcessPoolExecutor(given.clusters) as pool:
        outcomes = Counter(pool.map(partial(run_turn, given.prefix, given.seed),
                                    range(given.first, given.first + given.turns)))
    return sum_up(outcomes)


if __name__ == "__main__":
    sys.exit(main())
