# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs steps with faults chosen at random, and checks after each what must always hold."""

from __future__ import annotations

import os
import re
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random

from faults import DEADLINE, FAULTS, OF_THE_FABRIC, PROLOG, STRANGER, TASK, Scene, cancelled
from rig import STATE, Cluster, Running, Step, Task, roce_nodes, wait_for
from turns import read_options, sum_up

NODES = 4
PROFILES = ["auto", "auto", "roce-dscp26", "tcp"]
DETECTED = {"NCCL_IB_HCA", "NCCL_CROSS_NIC", "NCCL_SOCKET_IFNAME"}
WARNS_OF_A_SPLIT = r"snccl: \w+: {node}: .*\[(answer-in-doubt|agent-lost)\]"


def start(prefix: Path) -> Cluster:
    """The nodes are alike, so any difference between their variables is a disagreement."""
    nodes = roce_nodes(NODES, rails=4, gpus=4, etc={"slurm/prolog": PROLOG})
    cluster = Cluster(nodes, prefix, slurm_conf="Prolog=/etc/slurm/prolog")
    cluster.write(f"{STATE}/stranger", STRANGER)
    cluster.write(f"{STATE}/task", TASK)
    return cluster


def variables(task: Task) -> frozenset[tuple[str, str]]:
    return frozenset(item for item in task.env.items() if item[0].startswith(("NCCL_", "GLOO_")))


def judge(step: Step, scene: Scene, was_cancelled: bool) -> str:
    """Returns how the step ended, or raises an AssertionError."""
    values = {task.node: variables(task) for task in step.tasks}
    bare = {node for node in values if not DETECTED.intersection(dict(values[node]))}
    answers = {values[node] for node in values.keys() - bare}
    assert len(answers) < 2, f"the nodes have different answers: {answers}"
    for answer in answers:
        chosen = set(re.findall(r"mlx5_\d", dict(answer).get("NCCL_IB_HCA", "")))
        assert not chosen & scene.dead_ports, f"a dead port was chosen: {chosen}"
    if was_cancelled and (step.status or len(values) < NODES):
        return "cancelled"
    if step.status:
        assert "snccl: error" in step.output, "the step failed, and snccl did not say why"
        return "failed after some tasks had started, and said why" if values else "refused"
    assert len(step.tasks) == NODES, f"the step succeeded with tasks only on {step.nodes}"
    if len(set(values.values())) > 1:
        fullest = max(values.values(), key=len)
        for node in (node for node in values if values[node] != fullest):
            assert re.search(WARNS_OF_A_SPLIT.format(node=node), step.output), (
                f"{node} differs from the others, and nothing says so: {values}")
        return "a node lacked what the others had, and a warning named it"
    assert answers or step.findings, "nothing was detected, and nothing says so"
    return "agreed" if answers else "policy values, with a warning"


def judge_blame(step: Step, scene: Scene, alone: bool) -> None:
    """A second fault may take the handshake or the watcher away, but never moves the blame."""
    for line in re.findall(r"snccl: .*\[link-\w+\]", step.output):
        named = set(re.findall(r"\b(n\d+): ", line))
        assert named <= scene.unwell, f"a healthy node is blamed: {line}"
    if not alone:
        return
    chosen = set(re.findall(r"mlx5_\d", step.value("NCCL_IB_HCA") or ""))
    assert not chosen & scene.cut_ports, f"a port that carries nothing was chosen: {chosen}"
    for node, device in scene.lost_links:
        told = re.search(rf"{node}: {device} .*--exclude={node} .*\[link-", step.output)
        assert bool(told) == (device in chosen), f"{device} of {node} was lost, and {chosen} used"


def launch(cluster: Cluster, profile: str, count: int) -> list[Running]:
    """Returns once they have ended."""
    runs = [cluster.spawn("srun", f"-N{NODES}", f"--gres=gpu:{4 // count}",
                          f"--nccl-profile={profile}", f"{STATE}/task", str(label))
            for label in range(count)]
    wait_for("srun to end", lambda: all(
        os.waitid(os.P_PID, run.process.pid, os.WEXITED | os.WNOWAIT | os.WNOHANG) for run in runs),
        120)
    return runs


def collect(runs: list[Running]) -> list[Step]:
    """The first wait takes the dumps of all steps. A cancelled task may leave an empty one."""
    steps = [run.wait() for run in runs]
    tasks = [task for task in steps[0].tasks if task.env]
    return [replace(step, tasks=tasks).only(str(label)) for label, step in enumerate(steps)]


def play(scene: Scene) -> list[str]:
    cluster, chance = scene.cluster, scene.chance
    faults = chance.sample(FAULTS, chance.choice([1, 1, 2, 3]))
    profile, strict = chance.choice(PROFILES), "strict" if chance.random() < 0.2 else ""
    count = 3 if chance.random() < 0.15 else 1
    scene.story.append(f"{count} at once with {profile} {strict}".strip())
    cluster.set_plugstack(f"timeout={DEADLINE} {strict}")
    cluster.history.clear()
    with ExitStack() as stack:
        for fault in faults:
            stack.enter_context(contextmanager(fault)(scene))
        try:
            runs = launch(cluster, profile, count)
        finally:
            scene.over.set()
    try:
        cluster.check_clean()
    finally:
        steps = collect(runs)
    for step in steps:
        judge_blame(step, scene, len(faults) == count == 1 and faults[0] in OF_THE_FABRIC)
    return [judge(step, scene, cancelled in faults) for step in steps]


def run_lane(prefix: Path, seed: int, turns: range) -> Counter[str]:
    """After a failure it goes on with a new cluster."""
    outcomes: Counter[str] = Counter()
    cluster = start(prefix)
    for turn in turns:
        scene = Scene(cluster, Random(f"{seed}.{turn}"))
        try:
            outcomes.update(play(scene))
        except (AssertionError, OSError) as problem:
            outcomes["FAILED"] += 1
            print(f"Turn {turn} failed: {problem}", *scene.story, *cluster.history,
                  f"Nodes: {cluster.states()}; processes: {cluster.processes()}\n",
                  sep="\n    ", flush=True)
            cluster.close()
            cluster = start(prefix)
        if (turn + 1) % 50 == 0:
            print(f"Turn {turn + 1}", file=sys.stderr, flush=True)
    cluster.close()
    return outcomes


def main() -> int:
    given = read_options("faults", __doc__, 500, "one step, or three")
    turns = range(given.first, given.first + given.turns)
    lanes = [turns[i::given.clusters] for i in range(min(given.clusters, given.turns))]
    with ProcessPoolExecutor(len(lanes)) as pool:
        outcomes = sum(pool.map(partial(run_lane, given.prefix, given.seed), lanes), Counter[str]())
    return sum_up(outcomes)


if __name__ == "__main__":
    sys.exit(main())
