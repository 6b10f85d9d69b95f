# SPDX-License-Identifier: GPL-2.0-or-later
"""The site's policy, as each node reads its own copy."""

from rig import DUMP, ib_nodes, roce_nodes, wait_for
from support import (BEFORE_DEADLINE, DSCP26, PROLOG, SEVEN, assert_policy_only, hcas, held,
                     uneven_nodes)

BROKEN = "[site]\nNCCL_DEBUG = WARN\ndscp = 104\n"


def test_every_source_of_values_reaches_the_task(start):
    """tests/unit/winner.c has the order among them."""
    cluster = start(roce_nodes(2), policy="""
        [site]
        NCCL_IB_TIMEOUT = 18
        ignore-user = NCCL_P2P_*
        [partition main]
        NCCL_DEBUG = WARN""")
    cluster.write_etc("slurm/snccl.conf.d/pins.conf", "[site]\npin NCCL_IB_TC = 106\n")
    cluster.write(".nccl.conf", "NCCL_IB_TIMEOUT=22\n")
    step = cluster.srun("--ntasks-per-node=2", NCCL_IB_TC="0", NCCL_P2P_DISABLE="1",
                        NCCL_SOCKET_IFNAME="rdma3")
    assert (step.value("NCCL_IB_TC"), step.value("NCCL_DEBUG")) == ("106", "WARN")
    assert "NCCL_IB_TC" in step.finding("value-pinned")
    assert step.value("NCCL_IB_TIMEOUT") in (None, "22")  # NCCL reads the file itself
    assert step.value("NCCL_P2P_DISABLE") is None
    assert step.value("NCCL_SOCKET_IFNAME") == step.value("GLOO_SOCKET_IFNAME") == "rdma3"
    none = cluster.srun("--nccl-profile=none", NCCL_IB_TC="0")
    assert (none.value("NCCL_IB_TC"), none.exported) == ("106", {"NCCL_IB_TC"})


def test_the_users_file_is_read_with_the_users_rights(start):
    cluster = start(roce_nodes(2, rails=1))
    secret = cluster.write("/run/rig/secret", "NCCL_IB_TC=123\nNCCL_SECRET=hunter2\n")
    cluster.path(secret).chmod(0o600)
    step = cluster.srun(DSCP26, "--nccl-explain", NCCL_CONF_FILE=secret)
    assert step.value("NCCL_IB_TC") == "104"
    assert "SECRET" not in step.output and "hunter2" not in step.output


def test_a_partition_has_its_own_default_and_menu(start):
    cluster = start(roce_nodes(2) + roce_nodes(2, first=3, partition="h100"), policy="""
        [partition h100]
        profile = lossless
        allow-profiles = lossless, debug

        [profile lossless]
        extends = roce
        dscp = 24""")
    assert cluster.srun("-N2").value("NCCL_IB_TC") is None
    step = cluster.srun("-N2", "-ph100", "--nccl-profile=debug")
    assert (step.value("NCCL_IB_TC"), step.value("NCCL_DEBUG")) == ("96", "INFO")
    refused = cluster.srun("-N2", "-ph100", "--nccl-profile=tcp")
    assert refused.status != 0 and not refused.tasks and "lossless" in refused.output

    assert cluster.srun("-N2", "-pmain,h100", "-wn[3-4]").value("NCCL_IB_TC") == "96"

    both = cluster.run("srun", "-N1", "--gres=gpu:8", DUMP, ":", "-N1", "--gres=gpu:8", "-ph100",
                       DUMP)
    assert both.by_node("NCCL_IB_TC") == {"n1": None, "n3": "96"}


def test_one_nodes_filter_and_one_nodes_stale_copy_reach_all(start):
    policy = "[site]\nNCCL_MIN_NCHANNELS = 4\n[nodes old]\nmatch = n2\nexclude-hcas = mlx5_[67]\n"
    cluster = start(ib_nodes(3), policy=policy)
    assert cluster.srun().value("NCCL_IB_HCA") == hcas(*range(6))
    cluster.set_policy(policy.replace("= 4", "= 8"), on=["n3"])
    assert cluster.srun().finding("value-mismatch").startswith("snccl: warning: n3:")


def test_facts_come_from_the_step_and_the_task(start):
    cluster = start(ib_nodes(2), policy="""
        [site]
        WHERE = ${job}.${step} ${node} ${node_rank}/${nodes} ${local_ranks}/${ranks} ${gpus}
        prepend LD_LIBRARY_PATH = /opt/hpcx/lib""")
    step = cluster.srun("--nccl-profile=torch", "-n5", "--gres=gpu:4", LD_LIBRARY_PATH="/mine")
    assert step.by_node("WHERE") == {node: f"1.0 {node} {rank}/2 {step.nodes.count(node)}/5 4"
                                     for rank, node in enumerate(["n1", "n2"])}
    assert step.value("LD_LIBRARY_PATH") == "/opt/hpcx/lib:/mine"
    for task in step.tasks:
        assert task.env["RANK"] == task.env["SLURM_PROCID"]
        assert task.env["LOCAL_RANK"] == task.env["SLURM_LOCALID"]
    assert (step.value("MASTER_ADDR"), step.value("WORLD_SIZE")) == ("10.0.0.1", "5")

    nested = cluster.sbatch(f"srun {DUMP}", LD_LIBRARY_PATH="/mine")
    assert nested.value("LD_LIBRARY_PATH") == "/opt/hpcx/lib:/mine"


