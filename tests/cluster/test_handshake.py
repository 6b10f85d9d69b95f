# SPDX-License-Identifier: GPL-2.0-or-later
"""Ports that are active and pass nothing, which only the launch's own traffic shows."""

import errno

from rig import CUT, HANGS, ib_nodes, plain_nodes, roce_nodes
from rig.wire import rewire, take_connections, verbs_objects
from support import DSCP26, hcas


def rewire_all(cluster, nodes, **changes):
    for node in nodes:
        for port in node.ports:
            rewire(cluster, node, port, **changes)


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
    assert verbs_objects(cluster) == 0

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
        step = cluster.srun(DSCP26)
        assert step.value("NCCL_IB_HCA") == hcas(1)
        assert "--exclude=n2 " in step.finding("rail-dropped")
        assert verbs_objects(cluster) == 0
        rewire_all(cluster, [n2], connect_fault=0, largest_packet=4096)

    for fault in ({"create_fault": errno.ENOMEM}, {"create_fault": 0, "connect_fault": HANGS}):
        rewire_all(cluster, [n2], **fault)
        step = cluster.srun(DSCP26)
        assert (step.value("NCCL_IB_HCA"), step.findings) == (hcas(0, 1), [])

    take_connections(cluster)
    cluster.set_policy("[site]\nhandshake = off\n")
    assert cluster.srun(DSCP26).value("NCCL_IB_HCA") == hcas(0, 1)
    assert not take_connections(cluster)


def test_tcp_data_avoids_a_switch_that_drops_jumbo_frames(start):
    nodes = plain_nodes(2)
    for node in nodes:
        node.link("fast", "fast", f"10.9.0.{node.number}/24", speed=100000, mtu=9000)
    nodes[1].firewall("iifname fast meta length gt 1500")
    step = start(nodes).srun()
    assert step.value("NCCL_SOCKET_IFNAME") == "eth0"
    assert "10.9.0.0/24" in step.finding("mtu-mismatch")
