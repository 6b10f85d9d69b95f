# SPDX-License-Identifier: GPL-2.0-or-later
"""Scripts that start their ranks some other way than one srun, with no snccl line in them."""

from rig import DUMP, ib_nodes, plain_nodes, roce_nodes, wait_for
from support import (BEFORE_DEADLINE, DSCP26, EIGHT, MPIRUN, SEVEN, assert_policy_only, hcas,
                     helper_on, uneven_nodes)

LIKE_MPIRUN = f"{MPIRUN}mpirun {DUMP}"
ALWAYS = "[site]\njob-agreement = always\n"
WAIT = "touch started; until [ -e go ]; do sleep 0.05; done"


def submit(cluster, script, *options):
    """Without the rig's --gres, which some options forbid, and without waiting."""
    cluster.wait_idle()
    cluster.write("job.sh", f"#!/bin/bash\n{script}\n")
    return int(cluster.run("sbatch", "--parsable", *options, "job.sh").output)


def one_rail_down(count=3):
    nodes = roce_nodes(count)
    nodes[-1].port("mlx5_5").set_state("down")
    return nodes


def test_the_script_and_its_steps_agree_and_are_told_once(start):
    cluster = start(one_rail_down())
    step = cluster.sbatch(f"""{LIKE_MPIRUN}
        for node in n1 n2 n3; do srun -N1 -n1 -w $node {DUMP}; done
        export NCCL_IB_TIMEOUT=40
        srun {DUMP}; srun {DUMP} last""", NCCL_NET_GDR_LEVEL="NVL")
    assert (len(step.tasks), step.value("NCCL_IB_HCA")) == (12, SEVEN)
    assert sorted(step.findings) == ["rail-dropped", "value-harmful", "value-harmful"]
    assert step.only("last").value("SLURM_STEP_ID") == "6"

    plain = cluster.sbatch(f"srun {DUMP}; srun true", NCCL_NET_GDR_LEVEL="NVL")
    assert plain.value("SLURM_STEP_ID") == "0"
    assert sorted(plain.findings) == ["rail-dropped", "value-harmful"]

    split = cluster.sbatch(f"unset NCCL_IB_HCA; {LIKE_MPIRUN}")
    assert "n3" in split.finding("ports-split")

    cluster.set_plugstack("mode=observe")
    observed = cluster.sbatch(f"srun -N1 -n1 {DUMP}")
    assert (observed.value("SLURM_STEP_ID"), observed.output) == ("0", "")


def test_the_script_keeps_its_status_stdin_descriptors_and_signals(start):
    cluster = start(ib_nodes(2), policy=ALWAYS)
    cluster.write("input", "one\ntwo\n")
    script = "cat; ls /proc/$$/fd; grep -E '^S(ig|hd)(Pnd|Blk|Ign)' /proc/self/status; exit 3"
    with_snccl = cluster.sbatch(script, "--input=input")
    cluster.set_plugstack(None)
    without = cluster.sbatch(script, "--input=input")
    assert (with_snccl.status, with_snccl.output) == (3, without.output)
    assert without.output.startswith("one\ntwo\n")


def test_it_works_however_the_job_was_submitted(start):
    cluster = start(one_rail_down(2), plugstack="default=roce-dscp26")
    for node in cluster.nodes:
        cluster.sh("mount -o remount,bind,ro /tmp", on=node.name)
    for shape in ("--gres=gpu:8 --export=NONE", "--gpus=16 --ntasks-per-node=16", "--exclusive",
                  "--gpus-per-task=1 --ntasks-per-node=8 --cpus-per-task=2",
                  "--gres=gpu:8 --array=4 --output=slurm-%A.out"):
        one_gpu = "-G1" if "--gpus=" in shape else ""
        script = f"{DUMP}; /usr/bin/srun -N1 -n1 -wn2 {one_gpu} {DUMP}"
        step = cluster.wait_job(submit(cluster, script, "-N2", *shape.split()))
        assert (step.nodes, step.findings) == (["n1", "n2"], ["rail-dropped"]), shape
        assert (step.value("NCCL_IB_HCA"), step.value("NCCL_IB_TC")) == (SEVEN, "104"), shape


