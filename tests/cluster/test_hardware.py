# SPDX-License-Identifier: GPL-2.0-or-later
"""From sysfs and libibverbs, through the wire, to the task's environment."""

from rig import AMD, BNXT, ib_nodes, plain_nodes, roce_nodes
from rig.wire import take_connections
from support import BEFORE_DEADLINE, DSCP26, EIGHT, SEVEN, hcas


def test_long_and_short_gid_tables_are_read_alike(start):
    """The probe asks verbs for a long table, and reads a short one from sysfs."""
    long, short = nodes = roce_nodes(2, rails=1)
    long.ports[0].gid_holes = 251
    short.ports[0].gid_table, short.ports[0].gid_holes = 16, 12
    cluster = start(nodes)
    cluster.sh("rm -r /sys/class/infiniband/mlx5_0/ports/1/gids", on="n1")
    step = cluster.srun(DSCP26)
    assert (step.value("NCCL_IB_HCA"), step.output) == (hcas(0), "")
    assert {(each["node"], each["gid"]) for each in take_connections(cluster)} == {
        ("n1", 254), ("n2", 15)}


def test_the_ports_of_two_port_cards_are_named_one_by_one(start):
    nodes = plain_nodes(2)
    for node in nodes:
        for card in range(2):
            node.ib(f"mlx5_{card}", card)
            node.ib(f"mlx5_{card}", card, number=2, state="down" if card else "active")
    step = start(nodes).srun()
    assert (step.value("NCCL_IB_HCA"), step.output) == ("=mlx5_0:1,mlx5_0:2,mlx5_1:1", "")


def test_another_makers_cards_and_gpus_and_a_forced_class_reach_the_choice(start):
    nodes = plain_nodes(2, gpu_model=AMD)
    for node in nodes:
        for rail in range(2):
            node.roce(f"bnxt_re{rail}", rail, f"rail{rail}", f"10.10{rail}.0.{node.number}/24",
                      model=BNXT, forced_class=236)
    step = start(nodes).srun()
    assert (step.value("NCCL_IB_HCA"), step.output) == ("=bnxt_re0:1,bnxt_re1:1", "")
    assert (step.value("NCCL_CROSS_NIC"), step.value("NCCL_PXN_DISABLE")) == ("0", "0")
    assert step.value("NCCL_IB_TC") == "236"


def test_efa_and_slingshot_are_left_to_their_net_plugins(start):
    efa, slingshot = plain_nodes(2), plain_nodes(2, first=3)
    for i in range(2):
        for node in efa:
            node.efa(f"rdmap{i}", i)
        for node in slingshot:
            node.slingshot(f"hsn{i}", f"hsn{i}", f"10.15{i}.0.{node.number}/24")
    cluster = start(efa + slingshot)
    for members, interfaces in ("n[1-2]", "eth0"), ("n[3-4]", "hsn0,hsn1"):
        step = cluster.srun("-N2", f"--nodelist={members}")
        assert (step.value("NCCL_SOCKET_IFNAME"), step.output) == (interfaces, "")
        assert not [name for name in step.exported if name.startswith("NCCL_IB_")]
        assert step.value("NCCL_NET") != "Socket"


def test_hung_firmware_costs_its_rail_and_not_the_launch(start):
    nodes = roce_nodes(2)
    nodes[1].port("mlx5_5").hung = True
    step = start(nodes).srun(DSCP26)
    assert step.value("NCCL_IB_HCA") == SEVEN
    assert "n2: mlx5_5" in step.finding("rail-dropped")
    assert step.seconds < BEFORE_DEADLINE


def test_devices_are_opened_as_the_user(start):
    nodes = roce_nodes(2)
    nodes[0].port("mlx5_5").opens = False
    step = start(nodes).srun(DSCP26)
    assert step.value("NCCL_IB_HCA") == SEVEN
    assert "n1: mlx5_5" in step.finding("rail-dropped")


def test_the_port_beside_the_gpu_that_slurm_gave_is_kept(start):
    n1, _ = nodes = ib_nodes(2, rails=2)
    n1.port("mlx5_0").set_state("down")
    cluster = start(nodes)
    step = cluster.salloc("""
        srun -N1 -n1 -wn2 -c1 --exact --gres=gpu:1 --nccl-profile=none \\
            sh -c 'touch taken; until [ -e done ]; do sleep 0.05; done' &
        until [ -e taken ]; do sleep 0.05; done
        srun -n2 -c1 --exact --gres=gpu:1 /run/rig/dump; touch done; wait""", "--exclusive")
    assert step.by_node("SLURM_STEP_GPUS") == {"n1": "0", "n2": "1"}
    assert step.value("NCCL_IB_HCA") == hcas(1)


def test_the_odd_node_is_named_for_its_driver_and_its_memlock(start):
    _, n2, n3 = nodes = ib_nodes(3)
    n2.gpu_driver = "535.104.05"
    n3.memlock_kib = 64
    step = start(nodes).srun("--ntasks-per-node=2")
    assert step.value("NCCL_IB_HCA") == EIGHT
    assert "n2" in step.finding("driver-mismatch") and "535.104.05" in step.output
    assert "n3" in step.finding("memlock-low")
