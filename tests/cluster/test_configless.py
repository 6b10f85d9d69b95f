# SPDX-License-Identifier: GPL-2.0-or-later
"""A cluster whose nodes get Slurm's files from slurmctld, which does not hand out snccl.conf."""

from rig import STATE, roce_nodes
from support import hcas

POLICY = "[site]\nNCCL_IB_TC = 96\n"


def test_a_configless_cluster_hands_out_the_plugin_but_not_the_policy(start):
    cluster = start(roce_nodes(2, rails=2), policy=POLICY, configless=True)
    handed_out = cluster.sh(f"test ! -e /etc/slurm; ls {STATE}/n1/spool/conf-cache", on="n1")
    assert "plugstack.conf" in handed_out.split() and "snccl.conf" not in handed_out.split()

    without = cluster.srun()
    assert (without.value("NCCL_IB_HCA"), without.value("NCCL_IB_TC")) == (hcas(0, 1), None)
    assert "n[1-2]" in without.finding("policy-missing")

    cluster.set_policy(POLICY)
    for step in cluster.srun(), cluster.sbatch(f"srun {STATE}/dump"):
        assert (step.value("NCCL_IB_HCA"), step.value("NCCL_IB_TC")) == (hcas(0, 1), "96")
        assert step.output == ""
