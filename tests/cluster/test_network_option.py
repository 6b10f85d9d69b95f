# SPDX-License-Identifier: GPL-2.0-or-later
"""Slurm's --network reaches the profiles that need it, from a step or from its job."""

from rig import DUMP, plain_nodes

PROFILE = "--nccl-profile=slingshot"
OPTION = "--network=disable_rdzv_get"


def recipe(step):
    return step.value("NCCL_NET_GDR_LEVEL"), step.value("FI_CXI_RDZV_PROTO")


def test_slingshot_gets_its_whole_recipe_only_with_the_option(start):
    nodes = plain_nodes(2)
    for node in nodes:
        node.slingshot("hsn0", "hsn0", f"10.150.0.{node.number}/24")
    cluster = start(nodes)

    step = cluster.srun(PROFILE)
    assert recipe(step) == (None, None) and OPTION in step.finding("network-option")
    for step in (cluster.srun(PROFILE, OPTION, "--export=NONE"),
                 cluster.srun(PROFILE, "--network", "job_vni,disable_rdzv_get"),
                 cluster.srun(PROFILE, SLURM_NETWORK="disable_rdzv_get"),
                 cluster.sbatch(f"srun {OPTION} {DUMP}", PROFILE),
                 cluster.salloc(f"srun {DUMP}", PROFILE, OPTION)):
        assert recipe(step) == ("PHB", "alt_read") and "snccl" not in step.output
    assert recipe(cluster.srun(PROFILE, command=("sh", "-c", DUMP, OPTION))) == (None, None)
    assert cluster.srun(PROFILE, "-N1").output == ""
