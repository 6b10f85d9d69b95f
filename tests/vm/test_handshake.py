# SPDX-License-Identifier: GPL-2.0-or-later
"""The launch's handshake over Soft-RoCE, with faults in the switch that no port's state shows."""

from test_wire import BYTES, send


def rails_used(result):
    return {line.split()[-1] for line in result.out.splitlines() if f" sent {BYTES} " in line}


def test_a_rail_is_proven_with_the_jobs_class_and_dropped_once_its_cable_is_cut(pair):
    pair.add_two_rails()
    result = pair.srun("--nccl-profile=roce-dscp26 rdma resource show pd")
    assert (result.status, result.err) == (0, "") and "snccl" not in result.out
    for guest in pair.guests:
        for nic in ("eth1", "eth2"):
            assert {packet.dscp for packet in guest.sent(nic)} == {26}
            assert max(packet.size for packet in guest.sent(nic)) > 4096

    pair.vm2.cables["eth2"].network = None
    assert "ACTIVE" in pair.vm2.must("cat /sys/class/infiniband/rxe1/ports/1/state")
    result = send(pair)
    warning, = result.err.splitlines()
    assert rails_used(result) == {"rxe0"}
    assert "rxe1" in warning and warning.endswith("[rail-dropped]")
    assert "--exclude" not in warning  # on isolated rails, two nodes cannot tell whose it is


def test_a_cable_moved_to_another_network_is_blamed_on_its_node(pair):
    pair.add_routed_rails()
    pair.vm2.cables["eth2"].network = "elsewhere"
    result = pair.srun("sh -c 'echo $SLURMD_NODENAME $NCCL_IB_HCA'")
    warning, = result.err.splitlines()
    assert "vm2 =rxe0:1" in result.out.splitlines()
    assert "rxe1" in warning and "--exclude=vm2 " in warning and warning.endswith("[rail-dropped]")