def test_whole_nodes_count_as_gpu_jobs_unless_they_have_none(start):
    cluster = start(one_rail_down(2) + plain_nodes(2, first=3, gpus=0),
                    plugstack="default=roce-dscp26")
    whole = ["-N2", "-wn1,n2", "--exclusive"]
    direct = cluster.run("srun", *whole, DUMP)
    inner = cluster.run("salloc", "-Q", *whole, "sh", "-c",
                        f"srun {DUMP} step; srun --gres=none {DUMP} none")
    for step in direct, inner.only("step"):
        assert (step.value("NCCL_IB_HCA"), step.value("NCCL_IB_TC")) == (SEVEN, "104")
    assert not inner.only("none").exported
    assert not cluster.run("srun", "-N2", "-wn3,n4", "--exclusive", DUMP).exported
    assert cluster.run("srun", "-N2", "-wn2,n3", "--exclusive", DUMP).seconds < BEFORE_DEADLINE


def test_a_refusal_stops_the_partial_steps_but_not_the_script(start):
    step = start(ib_nodes(3)).sbatch(f"""{MPIRUN}{DUMP} script
        srun -N2 -n2 -xn1 sh -c '{DUMP} refused' orted ||
            srun -N1 -n1 -wn2 {DUMP} refused || echo both refused
        srun -N1 -n1 -wn2 --nccl-profile=ib {DUMP} part
        srun --nccl-profile=ib {DUMP} own""", DSCP26)
    assert_policy_only(step.only("script"), "n1")
    assert "both refused" in step.output and not step.only("refused").tasks
    assert step.findings == ["fabric-missing"] + ["job-refused"] * 4
    assert step.output.count("this step's profile has none") == 1
    assert (step.only("part").nodes, step.only("own").value("NCCL_IB_HCA")) == (["n2"], EIGHT)


def test_if_the_agreement_fails_or_is_cancelled(start):
    cluster = start(uneven_nodes(), policy=ALWAYS)
    cluster.set_plugstack(None, on=["n2"])

    job = submit(cluster, DUMP, *cluster.whole(), DSCP26)
    helper_on(cluster, "n3")
    cluster.sh(f"scancel {job}.0")
    step = cluster.wait_job(job)
    assert_policy_only(step, "n1")
    assert "job-agreement-failed" in step.findings

    job = submit(cluster, DUMP, *cluster.whole())
    helper_on(cluster, "n3")
    cluster.sh(f"scancel {job}")
    assert not cluster.wait_job(job).tasks

    cluster.set_plugstack("timeout=1", on=["n1", "n3"])
    script = f"trap 'echo trapped' USR1; sleep 1.5 & wait; {DUMP}"
    job = submit(cluster, script, *cluster.whole(), DSCP26)
    helper_on(cluster, "n3")
    cluster.sh(f"scancel --batch --signal=USR1 {job}")
    step = cluster.wait_job(job)
    assert "trapped" in step.output
    assert_policy_only(step, "n1")
    assert "n2" in step.finding("node-silent")


def test_daemons_keep_the_agreement_and_the_policy_that_the_script_started_with(start):
    *_, n3 = nodes = ib_nodes(3)
    cluster = start(nodes, policy="[site]\nwatch = off\nNCCL_PROTO = Simple\n")
    changes = [lambda: cluster.set_policy("[site]\nmode = off\n"),
               lambda: cluster.set_plugstack("mode=observe"),
               lambda: cluster.set_plugstack("default=tcp"),
               lambda: cluster.set_port(n3, n3.port("mlx5_5"), "down")]
    script = "".join(f"\ntouch {i}; until [ -e go{i} ]; do sleep .05; done; mpirun {DUMP}"
                     for i in range(len(changes)))
    job = submit(cluster, MPIRUN + script, *cluster.whole())
    for i, change in enumerate(changes):
        wait_for("the script", cluster.path(str(i)).exists)
        change()
        cluster.write(f"go{i}", "")

    step = cluster.wait_job(job)
    assert (len(step.tasks), step.value("NCCL_IB_HCA")) == (12, EIGHT)
    assert step.value("NCCL_PROTO") == "Simple"
    assert step.findings == ["agreed-port-down"]


