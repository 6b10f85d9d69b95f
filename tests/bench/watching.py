# SPDX-License-Identifier: GPL-2.0-or-later
"""What watching a step costs a node, and what reading a month of its lines costs the admin."""

from __future__ import annotations

import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Iterator

from measure import Bench, Figure
from rig import Cluster, roce_nodes, wait_for

SAMPLE_SECONDS = 5
WEEK = 7 * 86400 // SAMPLE_SECONDS
COUNTERS = ["link_downed", "symbol_error", "link_error_recovery", "local_link_integrity_errors",
            "excessive_buffer_overrun_errors"]
LINES = 10**6
NODES = 4096


def make_sysfs(root: Path) -> None:
    files = {}
    for rail in range(8):
        port = f"infiniband/mlx5_{rail}/ports/1"
        files[f"{port}/state"] = "4: ACTIVE"
        files |= {f"{port}/counters/{name}": "0" for name in COUNTERS}
    for name in ["eth0", *(f"rdma{rail}" for rail in range(8))]:
        files |= {f"net/{name}/operstate": "up", f"net/{name}/carrier_down_count": "0"}
    for name, text in files.items():
        file = root / "sys/class" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{text}\n")


def watch(bench: Bench) -> Iterator[Figure]:
    """a week of the watcher's samples"""
    samples = max(100, round(WEEK * min(bench.scale, 1)))
    with tempfile.TemporaryDirectory() as root:
        make_sysfs(Path(root))
        seconds, growth, told = map(float, subprocess.check_output(
            [bench.crowd.with_name("week"), root, str(samples)]).split())
    assert told, "the flapping port was never told of"
    yield Figure("Watching 8 rails, as a share of one core", 100 * seconds / SAMPLE_SECONDS, "%",
                 0.05, f"{seconds * 1000:.2f} ms a sample")
    # The C library keeps the stacks of a few threads. Five bytes a sample would exceed this.
    yield Figure(f"The watcher's growth over {samples:,} samples", growth, "KiB", 512)


# A launcher with 8 ranks and 200 other children, all of which the agent has to look through.
CROWDED_TASK = """for other in $(seq 200); do sleep 999 & done
for rank in $(seq 0 7); do RANK=$((8 * SLURM_PROCID + rank)) sleep 999 3</dev/nvidia$rank & done
touch up.$SLURM_PROCID; wait"""


def ranks(bench: Bench) -> Iterator[Figure]:
    """an agent that watches 8 rails and 8 ranks"""
    seconds = max(30, 240 * min(bench.scale, 1))
    with Cluster(roce_nodes(2), bench.prefix) as cluster:
        running = cluster.spawn_srun(command=["sh", "-c", CROWDED_TASK])
        wait_for("the tasks", cluster.path("up.1").exists)
        time.sleep(seconds / 2)  # It searches for ranks more often while a step is young.
        agent, = (process.pid for process in cluster.processes() if process.host == "n2")

        def cpu_seconds() -> float:
            lines = cluster.sh(f"cat /proc/{agent}/task/*/schedstat").splitlines()
            return sum(int(line.split()[0]) for line in lines) / 1e9

        before = cpu_seconds()
        time.sleep(seconds)
        used = cpu_seconds() - before
        assert "16 are still running" in cluster.spawn("snccl", "why").wait().output
        cluster.sh("scancel 1")
        running.wait()
    yield Figure("Watching 8 rails and 8 ranks beside 200 other processes", 100 * used / seconds,
                 "%", 0.1, f"{used * 1000:.0f} ms of CPU in {seconds:.0f} s")


def why(bench: Bench) -> Iterator[Figure]:
    """snccl why on the record of 4,096 nodes"""
    with tempfile.TemporaryDirectory() as folder:
        policy = Path(folder, "snccl.conf")
        policy.write_text(f"[site]\nrecord = {folder}\n")
        cpu = float(subprocess.check_output([bench.crowd.with_name("ending"), folder, str(NODES)]))
        record, = Path(folder).glob("*/*.jsonl")
        for job in range(2, 2000):
            record.with_name(f"unknown.{job}.{job}.0.0.jsonl").touch()
        size = record.stat().st_size

        def ask() -> float:
            began = time.monotonic()
            said = subprocess.run([bench.snccl, "why", "1"], capture_output=True, text=True,
                                  env={"SNCCL_CONFIG": str(policy)}).stdout
            assert "rank 20000 was killed" in said.splitlines()[0]
            return time.monotonic() - began

        took = statistics.median(bench.in_turns(10, ask)[0])
    yield Figure(f"Judging and recording the end of {8 * NODES:,} ranks", cpu, "s", 0.5,
                 f"{size / 1024:.1f} KiB of record")
    yield Figure("`snccl why` on that record, among 2,000", took, "s", 0.5)


def step_line(job: int) -> str:
    """Each is a job of its own with a fault, which is the most that the summary has to keep."""
    fault = {"code": "rail-dropped", "nodes": f"gpu{job % NODES:04}",
             "ports": [f"mlx5_{job // NODES % 8}"], "blamed": True}
    entry = {"job": str(job), "step": "0", "version": 2, "event": "step", "time": 1767614400 + job,
             "user": f"user{job % 300}", "partition": "main", "mode": "on", "profiles": ["auto"],
             "outcome": "agreed",
             "choice": {"transport": "rdma", "ports": [f"mlx5_{rail}:1" for rail in range(7)],
                        "interfaces": ["eth0"]},
             "findings": ["rail-dropped"], "ms": 40, "rails": {"used": 4, "present": 8},
             "overrides": {"NCCL_IB_HCA": "mlx5_0,mlx5_1,mlx5_2,mlx5_3"}, "faults": [fault],
             "nodes": "gpu[0000-4095]"}
    header = time.strftime("%b %d %H:%M:%S", time.gmtime(1767614400 + job))
    return f"{header} login snccl[{job % 30000}]: {json.dumps(entry, separators=(',', ':'))}\n"


def fleet(bench: Bench) -> Iterator[Figure]:
    """snccl fleet on a million lines"""
    with tempfile.NamedTemporaryFile("w") as log, tempfile.TemporaryFile() as output:
        log.writelines(map(step_line, range(1, LINES + 1)))
        log.flush()
        began = time.monotonic()
        # A child's peak starts at its parent's size, so its parent must be smaller than Python.
        kib, user, system = map(float, subprocess.run(
            ["time", "--quiet", "--format=%M %U %S", bench.snccl, "fleet", "--json", log.name],
            stdout=output, stderr=subprocess.PIPE).stderr.split())
        took = time.monotonic() - began
        output.seek(0)
        summary = json.load(output)
    assert summary["jobs"] == sum(node["jobs"] for node in summary["nodes"]) == LINES
    yield Figure(f"`snccl fleet` on {LINES:,} lines", took, "s", 5, f"{user + system:.2f} s of CPU")
    yield Figure("Its memory", kib / 1024, "MiB", 100)
