# SPDX-License-Identifier: GPL-2.0-or-later
"""The real libnccl: it obeys what snccl sets, and reads lists and files as snccl expects."""

import os
import re
from ipaddress import ip_interface
from pathlib import Path

import pytest
from peers import PYTHON, awkward_nodes, client
from rig import DUMP, HOME, plain_nodes, wait_for

NCCL = Path(os.environ["NCCL_FOLDER"])
ANNOUNCE = "[site]\nANNOUNCED = ${address}\n"


def ask(cluster, *options, **env):
    """Each task's PICKED is the address that NCCL would listen on, or "none"."""
    program = [PYTHON, "-S", client(cluster, "nccl_address.py"), f"{NCCL}/lib/libnccl.so.2", DUMP]
    return cluster.srun(*options, command=program, **env)


def picked_names(cluster, step):
    names = {str(ip_interface(address).ip): link.name
             for node in cluster.nodes for link in node.links for address in link.addresses}
    return {node: {**names, "127.0.0.1": "lo"}.get(address, address)
            for node, address in step.by_node("PICKED").items()}


def test_nccl_takes_the_announced_address_and_not_a_dead_end(start):
    cluster = start(awkward_nodes(), policy=ANNOUNCE, share=[NCCL])
    alone = ask(cluster, "--nccl-profile=none")
    assert alone.by_node("PICKED") == {"n1": "192.168.7.1", "n2": "192.168.7.2"}
    step = ask(cluster)
    assert step.by_node("PICKED") == {"n1": "10.1.0.1", "n2": "10.1.0.2"}
    assert step.by_node("ANNOUNCED") == step.by_node("PICKED")


def test_nccl_takes_the_announced_ipv6_address_where_ipv4_is_blocked(start):
    nodes = awkward_nodes()
    for node in nodes:
        node.links[-1].addresses.append(f"fd00:1::{node.number}/64")
        node.firewall("ip saddr 10.1.0.0/24")
    cluster = start(nodes, policy=ANNOUNCE, share=[NCCL])
    named = ask(cluster, "--nccl-profile=none", NCCL_SOCKET_IFNAME="ens")
    assert named.by_node("PICKED") == {"n1": "10.1.0.1", "n2": "10.1.0.2"}
    step = ask(cluster)
    assert step.by_node("PICKED") == {"n1": "fd00:1::1", "n2": "fd00:1::2"}
    assert step.by_node("ANNOUNCED") == step.by_node("PICKED")


def test_nccl_is_kept_from_an_ib0_that_has_only_a_link_local_address(start):
    nodes = plain_nodes(2)
    for node in nodes:
        node.link("ib0", "ipoib", speed=400000)
    cluster = start(nodes, policy=ANNOUNCE, share=[NCCL])
    # Nothing can bind to the address while the kernel looks for a duplicate.
    wait_for("the address", lambda: cluster.sh("ip -6 address show dev ib0 -tentative", on="n1"))
    assert ask(cluster, "--nccl-profile=none").by_node("PICKED")["n1"].startswith("fe80:")
    assert ask(cluster).by_node("PICKED") == {"n1": "10.0.0.1", "n2": "10.0.0.2"}


ADDRESSES = {
    "two of IPv4": ["10.1.0.{}/24", "10.2.0.{}/24"],
    "two of IPv6": ["fd00:1::{}/64", "fd00:2::{}/64"],
    "IPv6 before IPv4": ["fd00:1::{}/64", "10.1.0.{}/24"],
    "an IPv4 link-local one first": ["169.254.0.{}/16", "10.1.0.{}/24", "fd00:1::{}/64"],
}


@pytest.mark.parametrize("addresses", ADDRESSES.values(), ids=list(ADDRESSES))
def test_of_an_interfaces_addresses_snccl_announces_the_one_that_nccl_takes(start, addresses):
    nodes = plain_nodes(2)
    for node in nodes:
        node.link("ens1", "fast", *(text.format(node.number) for text in addresses), speed=100000)
    step = ask(start(nodes, policy=ANNOUNCE, share=[NCCL]))
    assert step.value("NCCL_SOCKET_IFNAME") == "ens1"
    assert step.by_node("ANNOUNCED") == step.by_node("PICKED")


@pytest.fixture
def many(start):
    """The kernel's order is down0, six0, eth10, eth1, eth0, fast0. All but down0 join the nodes."""
    nodes = plain_nodes(2)
    for node in nodes:
        node.link("eth1", "one", f"10.1.0.{node.number}/24", first=True)
        node.link("eth10", "ten", f"10.10.0.{node.number}/24", first=True)
        node.link("six0", "six", f"fd00:6::{node.number}/64", first=True)
        node.link("down0", "down", f"10.9.0.{node.number}/24", first=True, carrier=False)
        node.link("fast0", "fast", f"10.2.0.{node.number}/24", speed=100000)
    return start(nodes, share=[NCCL])


# Each NCCL_SOCKET_IFNAME, with the interface that it selects.
LISTS = {
    "eth1": "eth10", "=eth1": "eth1", "eth0,eth1": "eth10", "=eth0,eth1": "eth1",
    "=eth0,=eth1": "eth0", "=eth0, eth1": "eth0", ",,=eth1,eth0,": "eth0", "eth0:7": "eth0",
    "^lo": "eth10", "^lo,eth1": "eth0", "^=lo,eth10": "eth1", "=^eth1,eth0": "eth0",
    "down0,eth0": "eth0", "six0,eth0": "eth0", "six": "six0", "^lo,eth,fast": "six0",
    "a," * 15 + "eth0,eth1": "eth0",
    "^docker": "lo", "lo": "lo",
    "ETH0": "none", "down0": "none", "eth*": "none", "a," * 16 + "eth0": "none",
}


