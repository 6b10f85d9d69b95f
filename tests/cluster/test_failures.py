# SPDX-License-Identifier: GPL-2.0-or-later
"""When a part fails. The fixture checks that no node is drained and no process is left."""

import signal

import pytest

from rig import DUMP, wait_for
from support import (BEFORE_DEADLINE, DSCP26, PROLOG, assert_agreed, assert_policy_only,
                     coordinator_port, held, helper_on, uneven_nodes, wait_connected)


def assert_fell_back(step, strict):
    if strict:
        assert step.status != 0 and not step.tasks
    else:
        assert_policy_only(step)
    assert step.seconds < BEFORE_DEADLINE


either_way = pytest.mark.parametrize("strict", ["", "strict"], ids=["lenient", "strict"])


def test_a_late_node_is_waited_for(start):
    cluster = start(uneven_nodes(), slurm_conf=PROLOG)
    with held(cluster, "n3"):
        running = cluster.spawn_srun(DSCP26)
        wait_connected(cluster, "n1", "n2")
    assert_agreed(running.wait())


@either_way
def test_a_node_that_comes_after_the_deadline_falls_back_like_the_others(start, strict):
    cluster = start(uneven_nodes(), plugstack=f"timeout=2 {strict}", slurm_conf=PROLOG)
    with held(cluster, "n3"):
        running = cluster.spawn_srun(DSCP26)
        wait_for("the deadline", lambda: "[node-silent]" in running.output)
    step = running.wait()
    assert_fell_back(step, strict)
    assert "n3" in step.finding("node-silent")


def test_a_node_without_the_plugin_means_that_no_node_guesses(start):
    cluster = start(uneven_nodes(), plugstack="timeout=2")
    cluster.set_plugstack(None, on=["n2"])
    step = cluster.srun()
    assert (step.nodes, step.exported) == (["n1", "n2", "n3"], set())
    assert "n2" in step.finding("node-silent")


@pytest.mark.parametrize("heard", range(3))
def test_a_link_that_fails_at_any_point_never_splits_a_step_unnoticed(start, heard):
    """n3 hears only so many of the coordinator's packets. The third or a later one says "go"."""
    cluster = start(uneven_nodes(), plugstack="timeout=3", slurm_conf=PROLOG)
    with held(cluster, "n3"):
        running = cluster.spawn_srun(DSCP26)
        data = f"tcp sport {coordinator_port(cluster)} tcp flags psh"
        passes = f"{data} limit rate 1/day burst {heard} packets accept;" if heard else ""
        cluster.sh("nft 'table inet wall { chain in { type filter hook input priority 0;"
                   f" {passes} {data} drop; }}; }}'", on="n3")
    step = running.wait()
    if any("NCCL_IB_HCA" in task.env for task in step.tasks):
        assert "n3" in step.finding("answer-in-doubt")
    else:
        assert_fell_back(step, strict=False)
        assert "n3" in step.output


def test_a_stopped_agent_holds_nobody_past_the_deadline(start):
    cluster = start(uneven_nodes(), plugstack="timeout=3", slurm_conf=PROLOG)
    with held(cluster, "n3"):
        running = cluster.spawn_srun(DSCP26)
        wait_connected(cluster, "n2")
        cluster.kill(helper_on(cluster, "n2"), how=signal.SIGSTOP)
    step = running.wait()
    assert_fell_back(step, strict=False)
    assert "n2" in step.finding("node-silent")


def test_a_stopped_coordinator_holds_nobody_past_the_deadline(start):
    cluster = start(uneven_nodes(), plugstack="timeout=3", slurm_conf=PROLOG)
    with held(cluster, "n3"):
        running = cluster.spawn_srun(DSCP26)
        cluster.kill(helper_on(cluster, "head"), how=signal.SIGSTOP)
    step = running.wait()
    assert_fell_back(step, strict=False)
    assert set(step.findings) == {"no-coordinator"}


@either_way
def test_srun_without_the_plugin_is_not_waited_for(start, strict):
    cluster = start(uneven_nodes(), plugstack=f"default=roce-dscp26 {strict}")
    cluster.set_plugstack(None, on=["head"])
    step = cluster.srun("--ntasks-per-node=1")
    assert_fell_back(step, strict)
    assert step.findings == ["no-coordinator"]


@either_way
@pytest.mark.parametrize("victim, code", [("n2", "agent-lost"), ("head", "no-coordinator")])
def test_a_killed_helper_is_not_waited_for(start, victim, code, strict):
    cluster = start(uneven_nodes(), plugstack=strict, slurm_conf=PROLOG)
    with held(cluster, "n3"):
        running = cluster.spawn_srun(DSCP26)
        wait_connected(cluster, "n1", "n2")
        cluster.kill(helper_on(cluster, victim))
    step = running.wait()
    assert_fell_back(step, strict)
    assert code in step.findings


def test_a_node_whose_program_is_missing_stops_no_job(start, prefix):
    cluster = start(uneven_nodes(), plugstack="timeout=2")
    cluster.sh(f"mount --bind /dev/null {prefix}/bin/snccl", on="n2")
    step = cluster.srun()
    assert (step.nodes, step.exported) == (["n1", "n2", "n3"], set())
    assert "n2" in step.output and step.seconds < BEFORE_DEADLINE


@pytest.mark.parametrize("how", ["scancel", "kill srun"])
def test_a_step_that_is_ended_while_it_waits_starts_no_task(start, how):
    """n3 has no plugin and is no Prolog's captive, for which srun itself would wait 32 s."""
    cluster = start(uneven_nodes())
    cluster.set_plugstack(None, on=["n3"])
    running = cluster.spawn_srun(command=["sh", "-c", f"{DUMP}; touch $SLURMD_NODENAME"])
    wait_connected(cluster, "n1", "n2")
    wait_for("n3's task", cluster.path("n3").exists)
    if how == "scancel":
        cluster.sh("scancel 1")
    else:
        cluster.kill(*cluster.processes("srun")[:1], how=signal.SIGTERM)
    cluster.check_clean()
    step = running.wait()
    assert step.status != 0 and step.nodes == ["n3"]
    assert step.seconds < BEFORE_DEADLINE


def test_a_refusal_in_a_batch_job_fails_the_job_and_not_the_node(start):
    step = start(uneven_nodes()).sbatch(f"srun {DUMP}", "--nccl-profile=ib")
    assert step.status != 0 and not step.tasks
    assert step.findings == ["fabric-missing"]


def test_a_mistake_in_plugstack_conf_is_named_and_drains_nothing(start):
    cluster = start(uneven_nodes(), plugstack="timeout=soon")
    for step in cluster.srun(), cluster.sbatch(f"srun {DUMP}"):
        assert step.nodes == ["n1", "n2", "n3"]
        assert "timeout" in step.output and "soon" in step.output
