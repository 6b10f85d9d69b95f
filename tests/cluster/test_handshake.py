# SPDX-License-Identifier: GPL-2.0-or-later
"""Ports that are active and pass nothing, which only the launch's own traffic shows."""

import errno

from rig import CUT, DUMP, HANGS, ib_nodes, plain_nodes, roce_nodes, wait_for
from rig.wire import rewire, take_connections, verbs_objects
from support import DSCP26, hcas


def rewire_all(cluster, nodes, **changes):
    for node in nodes:
        for port in node.ports:
            rewire(cluster, node, port, **changes)


def srun_until_all_is_freed(cluster, *options):
    """The agents free their verbs objects while the tasks start."""
    script = f"touch up; until [ -e freed ]; do sleep 0.05; done; {DUMP}"
    running = cluster.spawn_srun(*options, command=("sh", "-c", script))
    wait_for("all to be freed", lambda: cluster.path("up").exists() and not verbs_objects(cluster))
    cluster.write("freed", "")
    step = running.wait()
    cluster.path("up").unlink()
    cluster.path("freed").unlink()
    return step


def values(connections, field):
    return {connection[field] for connection in connections}


def test_infiniband_is_proven_in_the_jobs_partition_and_each_cabling_is_told_apart(start):
    _, n2, n3, n4 = nodes = ib_nodes(4, rails=3)
    for node in nodes:
        for port in node.ports:
            port.pkeys = (0x7FFF, 0, 0x8012) if node is n2 else (0x7FFF, 0x8012)
    cluster = start(nodes, policy="[site]\npkey = 0x8012\n")

    step = cluster.srun(NCCL_IB_SL="3")
    connections = take_connections(cluster)
    assert (step.status, step.output) == (0, "")
    assert [values(connections, field) for field in ("partition", "level", "global")] == [
        {0x12}, {3}, {1}]

    rewire(cluster, n3, n3.port("mlx5_1"), fabric=CUT)
    step = cluster.srun()
    assert step.by_node("NCCL_IB_HCA")["n3"] == hcas(0, 2)
    assert "mlx5_1" in step.finding("rail-dropped") and "--exclude=n3 " in step.output

    for node in nodes:
        for port in node.ports:
            rewire(cluster, node, port, fabric=port.device)
    step = cluster.srun()
    assert (step.output, step.value("NCCL_CROSS_NIC")) == ("", "0")

    rewire_all(cluster, nodes, fabric="here")
    rewire_all(cluster, [n2, n4], fabric="there")
    step = cluster.srun()
    assert step.value("NCCL_NET") == "Socket" and "n[2,4]" in step.finding("tcp-fallback")

    rewire_all(cluster, nodes, fabric=CUT)
    step = cluster.srun()
    assert step.value("NCCL_IB_HCA") == hcas(0, 1, 2)
    assert len(step.findings) == 1 and "snccl check" in step.output


def test_roce_is_proven_with_the_jobs_class_and_a_faulty_driver_blames_no_port(start):
    _, n2, _ = nodes = roce_nodes(3, rails=2)
    cluster = start(nodes)

    assert cluster.srun(DSCP26).output == ""
    connections = take_connections(cluster)
    assert (values(connections, "class"), values(connections, "gid")) == ({104}, {3})

    for fault in ({"connect_fault": errno.ETIMEDOUT}, {"largest_packet": 1024}):
        rewire(cluster, n2, n2.port("mlx5_0"), **fault)
        step = srun_until_all_is_freed(cluster, DSCP26)
        assert step.value("NCCL_IB_HCA") == hcas(1)
        assert "--exclude=n2 " in step.finding("rail-dropped")
        rewire_all(cluster, [n2], connect_fault=0, largest_packet=4096)

    for fault in ({"create_fault": errno.ENOMEM}, {"create_fault": 0, "connect_fault": HANGS}):
        rewire_all(cluster, [n2], **fault)
        step = cluster.srun(DSCP26)
        assert (step.value("NCCL_IB_HCA"), step.findings) == (hcas(0, 1), [])

    take_connections(cluster)
    cluster.set_policy("[site]\nhandshake = off\n")
    assert cluster.srun(DSCP26).value("NCCL_IB_HCA") == hcas(0, 1)
    assert not take_connections(cluster)


def test_a_node_that_is_silent_through_the_first_retest_keeps_its_rails(start):
    _, n2 = nodes = roce_nodes(2, rails=2)
    cluster = start(nodes)
    cabled = [port.fabric for port in n2.ports]
    rewire_all(cluster, [n2], fabric=CUT)
    running = cluster.spawn_srun(DSCP26)
    made = []

    def retested():
        made.extend(take_connections(cluster))
        return len(made) > 4  # those of the first pass

    wait_for("the first retest", retested)
    for port, fabric in zip(n2.ports, cabled):
        rewire(cluster, n2, port, fabric=fabric)
    step = running.wait()
    assert (step.value("NCCL_IB_HCA"), step.output) == (hcas(0, 1), "")


def test_a_short_timeout_shortens_the_waits_and_keeps_the_agreement(start):
    _, n2, _ = nodes = ib_nodes(3, rails=2)
    n2.port("mlx5_1").fabric = CUT
    cluster = start(nodes, plugstack="timeout=3")
    assert cluster.srun().value("NCCL_IB_HCA") == hcas(0)

    rewire_all(cluster, [n2], hung=True)
    step = cluster.srun("--nccl-profile=ib")
    assert not step.exported & {"NCCL_IB_HCA", "NCCL_NET"}
    assert step.value("GLOO_SOCKET_IFNAME") == "eth0" and "n2" in step.finding("cards-silent")


def test_tcp_data_avoids_a_switch_that_drops_jumbo_frames(start):
    nodes = plain_nodes(2)
    for node in nodes:
        node.link("fast", "fast", f"10.9.0.{node.number}/24", speed=100000, mtu=9000)
    nodes[1].firewall("iifname fast meta length gt 1500")
    step = start(nodes).srun()
    assert step.value("NCCL_SOCKET_IFNAME") == "eth0"
    assert "10.9.0.0/24" in step.finding("mtu-mismatch")