def test_ranks_span_the_components_of_a_heterogeneous_step(start):
    part = ["-N1", "-n2", "--gres=gpu:8", "--nccl-profile=torch", DUMP]
    step = start(ib_nodes(2)).run("srun", *part, ":", *part)
    assert sorted(task.env["RANK"] for task in step.ran()) == ["0", "1", "2", "3"]
    assert step.value("WORLD_SIZE") == "4"


def test_the_master_port_is_free_and_outside_the_first_nodes_ephemeral_range(start):
    nodes = ib_nodes(2, rails=1)
    nodes[0].commands.append("echo 10000 59000 > /proc/sys/net/ipv4/ip_local_port_range")
    bind = 'import os, socket; socket.create_server(("", int(os.environ["MASTER_PORT"])))'
    step = start(nodes).srun("--nccl-profile=torch",
                             command=["sh", "-c", f"{DUMP}; python3 -c '{bind}'"])
    assert int(step.value("MASTER_PORT")) not in range(10000, 59001)


def test_a_broken_policy_is_named_to_the_user_and_the_admin_and_stops_no_job(start):
    cluster = start(roce_nodes(2))
    cluster.set_policy(BROKEN, on=["n2"])
    step = cluster.srun()
    assert step.nodes == ["n1", "n2"] and step.value("NCCL_IB_HCA") is None
    assert "snccl.conf:3" in step.finding("policy-broken")
    assert "snccl.conf:3" in cluster.log("n2") and "snccl.conf:3" not in cluster.log("n1")

    cluster.set_plugstack("strict")
    step = cluster.srun()
    assert step.status != 0 and not step.tasks and "snccl.conf:3" in step.output


def test_a_policy_that_is_broken_on_the_submit_host_too_stops_no_job(start):
    cluster = start(roce_nodes(2), policy=BROKEN)
    step = cluster.sbatch(f"srun {DUMP}", DSCP26)
    assert_policy_only(step, "n1 n2")
    assert "snccl.conf:3" in step.output


def test_each_step_leaves_one_line_in_syslog(start):
    cluster = start(uneven_nodes())
    cluster.srun(DSCP26, "--ntasks-per-node=2")
    cluster.srun(DSCP26, "-N1")
    cluster.check_clean()
    wait_for("two lines", lambda: cluster.records()[1:])
    degraded, alone = cluster.records()
    assert (str(degraded["job"]), degraded["nodes"]) == ("1", "n[1-3]")
    assert degraded["findings"] == ["rail-dropped"] and alone["findings"] == []
    assert degraded["choice"]["ports"] == SEVEN[1:].split(",") and degraded["ms"] >= 0


def test_observing_logs_what_would_happen_and_changes_nothing(start):
    policy = "[site]\nmin-rails = 8\npin NCCL_IB_TC = 104\n"
    cluster = start(uneven_nodes())
    for job, (plugstack, mode) in enumerate([("mode=observe", ""), ("", "mode = observe")], 1):
        cluster.set_plugstack(f"{plugstack} strict")
        cluster.set_policy(policy + mode)
        step = cluster.srun(command=["sh", "-c", f"{DUMP}; sleep 1"], NCCL_IB_TC="0")
        assert (step.exported, step.value("NCCL_IB_TC"), step.output) == ({"NCCL_IB_TC"}, "0", "")
        record, = wait_for("the line in syslog", lambda: cluster.records()[job - 1:], 10)
        assert "too-few-rails" in record["findings"]


def test_observing_delays_no_task(start):
    cluster = start(uneven_nodes(), plugstack="mode=observe", slurm_conf=PROLOG)
    with held(cluster, "n3"):
        running = cluster.spawn_srun(command=["echo", "started"])
        wait_for("two tasks", lambda: running.output.count("started") == 2, BEFORE_DEADLINE)
    assert running.wait().output == "started\n" * 3


def test_switched_off_it_only_accepts_the_options(start):
    cluster = start(uneven_nodes(), plugstack="mode=off", policy="[site]\npin NCCL_IB_TC = 104\n")
    step = cluster.srun("--nccl-profile=anything", "--nccl-explain")
    assert (step.exported, cluster.records()) == (set(), [])
    assert step.output == "snccl: plugstack.conf has snccl off, so snccl sets nothing\n"


def test_a_node_that_the_policy_switches_off_is_not_waited_for(start):
    cluster = start(uneven_nodes(), policy="[nodes old]\nmatch = n2\nmode = off\n")
    step = cluster.srun(DSCP26)
    assert step.by_node("NCCL_IB_TC") == {"n1": "104", "n2": None, "n3": "104"}
    assert step.value("NCCL_IB_HCA") is None
    assert "n2" in step.finding("node-off") and step.seconds < BEFORE_DEADLINE


def test_a_task_without_a_path_still_finds_its_programs_after_a_prepend(start):
    cluster = start(ib_nodes(2), policy="[site]\nprepend PATH = /opt/hpcx/bin\n")
    step = cluster.srun("--export=NONE", command=["/bin/bash", "-c", f"ls && {DUMP}"])
    assert step.value("PATH").startswith("/opt/hpcx/bin:")
