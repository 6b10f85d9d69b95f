# SPDX-License-Identifier: GPL-2.0-or-later
"""What a job's packets really carry, on hardware that only a real kernel can make."""

import json

BYTES = 200_000


def send(pair, options=""):
    result = pair.srun(f"{options} send {BYTES}")
    assert result.status == 0, result
    return result


def carried(guest, nic, field):
    """The values of a field in a NIC's RoCE packets, of which there must be enough."""
    assert sum(packet.size for packet in guest.sent(nic)) > BYTES
    return {getattr(packet, field) for packet in guest.sent(nic)}


def gid_index(guest, address):
    port, = json.loads(guest.must("snccl show --json"))["ports"]
    index, = (index for index, version, held, _ in port["gids"] if (version, held) == (2, address))
    return index


def test_the_profiles_packets_carry_dscp_26_on_every_rail(pair):
    pair.add_two_rails()
    assert send(pair, "--nccl-profile=roce-dscp26").err == ""
    for guest in pair.guests:
        assert carried(guest, "eth1", "dscp") == carried(guest, "eth2", "dscp") == {26}
        assert not guest.sent("eth0")


def test_without_the_profile_they_carry_dscp_0(pair):
    pair.add_two_rails()
    assert send(pair).err == ""
    for guest in pair.guests:
        assert carried(guest, "eth1", "dscp") == carried(guest, "eth2", "dscp") == {0}


def test_a_link_that_goes_down_is_dropped_on_both_nodes_until_it_is_back(pair):
    pair.add_two_rails()
    pair.vm2.set_link("eth1", up=False)
    result = send(pair)
    assert sorted(result.out.splitlines()) == [f"vm{n} sent {BYTES} bytes on rxe1" for n in (1, 2)]
    warning, = result.err.splitlines()
    assert "vm2: rxe0 is down" in warning and warning.endswith("[rail-dropped]")
    assert not pair.vm1.sent("eth1")

    pair.vm2.set_link("eth1", up=True)
    assert send(pair).err == ""
    assert carried(pair.vm1, "eth1", "source") == {"10.1.0.1"}


def test_a_bond_is_one_rail_that_outlives_a_member(pair):
    pair.add_bonded_rail()
    assert send(pair, "--nccl-profile=roce-dscp26").err == ""
    assert carried(pair.vm1, "eth1", "dscp") == {26}

    pair.vm1.set_link("eth1", up=False)
    pair.vm1.wait_until("grep -qx eth2 /sys/class/net/bond0/bonding/active_slave")
    send(pair, "--nccl-profile=roce-dscp26")
    assert carried(pair.vm1, "eth2", "dscp") == {26}


def test_a_rail_whose_address_is_on_a_vlan_sends_tagged_packets(pair):
    pair.on_both("""
        ip link set eth1 up
        rdma link add rxe0 type rxe netdev eth1
        ip link add eth1.100 link eth1 up type vlan id 100
        ip address add 10.1.0.$N/24 dev eth1.100""")
    assert send(pair, "--nccl-profile=roce-dscp26").err == ""
    for guest in pair.guests:
        assert carried(guest, "eth1", "vlan") == {100}
        assert carried(guest, "eth1", "dscp") == {26}


def test_a_gid_that_moves_behind_a_strangers_is_followed(pair):
    pair.add_rail("rxe0", "eth1", "10.1.0.$N/24")
    before = gid_index(pair.vm2, "10.1.0.2/24")
    pair.vm2.must("""
        ip address delete 10.1.0.2/24 dev eth1
        ip address add 192.168.7.2/24 dev eth1
        ip address add 10.1.0.2/24 dev eth1""")
    assert gid_index(pair.vm2, "192.168.7.2/24") == before != gid_index(pair.vm2, "10.1.0.2/24")

    pair.vm2.sent("eth1").clear()
    send(pair)
    assert carried(pair.vm2, "eth1", "source") == {"10.1.0.2"}

    pair.vm2.sent("eth1").clear()
    send(pair, "--nccl-profile=none")
    assert carried(pair.vm2, "eth1", "source") == {"192.168.7.2"}
