# SPDX-License-Identifier: GPL-2.0-or-later
"""srun on healthy clusters, and on ones that stop being so."""

import json
import subprocess
import sys
from pathlib import Path

from rig import ib_nodes, plain_nodes, roce_nodes, wait_for
from support import DSCP26, EIGHT, PROLOG, SEVEN, coordinator_port, hcas, held, uneven_nodes


def test_a_rail_is_dropped_everywhere_for_as_long_as_it_is_down_on_one_node(start):
    _, n2, _ = nodes = roce_nodes(3)
    cluster = start(nodes)

    healthy = cluster.srun(DSCP26)
    assert healthy.output == ""
    assert healthy.nodes == ["n1", "n2", "n3"]
    assert {name: healthy.value(name) for name in healthy.exported}.items() >= {
        "NCCL_IB_HCA": EIGHT, "NCCL_IB_TC": "104", "NCCL_SOCKET_IFNAME": "eth0",
        "NCCL_SOCKET_FAMILY": "AF_INET", "GLOO_SOCKET_IFNAME": "eth0"}.items()
    assert not healthy.exported & {"NCCL_IB_GID_INDEX", "NCCL_NET", "NCCL_COMM_ID"}

    cluster.set_port(n2, n2.port("mlx5_5"), "down")
    degraded = cluster.srun(DSCP26, "--ntasks-per-node=8")
    assert len(degraded.tasks) == 24
    assert degraded.value("NCCL_IB_HCA") == SEVEN
    assert degraded.output == (
        "snccl: warning: n2: mlx5_5 is down; using 7 of 8 rails on every node;"
        " --exclude=n2 avoids this [rail-dropped]\n")
    assert cluster.srun(DSCP26, "-N2", "--exclude=n2").value("NCCL_IB_HCA") == EIGHT

    cluster.set_port(n2, n2.port("mlx5_5"), "active")
    assert cluster.srun(DSCP26).value("NCCL_IB_HCA") == EIGHT


def test_tasks_inherit_no_token_descriptor_or_signal_state(start):
    cluster = start(ib_nodes(2))
    look = ["sh", "-c", "ls /proc/$$/fd; exec grep -E '^Sig(Blk|Ign)' /proc/$$/status"]
    step = cluster.srun()
    with_snccl = cluster.srun(command=look)
    cluster.set_plugstack(None)

    assert sorted(with_snccl.output.split()) == sorted(cluster.srun(command=look).output.split())
    added = set(step.tasks[0].env) - set(cluster.srun().tasks[0].env)
    assert "NCCL_IB_HCA" in added
    assert not [name for name in added if name.startswith("SLURM")]


def test_one_agent_a_node_runs_as_the_user_and_unless_they_watch_the_coordinator_ends_early(start):
    cluster = start(ib_nodes(2), policy="[site]\nwatch = off\n")
    cluster.write("wait", "#!/bin/sh\necho up; until [ -e go ]; do sleep 0.05; done")
    running = cluster.spawn_srun("--ntasks-per-node=4", command=["./wait"])
    wait_for("the tasks", lambda: running.output.count("up") == 8)
    wait_for("the coordinator to end", lambda: all(p.host != "head" for p in cluster.processes()))

    assert sorted((p.host, p.uid) for p in cluster.processes()) == [("n1", 1500), ("n2", 1500)]
    cluster.write("go", "")
    assert running.wait().status == 0


def test_the_coordinator_listens_where_firewalls_let_srun_listen(start):
    cluster = start(uneven_nodes(), slurm_conf=f"{PROLOG}\nSrunPortRange=62001-62020")
    with held(cluster, "n3"):
        running = cluster.spawn_srun()
        assert coordinator_port(cluster) in range(62001, 62021)
    assert running.wait().value("NCCL_IB_HCA") == SEVEN


def test_profiles_choose_the_fabric(start):
    cluster = start(roce_nodes(2), plugstack="default=roce-dscp26")
    assert cluster.srun().value("NCCL_IB_TC") == "104"
    assert cluster.srun("--nccl-profile=roce-dscp24").value("NCCL_IB_TC") == "96"

    tcp = cluster.srun("--nccl-profile=tcp")
    assert (tcp.value("NCCL_IB_DISABLE"), tcp.value("NCCL_NET")) == ("1", "Socket")
    assert not tcp.exported & {"NCCL_IB_HCA", "NCCL_IB_TC"}

    none = cluster.srun("--nccl-profile=none")
    assert (none.exported, none.output) == (set(), "")

    wrong = cluster.srun("--nccl-profile=ib")
    assert wrong.status != 0 and not wrong.tasks
    assert "n[1-2]" in wrong.finding("fabric-missing")


