# SPDX-License-Identifier: GPL-2.0-or-later
"""snccl health against a real controller, run as slurmd runs it."""

import json
from pathlib import Path

import pytest

from rig import Node, ib_nodes, wait_for

EXAMPLE = Path(__file__).parents[2] / "conf/examples/slurm-health.sh"


def spawn(cluster, node, *options, **env):
    return cluster.spawn("snccl", "health", *options, on=node.name, uid=0,
                         SLURMD_NODENAME=node.name, **env)


def health(cluster, node, *options, **env):
    return spawn(cluster, node, *options, **env).wait()


def drained(cluster):
    rows = cluster.sh("sinfo --noheader --Node --states=drain,fail --format='%N %E'").splitlines()
    return dict(row.split(" ", 1) for row in rows)


def resume_all(cluster):
    for name in drained(cluster):
        cluster.sh(f"scontrol update NodeName={name} State=RESUME")


def test_a_node_is_drained_while_a_rail_is_sick_and_only_its_own_drain_is_lifted(start):
    node, = ib_nodes(1, rails=4)
    rail = node.port("mlx5_2")
    storage = node.ib("storage", 8, rate=100)
    node.ib("uncabled", 0, card=node.port("mlx5_0"), state="down")
    cluster = start([node])
    assert health(cluster, node, "--drain").status == 0
    cluster.set_port(node, storage, "down")
    assert health(cluster, node, "--drain", NCCL_IB_HCA="storage").status == 0

    cluster.set_port(node, rail, "down")
    assert health(cluster, node).status == 1 and not drained(cluster)
    assert cluster.spawn("snccl", "health", "--drain", on="n1").wait().status == 2
    assert health(cluster, node, "--drain").status == 1
    assert drained(cluster) == {"n1": "snccl health: mlx5_2:1: down [port-state]"}

    cluster.set_port(node, rail, "active")
    step = health(cluster, node, "--drain")
    assert step.status == 0 and "n1: stays drained: it has been well for 0 s of 600" in step.output
    assert "[settling]" in health(cluster, node, "--settle=600").output
    assert json.loads(health(cluster, node, "--drain", "--settle=0", "--json").output)[
        "action"] == "resumed"
    assert not drained(cluster)

    for state in "down", "active", "down", "active":
        cluster.set_port(node, rail, state)
    assert "mlx5_2:1: flapped; it lost its link 2 times" in health(cluster, node).output
    assert health(cluster, node).status == 0
    health(cluster, node, "--drain")
    ours = drained(cluster)["n1"]
    assert ours == "snccl health: mlx5_2:1: flapped [link-flapped]"

    for reason in f"{ours} ticket 7", "snccl upgrade":
        cluster.sh(f"scontrol update NodeName=n1 State=DRAIN Reason='{reason}'")
        for state in "down", "active":
            cluster.set_port(node, rail, state)
            health(cluster, node, "--drain", "--settle=0")
            assert drained(cluster) == {"n1": reason}
    resume_all(cluster)


def test_a_dead_switch_drains_one_node_of_six_though_all_check_at_once(start):
    nodes = ib_nodes(6, rails=2)
    cluster = start(nodes)
    for node in nodes:
        cluster.set_port(node, node.port("mlx5_1"), "down")
    steps = [running.wait() for running in [spawn(cluster, node, "--drain") for node in nodes]]
    assert [step.status for step in steps] == [1] * 6
    assert len(drained(cluster)) <= 1
    for node in nodes[:2]:
        health(cluster, node, "--drain")
    assert len(drained(cluster)) == 1 and any("such as a switch" in step.output for step in steps)
    resume_all(cluster)


