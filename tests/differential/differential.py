# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs seeded jobs on seeded clusters, with and without snccl. None may be worse off with it."""

from __future__ import annotations

import argparse
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from random import Random

from jobs import PROGRAMS, SHAPES, Job, random_job
from judge import judge
from rig import Cluster, Step
from sites import random_site


def run(cluster: Cluster, job: Job, served: bool) -> Step:
    options = [f"-N{SHAPES[job.shape].nodes or len(cluster.nodes)}", job.gpus,
               "--ntasks-per-node=1"]
    if served and job.wrapper == "apptainer":
        options.append("--nccl-profile=apptainer")
    cluster.set_plugstack("" if served else None)
    cluster.set_policy(f"[site]\n{job.policy}\n")
    cluster.write("job.sh", f"#!/bin/bash\n{job.script}")
    if job.entry == "salloc":
        return cluster.run("salloc", "--quiet", *options, "bash", "job.sh")
    script = ["job.sh"] if job.entry == "sbatch" else ["--wrap", "bash job.sh"]
    return cluster.wait_job(int(cluster.run("sbatch", "--parsable", *options, *script).output))


def try_site(prefix: Path, jobs: int, seed: int) -> Counter[str]:
    """Counts the jobs that passed and failed, and the exceptions that they needed."""
    random = Random(seed)
    site = random_site(random)
    counts: Counter[str] = Counter()
    with Cluster(site.nodes, prefix) as cluster:
        for name, text in PROGRAMS.items():
            cluster.write(f"bin/{name}", f"#!/bin/bash\n{text}\n")
        for job in [random_job(random) for _ in range(jobs)]:
            bare, served = run(cluster, job, False), run(cluster, job, True)
            try:
                counts.update([*judge(site, job, bare, served), "passed"])
            except AssertionError as problem:
                counts["failed"] += 1
                print(f"Seed {seed}: {problem}", f"{site.fabric}; {site.fault} {sorted(site.sick)}",
                      job, served.output, sep="\n    ", flush=True)
        cluster.check_clean()
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prefix", type=Path, required=True, help="where snccl is installed")
    parser.add_argument("--seed", type=int, default=1, help="that of the first cluster")
    parser.add_argument("--sites", type=int, default=100, help="how many clusters")
    parser.add_argument("--jobs", type=int, default=10, help="on each")
    given = parser.parse_args()

    with ProcessPoolExecutor(4) as pool:
        counts = sum(pool.map(partial(try_site, given.prefix, given.jobs),
                              range(given.seed, given.seed + given.sites)), Counter[str]())
    passed, failed = counts.pop("passed", 0), counts.pop("failed", 0)
    for exception, count in counts.most_common():
        print(f"{count:5} {exception}")
    print(f"{passed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
