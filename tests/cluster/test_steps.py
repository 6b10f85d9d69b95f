# SPDX-License-Identifier: GPL-2.0-or-later
"""Every way to start a step."""

import pytest

from rig import DUMP, ib_nodes, plain_nodes, wait_for
from support import (BEFORE_DEADLINE, DSCP26, EIGHT, SEVEN, assert_agreed, assert_policy_only,
                     uneven_nodes)

NO_JOB_AGREEMENT = "[site]\njob-agreement = off\n"


@pytest.mark.parametrize("submit", ["sbatch", "salloc"])
def test_the_jobs_option_reaches_each_srun_unless_it_has_its_own(start, submit):
    step = getattr(start(uneven_nodes()), submit)(
        f"srun {DUMP} inherited; srun --nccl-profile=roce-dscp24 {DUMP} own", DSCP26)
    for label, traffic_class in ("inherited", "104"), ("own", "96"):
        assert_agreed(step.only(label))
        assert step.only(label).value("NCCL_IB_TC") == traffic_class
    assert step.findings.count("rail-dropped") == (1 if submit == "sbatch" else 2)


def test_export_none_changes_nothing(start):
    cluster = start(uneven_nodes())
    direct = cluster.srun("--export=NONE", DSCP26)
    batch = cluster.sbatch(f"{DUMP} script; /usr/bin/srun {DUMP} step", "--export=NONE", DSCP26)
    for step in direct, batch.only("step"):
        assert_agreed(step)
        assert step.value("NCCL_IB_TC") == "104"
    assert batch.only("script").value("NCCL_IB_TC") == "104"


def test_without_the_jobs_agreement_parts_of_something_larger_get_policy_values_only(start):
    step = start(uneven_nodes(), policy=NO_JOB_AGREEMENT).sbatch(f"""
        {DUMP} script
        srun -N1 -n1 -wn3 {DUMP} one
        srun -N2 -n2 -xn1 sh -c '{DUMP} rest' orted
        srun -N2 -n2 -wn1,n2 {DUMP} pair""", DSCP26)
    assert_policy_only(step.only("script"), "n1")
    assert_policy_only(step.only("one"), "n3")
    assert_policy_only(step.only("rest"), "n2 n3")
    assert step.only("pair").value("NCCL_IB_HCA") == EIGHT
    assert step.findings == ["agreement-missing"]


def test_partial_steps_inherit_the_agreement_of_snccl_env(start):
    step = start(uneven_nodes(), policy=NO_JOB_AGREEMENT).sbatch(f"""
        eval "$(snccl env)"
        {DUMP} script
        srun -N1 -n1 -wn1 {DUMP} each
        srun -N1 -n1 -wn2 {DUMP} each
        srun -N1 -n1 -wn3 {DUMP} each
        srun -N2 -n2 -xn1 sh -c '{DUMP} rest' orted
        srun -N2 -n2 -wn1,n2 {DUMP} afresh""", DSCP26)
    assert_agreed(step.only("each"))
    assert_agreed(step.only("rest"), "n2 n3")
    assert step.only("script").value("NCCL_SOCKET_IFNAME") == "eth0,ens5"
    assert step.only("afresh").value("NCCL_IB_HCA") == EIGHT
    assert step.value("NCCL_IB_TC") == "104"
    assert sorted(step.findings) == ["names-differ", "rail-dropped"]


@pytest.mark.parametrize("jobs", [[], ["--nccl-profile=tcp"]], ids=["default", "other"])
def test_the_profile_of_snccl_env_holds_for_later_steps(start, jobs):
    step = start(uneven_nodes()).sbatch(
        f'eval "$(snccl env --profile roce-dscp26)"; {DUMP}; srun -N2 -n2 -xn1 {DUMP}', *jobs)
    assert (step.nodes, step.value("NCCL_IB_HCA")) == (["n1", "n2", "n3"], SEVEN)
    assert (step.value("NCCL_IB_TC"), step.value("NCCL_NET")) == ("104", None)


def test_snccl_env_spans_the_job_whatever_its_script_says_of_tasks(start):
    step = start(uneven_nodes()).sbatch(f'export SLURM_NTASKS=1; eval "$(snccl env)"; {DUMP}')
    assert step.value("NCCL_IB_HCA") == SEVEN


def test_snccl_env_drops_all_that_the_policy_ignores(start):
    cluster = start(ib_nodes(2), policy="[site]\nignore-user = UCX_*, NCCL_P2P_*\n")
    step = cluster.sbatch(
        f'export UCX_TLS=tcp NCCL_P2P_DISABLE=1 MINE=1; eval "$(snccl env)"; {DUMP}')
    assert [step.value(name) for name in ("UCX_TLS", "NCCL_P2P_DISABLE", "MINE")] == [
        None, None, "1"]


def test_a_step_that_joins_a_job_by_its_id_is_a_part_of_it(start):
    cluster = start(uneven_nodes())
    cluster.run("salloc", "--no-shell", *cluster.whole())
    step = cluster.spawn("srun", "--jobid=1", "-N1", "-n1", "-wn2", "--gres=gpu:8", DSCP26,
                         DUMP).wait()
    cluster.sh("scancel 1")
    assert_policy_only(step, "n2")


def test_snccl_env_keeps_values_as_text_and_needs_a_job(start):
    value = "it's `id` $(id) %s\\n.log"
    cluster = start(ib_nodes(2), policy=f"[site]\nNCCL_DEBUG_FILE = {value}\n")
    step = cluster.sbatch(f'unset NCCL_DEBUG_FILE; eval "$(snccl env)"; {DUMP}')
    assert step.value("NCCL_DEBUG_FILE") == value
    outside = cluster.run("snccl", "env")
    assert outside.status == 2 and "job" in outside.output


