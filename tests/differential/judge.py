# SPDX-License-Identifier: GPL-2.0-or-later
"""Compares a job's run with snccl to its run without. Each exception has a name and a reason."""

from __future__ import annotations

from typing import Iterator

from jobs import Job
from rig import Step
from rig.step import Task
from sites import Site, bootstrap_of, ports_of, speed_of

EXCEPTIONS = {
    "the job's agreement takes step 0":
        "only for a script that shows the need, and names no step by its number",
    "a fault that the user was told of costs a healthy node speed":
        "ranks must have equally many ports, so all give up what one has lost",
    "the ranks differ, and the user was told":
        "snccl cannot change the ranks that have started, or that a script starts itself",
    "a script's own list reaches its steps' containers, and not its own":
        "the profile apptainer copies snccl's variables before the script can change them",
    "a job that turns RDMA off has Slurm's Ethernet":
        "where that is faster than 10 Gb/s, snccl keeps the bootstrap off the rails",
    "a script's own list reaches its container":
        "the job has asked for that, with the profile apptainer",
    "the site's policy overrules the script, and the user was told":
        "that is what pins and ignore-user are for",
}
SPLITS = {"steps-differ", "ranks-differ", "ports-split", "names-differ", "agreement-missing"}
FAULTS = {"rail-dropped", "tcp-fallback", "rail-missing", "agreement-missing"}
OVERRULED = {"value-pinned", "value-ignored", "script-ports-kept"}


def step_numbers(step: Step, less: int = 0) -> list[tuple[str, str, int]]:
    """The script's own ranks count as step -1."""
    return sorted((task.label, task.node, int(task.env.get("SLURM_STEP_ID", less - 1)) - less)
                  for task in step.tasks)


def check_steps(job: Job, bare: Step, served: Step) -> Iterator[str]:
    assert served.status == bare.status, f"the status is {served.status}, not {bare.status}"
    numbers = step_numbers(bare), step_numbers(served, job.takes_a_step)
    # Steps that start together get their numbers in any order.
    for part in slice(0, 2), slice(2, 3):
        was, now = (sorted(row[part] for row in rows) for rows in numbers)
        assert was == now, f"the tasks and their steps are {numbers[1]}, not {numbers[0]}"
    if job.takes_a_step:
        yield "the job's agreement takes step 0"


def check_alike(site: Site, job: Job, bare: Step, served: Step) -> Iterator[str]:
    nodes = {node.name: node for node in site.nodes}

    def kinds(tasks: list[Task]) -> set[tuple[object, ...]]:
        return {(len(ports_of(nodes[task.node], task.env)), task.env.get("NCCL_ALGO"),
                 task.env.get("NCCL_CROSS_NIC")) for task in tasks}

    for label in {task.label for task in bare.tasks}:
        was, now = kinds(bare.only(label).tasks), kinds(served.only(label).tasks)
        if len(now) > len(was) and job.mixes_containers:
            yield "a script's own list reaches its steps' containers, and not its own"
        elif len(now) > len(was):
            assert SPLITS & set(served.findings), f"the ranks are {now}, and were {was}"
            yield "the ranks differ, and the user was told"


def check_paths(site: Site, job: Job, bare: Step, served: Step) -> Iterator[str]:
    before = {(task.label, task.node): task.env for task in bare.tasks}
    for task in served.tasks:
        node = next(node for node in site.nodes if node.name == task.node)
        was, now = speed_of(node, before[task.label, task.node]), speed_of(node, task.env)
        link = bootstrap_of(node, task.env)
        for name in task.env.get("GLOO_SOCKET_IFNAME", "eth0").split(","):
            assert name in [link.name for link in node.links], f"Gloo has no {name}"
        if task.node in site.sick or now >= was or job.shape == "one node":
            continue
        if site.sick and FAULTS & set(served.findings):
            yield "a fault that the user was told of costs a healthy node speed"
        elif job.wrapper == "apptainer" and "export NCCL_IB_HCA" in job.prelude:
            yield "a script's own list reaches its container"
        elif OVERRULED & set(served.findings):
            yield "the site's policy overrules the script, and the user was told"
        else:
            assert link is node.slurm_link and link.speed > 10000 and not ports_of(
                node, before[task.label, task.node]), f"{task.node} has {now} Gb/s, and had {was}"
            yield "a job that turns RDMA off has Slurm's Ethernet"


def check_quiet(site: Site, job: Job, served: Step) -> None:
    warnings = [line for line in served.output.splitlines() if line.startswith("snccl:")]
    assert len(warnings) == len(set(warnings)) or job.entry == "salloc", "a warning is repeated"
    if not site.sick and "export NCCL_IB" not in job.prelude and not job.policy:
        assert set(served.findings) <= {"steps-differ"} or job.prelude, "a healthy job was warned"


def judge(site: Site, job: Job, bare: Step, served: Step) -> set[str]:
    """Raises AssertionError if the job is worse off. Returns the exceptions that it needed."""
    assert bare.tasks, f"the job does not run even without snccl: {bare.output}"
    check_quiet(site, job, served)
    needed = {*check_steps(job, bare, served), *check_alike(site, job, bare, served),
              *check_paths(site, job, bare, served)}
    assert needed <= EXCEPTIONS.keys()
    return needed