def test_a_launcher_that_the_script_does_not_show_is_left_alike_and_told(start):
    nodes = ib_nodes(3)
    nodes[0].port("mlx5_1").set_state("down")
    nodes[2].port("mlx5_5").set_state("down")
    cluster = start(nodes)
    cluster.write("train.sh", f"{MPIRUN}mpirun sh -c '{DUMP}; sleep .5'")
    step = cluster.sbatch("bash train.sh")
    assert (len(step.tasks), step.exported) == (3, set())
    assert step.findings == ["agreement-missing"] * 2
    assert "n1: mlx5_1 is down" in step.output and "n3: mlx5_5 is down" in step.output


def test_steps_side_by_side_are_told_if_they_differ(start):
    step = start(one_rail_down()).sbatch(f"""
        srun -N2 -n2 -wn1,n2 sh -c '{WAIT}' &
        until [ -e started ]; do sleep .05; done
        srun -N1 -n1 -wn3 true; touch go; wait""")
    assert "on n[1-2] has 8" in step.finding("steps-differ")


def test_a_script_that_unsets_the_ports_is_told_if_its_own_rank_then_differs(start):
    cluster = start(one_rail_down())
    for line, codes in ("", []), ("unset NCCL_IB_HCA", ["steps-differ"]):
        step = cluster.sbatch(f"""{line}
            torchrun() {{ sleep 4 </dev/nvidia0; }}
            srun -N2 -n2 -xn1 sleep 4 & torchrun; wait""")
        assert [code for code in step.findings if code != "rail-dropped"] == codes


def test_a_job_that_names_torch_is_told_once_that_snccl_is_off(start):
    cluster = start(ib_nodes(2))
    for policy, plugstack in ("mode = observe", ""), ("mode = off", ""), ("", "mode=off"):
        cluster.set_policy(f"[site]\n{policy}\n")
        cluster.set_plugstack(plugstack)
        step = cluster.sbatch("srun true; srun true", "--nccl-profile=torch")
        assert step.findings == ["profile-unused"] and "MASTER_ADDR" in step.output


def test_the_script_and_its_partial_steps_have_as_many_ports(start):
    nodes = ib_nodes(3)
    for node in nodes:
        node.ib("mlx5_8", 9, rate=200)
    cluster = start(nodes, policy="[site]\nignore-user = NCCL_IB_DISABLE\n")
    step = cluster.sbatch(f"""{MPIRUN}
        like_mpirun() {{ mpirun {DUMP} $1; }}
        NCCL_IB_HCA==mlx5_1 SLURM_EXPORT_ENV=NONE like_mpirun exported
        NCCL_IB_DISABLE=1 like_mpirun ignored
        unset NCCL_IB_HCA; like_mpirun unset""")
    assert len(step.tasks) == 9
    assert step.only("exported").value("NCCL_IB_HCA") == "=mlx5_1"
    assert step.only("ignored").value("NCCL_IB_DISABLE") == "1"
    assert step.only("unset").value("NCCL_IB_HCA") is None
    assert set(step.findings) == {"script-ports-kept"}

    for agreement in "on", "off":
        cluster.set_policy(f"[site]\njob-agreement = {agreement}\npin NCCL_IB_HCA = {hcas(0, 1)}\n")
        step = cluster.sbatch(f"export NCCL_IB_HCA==mlx5_1; {LIKE_MPIRUN}")
        assert (step.value("NCCL_IB_HCA"), step.findings) == ("=mlx5_1", ["script-ports-kept"])


def test_where_nodes_have_other_names_for_their_ports(start):
    nodes = plain_nodes(3)
    for node in nodes:
        for rail in range(2):
            node.ib(f"ibp{rail}s0" if node.name == "n2" else f"mlx5_{rail}", rail)
    step = start(nodes).sbatch(f"{DUMP} given; export NCCL_IB_HCA==mlx5_1; {LIKE_MPIRUN}")
    assert step.only("given").value("NCCL_IB_HCA") == "=mlx5_0:1,mlx5_1:1,ibp0s0:1,ibp1s0:1"
    assert step.only("").value("NCCL_IB_HCA") == "=mlx5_1"
    assert "n2" in step.finding("ports-split")


