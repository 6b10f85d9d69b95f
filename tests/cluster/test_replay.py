# SPDX-License-Identifier: GPL-2.0-or-later
"""From the inventories that a step saves, "snccl plan" reaches that step's answer."""

import json
import subprocess

from rig import DUMP, ib_nodes, plain_nodes, roce_nodes
from support import hcas

SAVE = ["sh", "-c", f"snccl show --json > $SLURMD_NODENAME.json; {DUMP}"]


def network_variables(environment):
    return {name: value for name, value in environment.items()
            if name.startswith(("NCCL_", "GLOO_"))}


def replayed(cluster, nodes, *options):
    """Runs a step on these nodes, checks that the plan is the same, and returns the step."""
    names = [node.name for node in nodes]
    step = cluster.srun(f"-N{len(nodes)}", f"-w{','.join(names)}", *options, command=SAVE)
    files = " ".join(f"{name}.json" for name in names)
    plan = json.loads(cluster.run("sh", "-c", f"snccl plan --json {files} 2>notes").output)
    assert ({name: network_variables(node["environment"]) for name, node in plan["nodes"].items()}
            == {task.node: network_variables(task.env) for task in step.ran()})
    assert [finding["message"] for finding in plan["findings"]] == step.output.splitlines()
    return step


def point_to_point_nodes(first, selector):
    """Each rail has a /31 and a table of its own, but the third has no route to anywhere."""
    nodes = plain_nodes(2, first=first)
    for node in nodes:
        for rail in range(3):
            gateway, address = (f"10.{120 + rail}.{node.number}.{host}" for host in (0, 1))
            node.roce(f"mlx5_{rail}", rail, f"{node.name}-{rail}", f"{address}/31", gateway=gateway)
            rule = selector.format(address=address, interface=f"rdma{rail}")
            if rail < 2:
                node.commands += [f"ip rule add {rule} table {100 + rail}",
                                  f"ip route add default via {gateway} table {100 + rail}"]
    return nodes


def test_routes_and_rules_are_replayed(start):
    routed = roce_nodes(2, rails=4, routed=True)
    routed[0].port("mlx5_0").set_state("down")
    routed[1].port("mlx5_3").set_state("down")
    by_source = point_to_point_nodes(3, "from {address}")
    by_interface = point_to_point_nodes(5, "oif {interface}")
    cluster = start(routed + by_source + by_interface)

    step = replayed(cluster, routed)
    assert step.by_node("NCCL_IB_HCA") == {"n1": hcas(1, 2, 3), "n2": hcas(0, 1, 2)}
    for nodes in by_source, by_interface:
        assert replayed(cluster, nodes).value("NCCL_IB_HCA") == hcas(0, 1)

    cluster.sh("seq 0 16384 | awk '{ printf \"route add 10.9.%d.%d dev eth0\\n\", $1 / 256,"
               " $1 % 256 }' | ip -batch -", on="n1")
    cluster.srun("-N2", "-wn[1-2]", "--output=%N.json", command=["snccl", "show", "--json"])
    assert ("note: n1: the node has more than the limit of 16384 routes"
            in cluster.run("snccl", "plan", "n1.json", "n2.json").output)


def test_slurms_network_a_wrong_route_and_the_steps_gpus_are_replayed(start):
    nodes = ib_nodes(2, rails=4)
    for node in nodes:
        node.link("lan0", "lan", f"10.7.0.{node.number}/24", first=True, gateway="10.7.0.254")
        node.commands.append("ip route replace default via 10.7.0.254")
    nodes[1].port("mlx5_3").set_state("down")
    crossed = plain_nodes(2, first=3)
    for node in crossed:
        node.link("slow0", "flat", f"192.168.3.{node.number}/20", speed=1000)
        node.link("fast0", "flat", f"192.168.5.{node.number}/20", speed=100000,
                  first=node.number == 3)
    cluster = start(nodes + crossed)

    assert replayed(cluster, crossed).findings == ["route-mismatch"]
    assert replayed(cluster, nodes, "--gres=gpu:1").value("NCCL_SOCKET_IFNAME") == "eth0"
    assert json.loads(cluster.path("n1.json").read_text())["step_gpus"] == [0]
    assert "--gpus all" in cluster.path("notes").read_text()

    def plan(*options):
        return cluster.run("snccl", "plan", "-fsbatch", *options, "n1.json", "n2.json")

    assert "--gpus-per-node=8" in plan("--gpus=all").output
    assert "--gpus-per-node=3" in plan("--gpus=all", "--gpus=n1=0,4-5").output
    for wrong, cause in ("8", "8 GPUs of n1"), ("3-1", "like 0,4-7"), ("n9=0", "no inventory"):
        refused = plan(f"--gpus={wrong}")
        assert refused.status == 2 and cause in refused.output


def test_show_applies_the_profile_to_every_saved_node(prefix, tmp_path):
    (tmp_path / "site.conf").write_text("[site]\nprofile = tcp\n")
    shown = subprocess.check_output(
        [prefix / "bin/snccl", "show", "--json", prefix / "share/snccl/examples/roce-healthy.json"],
        env={"SNCCL_CONFIG": tmp_path / "site.conf"})
    assert [{port["role"] for port in json.loads(line)["ports"]}
            for line in shown.splitlines()] == [{"excluded"}] * 3
