# SPDX-License-Identifier: GPL-2.0-or-later
"""Machines whose rails only a full description of the node tells apart."""

import json

from rig import Place, plain_nodes
from support import hcas


def saved(cluster, uid):
    """The ports of n1 by device, as "snccl show --json" gives them to that user."""
    output = cluster.spawn("snccl", "show", "--json", on="n1", uid=uid).wait().output
    return {port["device"]: port for port in json.loads(output)["ports"]}


def own_domain(domain):
    """On Grace, each device has a host bridge of its own. Sixteen domains belong to a socket."""
    return Place(f"{domain:04x}:00:00.0/{domain:04x}:01:00.0", numa=domain // 16)


def test_on_grace_a_gpu_keeps_the_rails_of_its_socket(start):
    nodes = plain_nodes(2, gpus=2, gpu_places=[own_domain(25), own_domain(9)])
    for node in nodes:
        for number, domain in enumerate((0, 2, 16, 18)):
            node.ib(f"mlx5_{number}", own_domain(domain))
        bond = node.bond("bond0", "front", f"10.5.0.{node.number}/24", speed=100000)
        node.ib("mlx5_bond_0", own_domain(6), rate=100, link=bond.lower[0])
    for device in "mlx5_0", "mlx5_1":
        nodes[1].port(device).set_state("down")
    cluster = start(nodes)

    ports = saved(cluster, 1500)
    assert [ports[f"mlx5_{number}"]["numa"] for number in range(4)] == [0, 0, 1, 1]
    assert ports["mlx5_2"]["host_bridge"] == "pci0010:00"
    assert ports["mlx5_bond_0"]["interface"] == "bond0"
    assert ports["mlx5_bond_0"]["members"] == ["bond0m0", "bond0m1"]
    assert ports["mlx5_2"]["distances"] == ["beyond", "numa"]
    assert ports["mlx5_2"]["role"] == "compute" != ports["mlx5_bond_0"]["role"]
    shown = [line.split() for line in cluster.run("snccl", "show", on="n1").output.splitlines()]
    assert ["PORT", "GPU1", "GPU0", "ROLE", "REASON"] in shown
    assert ["mlx5_2:1", "SYS", "NODE", "compute", *ports["mlx5_2"]["reason"].split()] in shown
    assert cluster.srun("--gres=gpu:1").value("NCCL_IB_HCA") == hcas(2, 3)


def test_rails_in_one_subnet_with_oif_rules_draw_no_warning(start):
    nodes = plain_nodes(2)
    for node in nodes:
        for rail in range(4):
            node.roce(f"mlx5_{rail}", rail, "flat", f"10.224.{rail}.{node.number}/12")
            node.commands += [f"echo 2 > /proc/sys/net/ipv4/conf/rdma{rail}/arp_ignore",
                              f"ip rule add oif rdma{rail} table {10 + rail}",
                              f"ip route add 10.224.0.0/12 dev rdma{rail} table {10 + rail}"]
    step = start(nodes).srun()
    assert (step.value("NCCL_IB_HCA"), step.output) == (hcas(0, 1, 2, 3), "")


def test_a_node_of_many_planes_is_saved_whole_and_root_sees_the_nvswitch_card(start):
    node, = plain_nodes(1)
    for card in range(8):
        for number in range(1, 13):
            node.ib(f"mlx5_{card}", card, number=number, state="active" if number < 5 else "down")
    marked = node.ib("mlx5_8", 9, rate=100, vpd="MLX:MN=MLNX:SMDL=SW_MNG")
    node.ib("mlx5_9", 9, rate=100, card=marked)
    cluster = start([node], plugstack=None)

    ports = json.loads(cluster.run("snccl", "show", "--json", on="n1").output)["ports"]
    assert (len(ports), sum(port["state"] == "active" for port in ports)) == (98, 34)
    assert not any("switch_management" in port for port in ports)
    assert [device for device, port in saved(cluster, 0).items()
            if port.get("switch_management")] == ["mlx5_8", "mlx5_9"]
