# SPDX-License-Identifier: GPL-2.0-or-later
"""What only real routes, links and firewalls show."""

import re
import time

from rig import ib_nodes, plain_nodes, roce_nodes, wait_for
from support import BEFORE_DEADLINE, DSCP26, hcas


def test_routed_rails_lose_only_one_for_a_fault_on_each_node(start):
    n1, n2 = nodes = roce_nodes(2, rails=4, routed=True)
    n1.port("mlx5_0").set_state("down")
    n2.port("mlx5_3").set_state("down")
    step = start(nodes).srun(DSCP26)
    assert step.by_node("NCCL_IB_HCA") == {"n1": hcas(1, 2, 3), "n2": hcas(0, 1, 2)}
    assert step.value("NCCL_CROSS_NIC") is None


def test_rails_on_point_to_point_links_are_found_through_their_source_rules(start):
    nodes = plain_nodes(3)
    for node in nodes:
        for rail in range(3):
            gateway, address = (f"10.{100 + rail}.{node.number}.{host}" for host in (0, 1))
            node.roce(f"mlx5_{rail}", rail, f"{node.name}-{rail}", f"{address}/31", gateway=gateway)
            if rail < 2:  # the third has an address, and no route to anywhere
                node.commands += [
                    f"ip rule add from {address} table {100 + rail}",
                    f"ip route add default via {gateway} dev rdma{rail} table {100 + rail}"]
    step = start(nodes).srun(DSCP26)
    assert (step.value("NCCL_IB_HCA"), step.value("NCCL_CROSS_NIC")) == (hcas(0, 1), None)
    assert step.value("NCCL_SOCKET_IFNAME") == "eth0"


def test_rails_in_one_subnet_warn_until_arp_and_rules_are_set(start):
    nodes = plain_nodes(2)
    for node in nodes:
        for rail in range(2):
            node.roce(f"mlx5_{rail}", rail, "flat", f"10.100.{rail}.{node.number}/16")
    cluster = start(nodes)
    assert "arp_ignore" in cluster.srun(DSCP26).finding("arp-flux")

    for node in nodes:
        cluster.sh(f"""echo 1 > /proc/sys/net/ipv4/conf/all/arp_ignore
            for r in 0 1; do
                ip rule add from 10.100.$r.{node.number} table 10$r
                ip route add 10.100.0.0/16 dev rdma$r table 10$r
            done""", on=node.name)
    step = cluster.srun(DSCP26)
    assert (step.value("NCCL_IB_HCA"), step.output) == (hcas(0, 1), "")


def test_the_command_in_a_route_warning_cures_it(start):
    nodes = plain_nodes(2)
    for node in nodes:
        node.manage_over("eno1", "lan", f"192.168.3.{node.number}/20", "192.168.1.1", speed=1000)
        node.link("fast0", "lan", f"192.168.5.{node.number}/20", speed=10000,
                  first=node.number == 1)
    cluster = start(nodes)
    step = cluster.srun()
    assert step.value("NCCL_SOCKET_IFNAME") == "fast0"
    warning = step.finding("route-mismatch")
    assert warning.startswith("snccl: warning: n2:") and "eno1" in warning

    cluster.sh(re.search(r"ip route [\w./ ]+ dev fast0( src [\d.]+)?", warning)[0], on="n2")
    cured = cluster.srun()
    assert (cured.value("NCCL_SOCKET_IFNAME"), cured.output) == ("fast0", "")


def test_bridges_that_lead_nowhere_lose_to_a_bond_with_differing_names(start):
    nodes = plain_nodes(3)
    for node in nodes:
        node.link("docker0", None, "172.17.0.1/16", model=None, speed=400000, first=True)
        node.link("cni0", None, f"10.244.{node.number}.1/16", model=None, speed=400000, first=True)
        node.bond(f"bond{node.number}", "fast", f"10.5.0.{node.number}/24", speed=25000)
    step = start(nodes).srun()
    assert step.by_node("GLOO_SOCKET_IFNAME") == {"n1": "bond1", "n2": "bond2", "n3": "bond3"}
    assert step.output == ""