def test_an_unknown_profile_is_refused_with_the_valid_names(start):
    cluster = start(roce_nodes(2))
    for step in (cluster.srun("--nccl-profile=roce-dscp62"),
                 cluster.salloc("echo started", "--nccl-profile=roce-dscp62"),
                 cluster.sbatch("echo started", "--nccl-profile=roce-dscp62")):
        assert step.status != 0 and not step.tasks and "started" not in step.output
        assert "roce-dscp62" in step.output and "roce-dscp26" in step.output
    assert "JobId=" not in cluster.sh("scontrol show job")


def test_the_nodes_refuse_a_profile_that_the_submit_host_let_pass(start):
    cluster = start(roce_nodes(2))
    cluster.set_policy("[profile mine]\nextends = roce\n", on=["head"])
    step = cluster.srun("--nccl-profile=mine")
    assert step.status != 0 and not step.tasks
    assert "mine" in step.finding("profile-refused")


def test_a_step_without_gpus_is_left_alone_unless_asked_for(start):
    cluster = start(ib_nodes(2))
    alone = cluster.srun("--gres=none")
    assert (alone.exported, alone.output) == (set(), "")
    assert cluster.srun("--gres=none", "--nccl-profile=auto").value("GLOO_SOCKET_IFNAME") == "eth0"
    cluster.set_plugstack("steps=all")
    assert cluster.srun("--gres=none").value("GLOO_SOCKET_IFNAME") == "eth0"


def test_a_one_node_job_decides_alone_and_needs_no_fabric(start):
    cluster = start(roce_nodes(1) + plain_nodes(1, first=2), plugstack="default=roce-dscp26")
    assert cluster.srun("-N1", "-wn1").value("NCCL_IB_HCA") == EIGHT
    assert cluster.srun("-N1", "-wn2").value("NCCL_IB_HCA") is None


def test_explain_gives_each_value_once_with_its_source(start):
    cluster = start(roce_nodes(2), policy="[site]\n\nNCCL_DEBUG = WARN\n")
    lines = cluster.srun(DSCP26, "--nccl-explain", "--ntasks-per-node=4").output.splitlines()
    for words in (["NCCL_IB_TC", "104", "roce-dscp26"], ["NCCL_IB_HCA", EIGHT],
                  ["NCCL_DEBUG", "WARN", "snccl.conf:3"]):
        assert sum(all(word in line for word in words) for line in lines) == 1, words


def test_saved_inventories_replay_the_live_decision(start):
    nodes = roce_nodes(2)
    nodes[1].port("mlx5_5").set_state("down")
    cluster = start(nodes)
    live = cluster.srun(DSCP26, command=["sh", "-c", "snccl show --json > $SLURMD_NODENAME.json"])
    assert json.loads(cluster.path("n2.json").read_text())["node"] == "n2"

    replay = cluster.run("snccl", "plan", "--profile", "roce-dscp26", "n1.json", "n2.json")
    assert live.finding("rail-dropped") in replay.output
    assert SEVEN in replay.output


def test_many_nodes_agree_and_are_named_in_one_line(start):
    nodes = roce_nodes(32, rails=2)
    for node in nodes[6:9] + nodes[30:31]:
        node.port("mlx5_1").set_state("down")
    step = start(nodes).srun(DSCP26)
    assert len(step.tasks) == 32
    assert step.value("NCCL_IB_HCA") == hcas(0)
    assert step.findings == ["rail-dropped"] and "n[7-9,31]" in step.output


def test_the_demo_shows_each_fault_and_ends_with_the_fleets_summary(prefix):
    text = subprocess.check_output([sys.executable, Path(__file__).with_name("demo.py"), prefix],
                                   text=True)
    assert (text.count(EIGHT), text.count(SEVEN), text.count("[rail-dropped]")) == (3, 3, 2)
    assert "passes no RDMA traffic" in text
    assert text.index("[link-") < text.index("snccl fleet")
