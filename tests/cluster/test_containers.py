# SPDX-License-Identifier: GPL-2.0-or-later
"""Tasks that a plugin loaded before snccl has put into a container."""

from pathlib import Path

from rig import roce_nodes
from support import DSCP26, EIGHT

SOCKET_VARIABLES = {"NCCL_SOCKET_IFNAME", "NCCL_SOCKET_FAMILY"}


def contain(cluster, arguments, on=None):
    plugin = cluster.compile(Path(__file__).with_name("container.c"))
    cluster.set_plugstack(before=f"required {plugin} {arguments}", on=on)


def test_the_images_variables_lose_to_detection_and_to_the_user(start):
    cluster = start(roce_nodes(2))
    contain(cluster, "set=NCCL_SOCKET_IFNAME=docker0 set=NCCL_IB_TC=41 set=NCCL_VERSION=2.21.5")
    step = cluster.srun(DSCP26)
    assert (step.value("NCCL_SOCKET_IFNAME"), step.value("NCCL_IB_TC")) == ("eth0", "104")
    assert (step.value("NCCL_VERSION"), step.output) == ("2.21.5", "")
    assert cluster.srun(DSCP26, NCCL_IB_TC="106").value("NCCL_IB_TC") == "106"


def test_a_task_needs_none_of_the_hosts_files(start, prefix):
    cluster = start(roce_nodes(2))
    contain(cluster, f"hide={prefix}/bin/snccl empty={prefix}/share/snccl empty=/etc/slurm")
    step = cluster.srun(DSCP26)
    assert (step.value("NCCL_IB_HCA"), step.value("NCCL_IB_TC"), step.output) == (EIGHT, "104", "")


def test_without_the_devices_a_task_keeps_nccls_own_interface_or_fails(start):
    cluster = start(roce_nodes(2))
    contain(cluster, "empty=/dev/infiniband")
    step = cluster.srun("--ntasks-per-node=4")
    assert not step.exported & SOCKET_VARIABLES
    assert "/dev/infiniband" in step.output
    assert set(step.findings) == {"devices-hidden"} and len(step.findings) <= 2

    assert cluster.srun(NCCL_SOCKET_IFNAME="rdma0").value("NCCL_SOCKET_IFNAME") == "rdma0"
    tcp = cluster.srun("--nccl-profile=tcp")
    assert tcp.exported >= SOCKET_VARIABLES and tcp.output == ""

    refused = cluster.srun(DSCP26)
    assert refused.status != 0 and not refused.tasks
    assert set(refused.findings) == {"devices-hidden"}

    contain(cluster, "hide=/dev/infiniband/uverbs[0-5]")
    some = cluster.srun(DSCP26)
    assert some.exported >= SOCKET_VARIABLES and "only some" in some.finding("devices-hidden")


def test_without_verbs_libraries_the_data_is_not_sent_over_a_slower_interface(start):
    nodes = roce_nodes(2)
    for node in nodes:
        node.link("ib0", "ipoib", f"10.13.0.{node.number}/24", speed=100000)
    cluster = start(nodes)
    assert cluster.srun().value("NCCL_SOCKET_IFNAME") == "eth0"

    for hidden in ("hide=/usr/lib/*/libibverbs*",
                   "hide=/usr/lib/*/{libibverbs,libmlx5*} empty=/etc/libibverbs.d"):
        contain(cluster, f"{hidden} empty=/opt empty=/usr/local")
        step = cluster.srun()
        assert step.value("NCCL_SOCKET_IFNAME") != "eth0"
        assert set(step.findings) == {"verbs-missing"}


def test_a_low_memlock_limit_is_found_in_the_task(start):
    cluster = start(roce_nodes(2))
    contain(cluster, "memlock=32768", on=["n2"])
    step = cluster.srun("--ntasks-per-node=4")
    assert step.value("NCCL_IB_HCA") == EIGHT
    assert "n2" in step.finding("memlock-low")
    assert cluster.srun("--nccl-profile=tcp").output == ""


def test_a_low_memlock_limit_from_the_login_node_is_named_once(start):
    cluster = start(roce_nodes(3))
    step = cluster.run("sh", "-c", "ulimit -Sl 32; srun -N3 --gres=gpu:8 --propagate=MEMLOCK"
                       " --ntasks-per-node=2 sh -c 'test $(ulimit -l) = 32'")
    assert step.status == 0
    assert "MEMLOCK" in step.finding("memlock-low")