def test_a_faster_network_is_used_only_while_it_works_on_every_node(start):
    *_, n4 = nodes = plain_nodes(4)
    links = [node.link("fast0", "fast", f"10.5.0.{node.number}/24", speed=100000) for node in nodes]
    cluster = start(nodes)
    assert cluster.srun().value("NCCL_SOCKET_IFNAME") == "fast0"

    cluster.set_carrier(n4, links[3], False)
    step = cluster.srun()
    assert step.value("NCCL_SOCKET_IFNAME") == "eth0"
    assert step.finding("network-degraded").startswith("snccl: warning: n4:")


def test_a_firewall_on_one_node_rules_a_network_out(start):
    nodes = plain_nodes(4)
    for node in nodes:
        node.link("fast0", "fast", f"10.5.0.{node.number}/24", speed=100000)
    nodes[2].firewall("iifname fast0 meta l4proto tcp")
    step = start(nodes).srun()
    assert step.value("NCCL_SOCKET_IFNAME") == "eth0"
    assert step.finding("network-degraded").startswith("snccl: warning: n3:")
    assert step.seconds < BEFORE_DEADLINE


def test_a_network_that_is_silent_for_over_a_second_is_still_chosen(start):
    nodes = plain_nodes(2)
    for node in nodes:
        node.link("fast0", "fast", f"10.5.0.{node.number}/24", speed=100000)
    nodes[1].firewall("iifname fast0")
    cluster = start(nodes)
    running = cluster.spawn_srun()
    wait_for("the trial", lambda: cluster.sh("ss -Htn state syn-sent dst 10.5.0.2", on="n1"))
    time.sleep(1.1)
    cluster.sh("nft flush ruleset", on="n2")
    step = running.wait()
    assert (step.value("GLOO_SOCKET_IFNAME"), step.output) == ("fast0", "")


def test_slurms_network_is_passed_over_where_it_is_split(start):
    nodes = ib_nodes(4, rails=1)
    for node in nodes:
        cell = (node.number + 1) // 2
        node.manage_over("eth0", f"cell{cell}", f"10.1.{cell}.{node.number}/24", f"10.1.{cell}.254")
        node.link("ib0", "ipoib", f"fd00:13::{node.number}/64", speed=400000)
    cluster = start(nodes)
    assert cluster.srun().value("NCCL_SOCKET_IFNAME") == "eth0"

    cluster.sh("echo 0 > /proc/sys/net/ipv4/ip_forward")
    step = cluster.srun(MASTER_ADDR="n1")
    assert "MASTER_ADDR=n1 is 10.1.1.1" in step.finding("master-unreachable")
    assert step.value("NCCL_SOCKET_IFNAME") == "ib0"
    assert step.value("NCCL_SOCKET_FAMILY") == "AF_INET6"


def test_without_a_working_network_only_the_rails_are_exported(start):
    nodes = ib_nodes(2, rails=2)
    nodes[1].firewall("ip saddr 10.0.0.1")
    step = start(nodes).srun()
    assert step.value("NCCL_IB_HCA") == hcas(0, 1)
    assert not step.exported & {"NCCL_SOCKET_IFNAME", "NCCL_SOCKET_FAMILY", "GLOO_SOCKET_IFNAME"}
    assert step.findings == ["no-network"]


def test_a_relative_conf_file_is_found_under_chdir_and_keeps_its_interface(start):
    nodes = plain_nodes(2)
    for node in nodes:
        node.link("fast0", "fast", f"10.5.0.{node.number}/24", speed=100000)
    cluster = start(nodes)
    file = cluster.write("run/own.conf", "NCCL_SOCKET_IFNAME=eth0\n")
    home = file.removesuffix("/run/own.conf")
    for options in ["--chdir=run"], ["-D", f"{home}/run"]:
        step = cluster.srun(*options, NCCL_CONF_FILE="own.conf", PWD=home)
        assert (step.value("GLOO_SOCKET_IFNAME"), step.output) == ("eth0", "")
        assert step.value("NCCL_SOCKET_IFNAME") is None
