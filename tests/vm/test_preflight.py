# SPDX-License-Identifier: GPL-2.0-or-later
"""snccl check over Soft-RoCE, with faults that only traffic shows."""

import json


def check(pair, options=""):
    """The exit status, the problems as (code, fact), and each node's ports with their status."""
    result = pair.vm1.run(f"snccl check --json -N2 --gres=gpu:1 {options}")
    print(result)
    report = json.loads(result.out)
    problems = [(remark["code"], remark["fact"]) for remark in report["remarks"]
                if remark["level"] == "problem"]
    ports = [{port["name"]: port["status"] for port in node["ports"]} for node in report["nodes"]]
    return result.status, problems, ports, report


def test_a_healthy_pair_passes_with_the_jobs_own_class(pair):
    pair.add_two_rails()
    result = pair.vm1.run("snccl check -N2 --gres=gpu:1 --nccl-profile=roce-dscp26")
    print(result)
    assert result.status == 0
    assert "2 RoCE rails (isolated), class 104 (DSCP 26)" in result.out
    assert result.out.splitlines()[-1].startswith("No problems")
    for guest in pair.guests:
        for nic in ("eth1", "eth2"):
            assert {packet.dscp for packet in guest.sent(nic)} == {26}
            assert max(packet.size for packet in guest.sent(nic)) > 4096


def test_a_cut_rail_is_named_and_neither_of_two_nodes_is_blamed(pair):
    pair.add_two_rails()
    pair.vm2.cables["eth2"].network = None
    status, [(code, fact)], ports, report = check(pair)
    assert (status, code) == (1, "rail-dead") and fact.startswith("rxe1 ")
    assert ports == [{"rxe0": "ok", "rxe1": "dead", "eth0": "ok"}] * 2
    assert report["exclude"] is None


def test_a_rail_that_is_down_is_named_with_its_node(pair):
    pair.add_two_rails()
    pair.vm2.set_link("eth1", up=False)
    status, [(code, fact)], ports, report = check(pair)
    assert (status, code, report["exclude"]) == (1, "rail-dropped", "vm2") and "rxe0" in fact
    assert ports == [{"rxe1": "ok", "eth0": "ok"}] * 2


def test_a_smaller_mtu_on_the_path_is_told_from_a_dead_rail(pair):
    pair.add_two_rails()
    pair.vm1.cables["eth1"].mtu = 1500
    status, [(code, fact)], ports, _ = check(pair)
    assert (status, code) == (1, "rail-mtu") and fact.startswith("rxe0 ")
    assert ports == [{"rxe0": "mtu", "rxe1": "ok", "eth0": "ok"}] * 2


def test_a_rail_cabled_to_the_wrong_network_is_named(pair):
    pair.add_two_rails()
    pair.vm2.cables["eth2"].network = "rail0"
    status, [(code, fact)], ports, _ = check(pair)
    assert (status, code) == (1, "rail-dead") and fact.startswith("rxe1 ")
    assert ports == [{"rxe0": "ok", "rxe1": "dead", "eth0": "ok"}] * 2


def test_connected_rails_are_crossed(pair):
    pair.add_routed_rails()
    status, _, _, report = check(pair)
    assert status == 0
    assert [node["across_rails"] for node in report["nodes"]] == ["ok", "ok"]


def test_routes_that_promise_a_crossing_that_the_switches_lack_are_found_out(pair):
    pair.add_routed_rails()
    for guest in pair.guests:
        guest.cables["eth2"].network = "rail1"
    status, [(code, fact)], ports, _ = check(pair)
    assert (status, code) == (1, "rail-dead") and fact.startswith("the way across rails ")
    assert ports == [{"rxe0": "ok", "rxe1": "ok", "eth0": "ok"}] * 2


def test_a_users_stale_gid_index_is_named(pair):
    pair.add_two_rails()
    status, problems, _, _ = check(pair, "--export=ALL,NCCL_IB_GID_INDEX=7")
    assert status == 1
    assert ("port-unusable", "rxe0 has no GID at index 7") in problems