def test_a_job_submitted_from_a_job_does_not_inherit_its_agreement(start):
    cluster = start(uneven_nodes(), policy=NO_JOB_AGREEMENT)
    cluster.sbatch(f"""eval "$(snccl env)"
        sbatch -N3 --gres=gpu:8 {DSCP26} --wrap 'sleep 0.5; srun -N1 -n1 -wn2 {DUMP}'""", DSCP26)
    assert_policy_only(cluster.wait_job(2), "n2")


def test_a_nested_step_does_not_take_the_outer_steps_values_for_the_users(start):
    step = start(uneven_nodes()).srun(command=["bash", "-ec", f"""
        [ $SLURM_PROCID = 0 ] || exit 0
        srun --overlap -N3 -n3 {DUMP} inner
        srun --overlap -N3 -n3 --gres=none {DUMP} alone
        NCCL_IB_HCA==mlx5_0 srun --overlap -N3 -n3 {DUMP} changed"""])
    assert_agreed(step.only("inner"))
    assert step.only("alone").exported == set()
    assert step.only("changed").value("NCCL_IB_HCA") == "=mlx5_0"
    assert step.only("changed").by_node("GLOO_SOCKET_IFNAME")["n2"] == "ens5"


def test_a_heterogeneous_step_agrees_as_one(start):
    cluster = start(uneven_nodes(4) + plain_nodes(1, first=5, gpus=0))
    pair = ["-N2", "--gres=gpu:8"]
    for first, second in ([DSCP26], []), ([], [DSCP26]):
        step = cluster.run("srun", *pair, *first, DUMP, ":", *pair, *second, DUMP)
        assert_agreed(step, "n1 n2 n3 n4")
        assert (step.value("NCCL_IB_TC"), step.findings) == ("104", ["rail-dropped"])
        assert step.seconds < BEFORE_DEADLINE

    mixed = cluster.run("srun", "-N1", "-wn5", DUMP, ":", *pair, "-wn3,n4", DUMP)
    assert mixed.by_node("NCCL_IB_HCA") == {"n3": SEVEN, "n4": SEVEN, "n5": None}
    assert mixed.value("GLOO_SOCKET_IFNAME") == "eth0"


def test_the_components_of_a_heterogeneous_job_agree_together_or_apart(start):
    cluster = start(uneven_nodes(4))
    step = cluster.sbatch(f"""
        srun --het-group=0,1 {DUMP} both
        srun --het-group=0 {DUMP} first
        srun --het-group=1 -N1 -n1 -wn3 {DUMP} part
        """, "-N2", "-wn1,n2", ":", "-N2", "--gres=gpu:8")
    assert_agreed(step.only("both"), "n1 n2 n3 n4")
    assert step.only("first").value("NCCL_IB_HCA") == EIGHT
    assert_agreed(step.only("part"), "n3")
    assert step.findings.count("rail-dropped") == 1


def test_steps_at_once_do_not_hear_each_other(start):
    step = start(uneven_nodes()).salloc(f"""
        for i in 1 2 3 4 5 6; do
            srun --overlap -N2 -n2 -wn1,n2 {DUMP} whole &
            srun --overlap -N2 -n2 -wn1,n3 {DUMP} short &
        done; wait""")
    assert len(step.tasks) == 24
    assert step.only("whole").value("NCCL_IB_HCA") == EIGHT
    assert step.only("short").value("NCCL_IB_HCA") == SEVEN
    assert step.findings.count("rail-dropped") == 6


def test_a_requeued_job_agrees_afresh(start):
    *_, n3 = nodes = uneven_nodes()
    cluster = start(nodes, slurm_conf="AuthInfo=socket=/run/rig/munge/socket,cred_expire=5")
    cluster.write("job.sh", f"""#!/bin/bash
        srun -N1 -n1 -wn2 {DUMP} run${{SLURM_RESTART_COUNT:-0}}
        [ -e ran ] || {{ touch ran; sleep 100; }}""")
    cluster.run("sbatch", *cluster.whole(), "--requeue", DSCP26, "job.sh")
    wait_for("the first run", cluster.path("ran").exists)
    cluster.set_port(n3, n3.port("mlx5_5"), "active")
    cluster.sh("scontrol requeue 1")

    step = cluster.wait_job(1)
    assert step.only("run0").value("NCCL_IB_HCA") == SEVEN
    assert step.only("run1").value("NCCL_IB_HCA") == EIGHT
    assert step.value("NCCL_IB_TC") == "104"


def test_a_step_on_a_terminal_agrees(start):
    cluster = start(uneven_nodes())
    step = cluster.run("script", "-qec", f"srun -N3 --gres=gpu:8 --pty {DUMP}", "/dev/null")
    assert_agreed(step)
    assert step.findings == ["rail-dropped"]


def test_sallocs_interactive_shell_gets_the_jobs_agreement_if_the_site_says_so(start):
    cluster = start(uneven_nodes(), policy="[site]\njob-agreement = always\n",
                    slurm_conf="PrologFlags=Alloc\n"
                    "LaunchParameters=use_interactive_step\n"
                    f'InteractiveStepOptions="--interactive --preserve-env {DUMP}"')
    step = cluster.run("script", "-qec", f"salloc -N3 --gres=gpu:8 {DSCP26}", "/dev/null",
                       PATH="/usr/bin:/bin")  # under --pyxis too, the shell is in no container
    assert (step.nodes, step.value("NCCL_IB_HCA")) == (["n1"], SEVEN)
    assert sorted(step.findings) == ["names-differ", "rail-dropped"]