def test_snccl_knows_which_interface_a_users_list_selects(many):
    """Gloo follows snccl's reading of the list. Where NCCL cannot work, the user is warned."""
    for value, expected in LISTS.items():
        step = ask(many, NCCL_SOCKET_IFNAME=value)
        assert picked_names(many, step) == {"n1": expected, "n2": expected}, value
        if expected == "lo":
            assert "admits lo" in step.output, value
        elif expected == "none":
            assert "NCCL will fail to start" in step.output, value
        else:
            assert step.value("GLOO_SOCKET_IFNAME") == expected, value


def test_snccl_knows_that_a_users_family_changes_what_a_list_selects(many):
    for family, expected in {"AF_INET": "eth0", "AF_INET6": "six0", "af_inet6": "eth0"}.items():
        step = ask(many, NCCL_SOCKET_IFNAME="six0,eth0", NCCL_SOCKET_FAMILY=family)
        assert picked_names(many, step)["n1"] == expected, family
        assert step.value("GLOO_SOCKET_IFNAME") == expected, family


def test_a_list_of_one_character_is_no_list(many):
    for value in "s^":
        step = ask(many, NCCL_SOCKET_IFNAME=value)
        assert picked_names(many, step)["n1"] == "eth10", value  # NCCL's default
        assert step.value("GLOO_SOCKET_IFNAME") == "fast0", value


def both_take(cluster, **env):
    """The interface, which must be the same for plain NCCL, for NCCL under snccl and for Gloo."""
    step = ask(cluster, **env)
    names = picked_names(cluster, step)
    assert names == picked_names(cluster, ask(cluster, "--nccl-profile=none", **env))
    assert names == step.by_node("GLOO_SOCKET_IFNAME")
    return names["n1"]


def test_snccl_and_nccl_agree_on_which_file_wins(many):
    many.write_etc("nccl.conf", "NCCL_SOCKET_IFNAME==eth0\n")
    assert both_take(many) == "eth0"
    many.write(".nccl.conf", "NCCL_SOCKET_IFNAME==eth1\n")
    assert both_take(many) == both_take(many, HOME="/tmp") == "eth1"
    assert both_take(many, NCCL_SOCKET_IFNAME="=fast0") == "fast0"
    many.write("own.conf", "NCCL_SOCKET_IFNAME==six0\n")
    assert both_take(many, NCCL_CONF_FILE="own.conf", PWD=HOME) == "six0"
    assert both_take(many, NCCL_CONF_FILE="missing.conf") == "eth0"
    assert both_take(many, NCCL_CONF_FILE="") == "eth1"


# A user's file, with the interface that results. Where its line has no effect, /etc gives eth0.
FILES = {
    "NCCL_SOCKET_IFNAME==eth1": "eth1",
    "NCCL_SOCKET_IFNAME==eth1\r\n": "eth1",
    "NCCL_SOCKET_IFNAME==eth1\nNCCL_SOCKET_IFNAME==six0\n": "eth1",
    "#NCCL_SOCKET_IFNAME==eth1\n": "eth0",
    "export NCCL_SOCKET_IFNAME==eth1\n": "eth0",
    "  NCCL_SOCKET_IFNAME==eth1\n": "eth0",
    "NCCL_SOCKET_IFNAME = eth1\n": "eth0",
    "\ufeffNCCL_SOCKET_IFNAME==eth1\n": "eth0",
    'NCCL_SOCKET_IFNAME="six0,fast0,eth1"\n': "fast0",
    "NCCL_SOCKET_IFNAME=fast0,eth1 # the second\n": "fast0",
}


def test_snccl_and_nccl_agree_on_what_a_line_means(many):
    many.write_etc("nccl.conf", "NCCL_SOCKET_IFNAME==eth0\n")
    for text, expected in FILES.items():
        many.write(".nccl.conf", text)
        assert both_take(many) == expected, text


def test_detection_goes_on_within_the_list_of_etc_nccl_conf(many):
    many.write_etc("nccl.conf", "NCCL_SOCKET_IFNAME=eth1,fast\n")
    assert picked_names(many, ask(many, "--nccl-profile=none"))["n1"] == "eth10"
    assert picked_names(many, ask(many))["n1"] == "fast0"


def test_an_empty_value_hides_a_files_line(many):
    many.write(".nccl.conf", "NCCL_SOCKET_IFNAME==eth1\n")
    step = ask(many, "--nccl-explain", NCCL_SOCKET_IFNAME="")
    assert picked_names(many, step)["n1"] == "eth10"  # NCCL's default
    assert re.search(r"NCCL_SOCKET_IFNAME.*your environment.*=eth1", step.output)
    assert step.findings == ["value-harmful"]


def test_ignore_user_keeps_nccl_from_the_line_in_the_users_file(many):
    many.set_policy("[site]\nignore-user = NCCL_SOCKET_IFNAME\n")
    many.write(".nccl.conf", "NCCL_SOCKET_IFNAME==eth1\n")
    assert picked_names(many, ask(many))["n1"] == "fast0"
    program = f"{PYTHON} nccl_address.py {NCCL}/lib/libnccl.so.2 {DUMP}"
    assert picked_names(many, many.sbatch(f"eval \"$(snccl env)\"; {program}")) == {"n1": "fast0"}
    # Without the job's agreement, a script gets no detected value to put in its place.
    many.set_policy("[site]\nignore-user = NCCL_SOCKET_IFNAME\njob-agreement = off\n")
    assert picked_names(many, many.sbatch(program)) == {"n1": "eth10"}
