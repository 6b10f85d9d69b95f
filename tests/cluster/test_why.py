# SPDX-License-Identifier: GPL-2.0-or-later
"""Ranks, the record and "snccl why". Whom to blame is in the unit tests of lib/watch/culprit.c."""

import json
import time

from rig import STATE, ib_nodes, wait_for
from training import MPIRUN, SIDE_BY_SIDE, Training

RECORD = ".local/state/snccl"


def assert_verdict(why, words):
    assert why.status == 1 and words in why.output.splitlines()[0], why.output


def test_a_killed_rank_is_named_and_not_those_that_its_launcher_ends(start):
    cluster = start(ib_nodes(2, rails=2))
    training = Training(cluster, "--launch=2 --timeout=3", per_node=2)
    training.signal(3, "KILL")
    step = training.wait()
    assert step.findings == ["rank-killed"] and "--exclude" not in step.output
    assert "n2: rank 3 was killed by signal 9" in step.output
    assert_verdict(cluster.run("snccl", "why"), "n2: rank 3 was killed")
    assert json.loads(training.why("--json").output)["causes"][0]["nodes"] == "n2"

    cluster.write("syslog", "\n".join(cluster.syslog.lines))
    assert_verdict(training.why("syslog"), "n2: rank 3 was killed")
    assert cluster.run("snccl", "fleet", "syslog").status == 0


def test_the_rank_that_mpirun_starts_itself_is_judged_with_the_others(start):
    cluster = start(ib_nodes(3, rails=2))
    training = Training(cluster, "--timeout=1", MPIRUN)
    training.order(0, "pause")
    wait_for("the others to give up", lambda: "orted" not in cluster.sh("squeue --steps"))
    time.sleep(2.5)
    assert_verdict(training.why(), "n1: rank 0 was still alive")
    assert "n1: rank 0 " in training.cancel().finding("rank-outlived")


def test_ranks_in_steps_side_by_side_are_seen_stopped_and_blocked_while_they_hang(start):
    training = Training(start(ib_nodes(3, rails=2)), script=SIDE_BY_SIDE)
    training.order(2, "block")
    assert_verdict(training.why(), "n3: rank 2 is waiting in the kernel")
    training.path("order.2").unlink()
    training.path("pipe").write_text("")
    training.signal(1, "STOP")
    wait_for("the stop", lambda: "n2: rank 1 is stopped" in training.why().output)
    training.signal(1, "CONT")
    step = training.finish()
    assert (step.status, step.output, training.why().status) == (0, "", 0)


def test_the_kernel_tells_of_an_oom_kill_and_of_a_lost_gpu(start):
    cluster = start(ib_nodes(2, rails=2))
    counters = f"mkdir -p {STATE}/n2/sys/fs/cgroup; cd {STATE}/n2/sys/fs/cgroup" """
        old=memory$(sed -n 's/.*:memory://p' /proc/self/cgroup)
        new=.$(sed -n 's/^0:://p' /proc/self/cgroup)
        mkdir -p $old $new; echo oom_kill {} | tee $old/memory.oom_control $new/memory.events"""
    cluster.sh(counters.format(4))
    training = Training(cluster, script='srun -K "$@"')
    cluster.sh(counters.format(5))
    training.signal(1, "KILL")
    assert "n2: rank 1 was killed by the OOM killer" in training.wait().finding("rank-oom")

    training = Training(cluster, script='srun -K "$@"')
    for vendor in cluster.path(f"{STATE}/n2/sys/bus/pci/devices").glob("*/vendor"):
        vendor.with_name("config").write_bytes(b"\xff" * 64)
    training.order(1, "1")
    assert "--exclude=n2 " in training.wait().finding("gpu-lost")
    cluster.write("syslog", "\n".join(cluster.syslog.lines))
    assert cluster.run("snccl", "fleet", "syslog").status == 1


def test_nccl_is_asked_only_on_request_and_only_if_that_is_safe(start):
    cluster = start(ib_nodes(2, rails=2))
    training = Training(cluster, "--launch=2 --ras=new", per_node=2)
    assert "does not hang" in training.why("--ras").output
    training.order(2, "pause")
    time.sleep(0.5)
    assert_verdict(training.why("--ras"), "n2: rank 2 has launched fewer")
    assert training.finish().output == ""

    training = Training(cluster, "--ras=old")
    assert not training.path("asked").exists()
    assert "2.29.2" in training.why("--ras").output
    assert "STATUS" not in training.path("asked").read_text()
    training.finish()


def test_jobs_are_found_as_slurm_writes_them(start):
    cluster = start(ib_nodes(2, rails=2))
    cluster.run("sbatch", "--wait", *cluster.whole(), "--array=4-5",
                "--wrap=srun sh -c 'exit $SLURM_ARRAY_TASK_ID'")
    assert "2 of 2 rails" in cluster.run("snccl", "why", "1_4").output
    assert "every rank exited with 5" in cluster.run("snccl", "why", "1_5").output
    assert "1_4.batch" in cluster.run("snccl", "why", "1_4.batch").output
    cluster.run("srun", "-N1", "--gres=gpu:1", "false", ":", "-N1", "--gres=gpu:1", "false")
    assert "every rank exited with 1" in cluster.run("snccl", "why", "3+1.0").output
    cluster.srun("-N1").ran()
    for unknown in ["1_6"], ["3.1"], ["5"], ["1_4", "--cluster=other"]:
        assert cluster.run("snccl", "why", *unknown).status == 2


def test_the_record_is_private_and_goes_where_the_policy_says(start):
    cluster = start(ib_nodes(2, rails=2), policy="[site]\nrecord = off")
    cluster.srun().ran()
    assert not cluster.path(RECORD).exists()

    cluster.sh(f"mkdir -m 1777 {STATE}/records; mkdir -m 777 {STATE}/trap;"
               f"ln -s {STATE}/trap {STATE}/records/user")
    cluster.set_policy(f"[partition main]\nrecord = {STATE}/records")
    assert cluster.srun().output == ""
    assert not list(cluster.path(f"{STATE}/trap").iterdir())

    cluster.sh(f"rm {STATE}/records/user")
    cluster.srun().ran()
    assert cluster.run("snccl", "why", "3").status == 0
    assert not cluster.sh(f"find {STATE}/records -mindepth 1 -perm /077")


def test_a_requeued_job_is_judged_by_its_last_run(start):
    cluster = start(ib_nodes(2, rails=2))
    cluster.write("job.sh", """#!/bin/sh
        [ "$SLURM_RESTART_COUNT" ] && exec srun sh -c 'exit 3'
        srun -K sh -c '[ $SLURM_PROCID = 0 ] && exec sleep 60; kill -SEGV $$'
        scontrol requeue 1; sleep 60""")
    cluster.run("sbatch", *cluster.whole(), "job.sh")
    wait_for("the requeue", lambda: "BeginTime" in cluster.sh("squeue --format=%r"))
    cluster.sh("sleep 1; scontrol update JobId=1 StartTime=now")  # see test_requeue.finish
    cluster.wait_job(1)
    why = cluster.run("snccl", "why", "1")
    assert why.status == 0 and "every rank exited with 3" in why.output
    assert "1 time, after this: n2: Slurm's rank 1 was killed by signal 11" in why.output
