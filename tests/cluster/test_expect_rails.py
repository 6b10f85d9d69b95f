# SPDX-License-Identifier: GPL-2.0-or-later
"""expect-rails, which must hold on a node that has no memory of its lost card."""

from rig import ib_nodes


def test_a_node_that_booted_without_a_named_rail_is_sick(start):
    node = ib_nodes(1, rails=2)[0]
    cluster = start([node])
    for expected, status in ((2, 0), (3, 1)):
        cluster.set_policy(f"[site]\nhcas = mlx5_0, mlx5_1, mlx5_2\nexpect-rails = {expected}\n")
        health = cluster.spawn("snccl", "health", on=node.name, uid=0,
                               SLURMD_NODENAME=node.name).wait()
        assert health.status == status
    assert "lacks mlx5_2" in health.output
