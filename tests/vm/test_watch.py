# SPDX-License-Identifier: GPL-2.0-or-later
"""Cables that are pulled under a running step, as a real kernel shows it."""

WAITS = "sh -c 'touch started-$SLURMD_NODENAME; until [ -e enough ]; do sleep 1; done'"


def test_a_flap_and_a_lost_link_are_told_while_the_step_still_runs(pair):
    pair.add_two_rails()
    pair.vm1.must(f"(srun -N2 --gres=gpu:1 {WAITS} 2> told; echo $? > status) &")
    try:
        pair.vm1.wait_until("test -e started-vm1 -a -e started-vm2")
        pair.vm2.set_link("eth1", up=False)
        pair.vm2.set_link("eth1", up=True)
        pair.vm1.set_link("eth2", up=False)
        pair.vm1.wait_until('[ "$(grep -c link- told)" -ge 2 ]')
    finally:
        pair.vm1.must("touch enough")
        pair.vm1.wait_until("test -s status")

    told = {line.split()[-1]: line for line in pair.vm1.read("told").splitlines()}
    assert pair.vm1.read("status") == "0\n" and set(told) == {"[link-flapped]", "[link-down]"}
    assert "vm2: rxe0 " in told["[link-flapped]"] and "vm1: rxe1 " in told["[link-down]"]
    assert all("--exclude=vm" in line for line in told.values())


def test_a_lost_address_and_a_lost_member_of_a_bond_are_told(pair):
    pair.add_bonded_rail()
    pair.vm1.must("rm -f started-vm? enough status;"
                  f"(srun -N2 --gres=gpu:1 {WAITS} 2> told; echo $? > status) &")
    try:
        pair.vm1.wait_until("test -e started-vm1 -a -e started-vm2")
        pair.vm1.set_link("eth2", up=False)
        pair.vm2.must("ip address delete 10.1.0.2/24 dev bond0")
        pair.vm1.wait_until('[ "$(grep -c snccl: told)" -ge 2 ]')
    finally:
        pair.vm1.must("touch enough")
        pair.vm1.wait_until("test -s status")

    told = {line.split()[-1]: line for line in pair.vm1.read("told").splitlines()}
    assert set(told) == {"[bond-degraded]", "[gid-changed]"}
    assert "vm1: eth2 dropped out of the bond rxe_bond0" in told["[bond-degraded]"]
    assert "vm2: rxe_bond0 " in told["[gid-changed]"]
