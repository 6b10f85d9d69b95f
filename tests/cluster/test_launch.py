# SPDX-License-Identifier: GPL-2.0-or-later
"""A launch takes nothing that the job needs, and says nothing that is not so."""

import time

from rig import DUMP, roce_nodes, wait_for
from rig.hardware import CUT
from rig.wire import rewire
from support import DSCP26, assert_policy_only, uneven_nodes, wait_connected


def test_the_last_ports_of_srun_are_left_to_the_job(start):
    step = start(roce_nodes(2), slurm_conf="SrunPortRange=60001-60004").srun(DSCP26)
    assert_policy_only(step, "n1 n2")
    assert "widen SrunPortRange" in step.finding("no-coordinator")


def test_steps_that_just_fit_into_the_ports_all_run(start):
    """They start in turn, as a burst can still race snccl for the last port: see admins.md."""
    cluster = start(roce_nodes(2), slurm_conf="SrunPortRange=60001-60020")
    assert cluster.srun().value("NCCL_IB_HCA")
    step = cluster.sbatch(f"""
        for i in $(seq 6); do
            srun --overlap sh -c '{DUMP}; touch up.$SLURM_STEP_ID
                until [ $(ls up.* | wc -l) = 6 ] || [ -e failed ]; do sleep .05; done' ||
                touch failed &
            until [ -e up.$((i - 1)) ] || [ -e failed ]; do sleep .05; done
        done
        wait""", DSCP26)
    assert (len(step.tasks), step.value("NCCL_IB_TC")) == (12, "104")


def test_components_that_name_different_profiles_are_told_which_holds(start):
    cluster = start(roce_nodes(2))

    def run(first, second):
        one = ["-N1", "--gres=gpu:8"]
        return cluster.run("srun", *one, first, DUMP, ":", *one, second, DUMP)

    step = run("--nccl-profile=tcp", DSCP26)
    assert '"tcp" among them' in step.finding("profiles-differ")
    assert (step.value("NCCL_IB_TC"), step.value("NCCL_IB_DISABLE")) == ("104", None)
    assert run(DSCP26, DSCP26).findings == []


def test_an_observer_logs_a_step_that_ends_before_its_agreement(start):
    cluster = start(roce_nodes(3, rails=2), plugstack="mode=observe")
    rewire(cluster, cluster.nodes[2], cluster.nodes[2].port("mlx5_1"), fabric=CUT)
    assert cluster.srun().output == ""
    cluster.set_plugstack(None, on=["n2"])
    assert cluster.srun().output == ""
    wait_for("both lines", lambda: len(cluster.records()) == 2)
    assert [record["findings"] for record in cluster.records()] == [
        ["rail-dropped"], ["node-silent"]]


def test_a_cancelled_launch_blames_no_agent(start):
    """n3 has no plugin, so the others wait for it. Its task keeps srun alive past the grace."""
    cluster = start(uneven_nodes())
    cluster.set_plugstack(None, on=["n3"])
    running = cluster.spawn_srun(command=[
        "sh", "-c", "trap '' TERM; touch up; until [ -e go ]; do sleep .05; done"])
    wait_connected(cluster, "n1", "n2")
    wait_for("n3's task", cluster.path("up").exists)
    cluster.sh("scancel --signal=TERM 1.0")
    wait_for("the agents to end", lambda: len(cluster.processes()) == 1)
    time.sleep(1.5)
    cluster.write("go", "")
    assert running.wait().findings == []
