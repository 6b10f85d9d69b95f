# SPDX-License-Identifier: GPL-2.0-or-later
"""Settings from files and profiles that suit only some steps or some GPUs."""

from rig import AMD, STATE, ib_nodes
from support import hcas

GRAPH = "<graphs><graph><channel>%s</channel></graph></graphs>" % "".join(
    f'<gpu dev="{number}"/>' for number in range(8))


def test_settings_are_judged_against_the_step_and_its_gpus(start):
    nodes = ib_nodes(2, rails=2) + ib_nodes(2, rails=2, first=3, gpu_model=AMD)
    for node in nodes:
        node.etc |= {"nccl.conf": "NCCL_IB_HCA==mlx5_0:1:0:1\n", "rings.xml": GRAPH,
                     "rccl.conf": "NCCL_IB_HCA==mlx5_1\n"}
    nodes[0].etc["plugins/libnccl-net.so"] = ""
    cluster = start(nodes)
    nvidia, amd = ("-N2", "--nodelist=n[1-2]"), ("-N2", "--nodelist=n[3-4]")

    step = cluster.srun(*nvidia, "--gres=gpu:2", NCCL_GRAPH_FILE="/etc/rings.xml",
                        NCCL_COMM_ID="192.0.2.1:2000", LD_LIBRARY_PATH="/etc/plugins")
    assert step.value("NCCL_IB_HCA") == "=mlx5_0:1:0:1"
    assert "for 8 GPUs a node, and the step has 2" in step.finding("graph-mismatch")
    assert "n[1-2]: NCCL_COMM_ID" in step.finding("comm-id-unreachable")
    assert "n2: the net plugin libnccl-net.so" in step.finding("net-plugin-missing")
    assert cluster.srun(*amd).value("NCCL_IB_HCA") == hcas(1)

    cluster.set_policy("[profile ofi]\nNCCL_NET = AWS Libfabric\n")
    job = cluster.sbatch(f'test "$NCCL_NET"; srun -N1 -n1 --nccl-profile=ofi,debug {STATE}/dump',
                         *nvidia, "--nccl-profile=ofi")
    assert job.value("NCCL_NET") is None