def test_as_an_epilog_it_finds_the_partitions_policy_and_never_fails(start, prefix):
    node, cpu_node = ib_nodes(1, rails=2)[0], Node(2, gpus=0)
    cluster = start([node, cpu_node], slurm_conf="Epilog=/etc/slurm/health")
    cluster.write_etc("slurm/health", EXAMPLE.read_text().replace("PATH=", f"PATH={prefix}/bin:"))
    cluster.set_plugstack("config=/etc/site.conf default=none")
    cluster.write_etc("site.conf", "[partition main]\nmin-rails = many\n")
    assert health(cluster, node, "--drain").status == 2
    cluster.run("srun", "-N2", "true")
    cluster.wait_idle()

    cluster.write_etc("site.conf", "[partition main]\nmin-rails = 3\n")
    cluster.run("srun", "-N2", "true")
    wait_for("the Epilog", lambda: cluster.states() == ["fail", "idle"])
    health(cluster, node, "--drain")
    assert cluster.states() == ["drain", "idle"]
    assert drained(cluster) == {
        "n1": "snccl health: 2 rails work, and min-rails is 3 [too-few-rails]"}
    assert "pilog failed" not in cluster.log("n1")
    resume_all(cluster)


@pytest.mark.parametrize("fails", ["neither", "Epilog", "Prolog"])
def test_a_node_that_slurm_would_have_drained_too_is_not_resumed(start, fails):
    """Slurm changes nothing when either script fails on a node that is drained already."""
    node, = ib_nodes(1, rails=4)
    cluster = start([node], slurm_conf="\n".join(
        f"{script}=/bin/{str(script != fails).lower()}" for script in ("Prolog", "Epilog")))
    first = "" if fails == "Prolog" else "srun"
    waits = "sh -c 'touch up; until [ -e go ]; do sleep 0.05; done'"
    cluster.spawn("salloc", "sh", "-c", f"{first} {waits}; srun touch ran")
    wait_for("the job", cluster.path("up").exists)
    cluster.set_port(node, node.port("mlx5_2"), "down")
    health(cluster, node, "--drain")
    assert "mlx5_2" in drained(cluster)["n1"]
    cluster.write("go", "")
    # With or without snccl, Slurm 22.05's salloc at times never ends after a failed Prolog.
    wait_for("the job's end", lambda: not cluster.sh("squeue --noheader"))
    assert cluster.path("ran").exists() == (fails != "Prolog")

    cluster.set_port(node, node.port("mlx5_2"), "active")
    for _ in range(2):
        health(cluster, node, "--drain", "--settle=0")
    if fails == "neither":
        cluster.wait_idle()
    else:
        assert cluster.states() == ["drain"] and "resume by hand" in drained(cluster)["n1"]
    resume_all(cluster)


def test_a_full_counter_is_named_by_health_and_check_and_drains_nothing(start):
    nodes = ib_nodes(2, rails=2)
    cluster = start(nodes)
    cluster.sysfs[nodes[1]].count(nodes[1].port("mlx5_1"), symbol_error=65535,
                                  link_error_recovery=254)
    for step in health(cluster, nodes[1], "--drain"), cluster.run("snccl", "check", "-N2"):
        told, = [line for line in step.output.splitlines() if "[counter-full]" in line]
        assert "n2: mlx5_1:1: counters/symbol_error is full at 65535" in told
    assert not drained(cluster)


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_lifted_drain_leaves_no_reason_for_slurms_next_one(start, by_hand):
    """Slurm 23.11 to 25.05 keep it, unless they have accounting."""
    node, = ib_nodes(1, rails=4)
    cluster = start([node], slurm_conf="Epilog=/bin/false")
    cluster.set_port(node, node.port("mlx5_2"), "down")
    health(cluster, node, "--drain")
    cluster.set_port(node, node.port("mlx5_2"), "active")
    if by_hand:
        resume_all(cluster)
    health(cluster, node, "--drain", "--settle=0")
    cluster.run("srun", "true")
    wait_for("the Epilog", lambda: cluster.states() == ["drain"])
    health(cluster, node, "--drain", "--settle=0")
    assert cluster.states() == ["drain"]
    resume_all(cluster)