def test_where_no_list_fits_all_nodes_a_step_on_one_node_keeps_its_own(start):
    nodes = plain_nodes(3)
    for node in nodes:
        rail, storage = ("mlx5_1", "mlx5_0") if node.name == "n2" else ("mlx5_0", "mlx5_1")
        node.ib(rail, 0)
        node.ib(storage, 9, rate=100)
    step = start(nodes).sbatch(f"{DUMP} script; srun -N1 -n1 -wn2 {DUMP} step")
    assert "names-differ" in step.findings
    assert step.only("script").value("NCCL_IB_HCA") is None
    assert step.only("step").value("NCCL_IB_HCA") == "=mlx5_1:1"


def test_snccl_env_spans_the_job_from_anywhere_and_waits_for_no_step(start):
    cluster = start(one_rail_down())
    agree = f"""bash -ec 'eval "$(snccl env)"; {DUMP}'"""
    for shape in "--gpus=24", "--gres=gpu:8":
        job = int(cluster.run("sbatch", "--parsable", "-N3", "-c16", shape, "--wrap",
                              "srun sh -c 'touch started; exec sleep 100' & wait").output)
        wait_for("the step", cluster.path("started").exists)
        later = cluster.spawn("sh", "-c", f"srun --jobid={job} --overlap --gres=none -N1 -n1 -wn2"
                              f" {agree}").wait(BEFORE_DEADLINE)
        outside = cluster.spawn("snccl", "env", f"--jobid={job}").wait(BEFORE_DEADLINE)
        cluster.sh(f"scancel {job}")
        cluster.wait_idle()
        cluster.path("started").unlink()
        assert later.value("NCCL_IB_HCA") == SEVEN, shape
        assert f"export NCCL_IB_HCA={SEVEN}" in outside.output.replace("'", ""), shape


def test_explain_says_why_a_step_gets_nothing(start):
    cluster = start(ib_nodes(2), policy="[site]\njob-agreement = off\n")
    explain = "--nccl-explain"
    assert cluster.sbatch("srun -N1 -n1 true", explain).output.count("job-agreement = off") == 2
    assert "snccl env" in cluster.salloc("srun -N1 -n1 true", explain).output
    assert "no GPUs" in cluster.srun(explain, "--gres=none").output
    assert 'profile is "none"' in cluster.srun(explain, "--nccl-profile=none").output
    for mode in "observe", "off":
        cluster.set_policy(f"[site]\nmode = {mode}\n")
        assert cluster.srun(explain).output.count(f"mode = {mode}") == 1
    for mode in "observe", "off":
        cluster.set_plugstack(f"mode={mode}")
        assert cluster.srun(explain).output.count("plugstack.conf") == 1


def test_torch_is_right_for_every_layout(start):
    cluster = start(ib_nodes(3))
    torch = ["srun", "--nccl-profile=torch"]
    step = cluster.run(*torch, "--gres=gpu:1", "-n3", "-m", "arbitrary", "-w", "n3,n1,n2", DUMP)
    assert step.by_node("RANK")["n3"] == step.by_node("PET_NODE_RANK")["n3"] == "0"
    assert sorted(step.by_node("PET_NODE_RANK").values()) == ["0", "1", "2"]
    assert step.value("MASTER_ADDR") == step.by_node("PET_LOCAL_ADDR")["n3"] == "10.0.0.3"
    assert step.by_node("PET_RDZV_CONF") == {"n1": None, "n2": None, "n3": "is_host=1"}

    pieces = cluster.run(*torch, "--gres=gpu:1", "-wn2", DUMP, ":", "--gres=gpu:1", "-wn1", DUMP)
    assert (pieces.by_node("RANK")["n2"], pieces.value("MASTER_ADDR")) == ("0", "10.0.0.2")

    parts = cluster.sbatch(f"""srun --nccl-profile=torch -O -N1 -n4 -wn2 {DUMP} one
        srun --nccl-profile=torch -N2 -n2 -xn1 {DUMP} two""")
    assert parts.only("one").value("MASTER_ADDR") == "10.0.0.2"
    assert parts.only("two").value("MASTER_ADDR") == "10.0.0.2"

    for gpus, local_ranks in (("--gpus-per-task=1", "0000"), ("--gpus-per-task=2", "0011"),
                              ("--gres=gpu:4", "0123"), ("--gres=gpu:2", "0011")):
        step = cluster.run(*torch, "-N2", "--ntasks-per-node=4", gpus, DUMP)
        assert sorted(task.env["LOCAL_RANK"] for task in step.ran()) == sorted(2 * local_ranks)
