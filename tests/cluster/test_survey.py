# SPDX-License-Identifier: GPL-2.0-or-later
"""snccl survey through real srun, with the handshake over the rig's wire."""

import json

from rig import ib_nodes, plain_nodes, roce_nodes
from rig.hardware import CUT
from support import hcas


def lines(step, word):
    return [line.strip() for line in step.output.splitlines() if line.strip().startswith(word)]


def test_it_says_the_same_whether_the_plugin_is_on_observing_off_or_absent(start):
    nodes = roce_nodes(3, rails=4)
    nodes[0].port("mlx5_2").fabric = CUT
    cluster = start(nodes, policy="[site]\nmin-rails = 1\nfail = rail-dropped\n")
    outputs = set()
    for arguments in "", "mode=observe", "mode=off", None:
        cluster.set_plugstack(arguments)
        step = cluster.run("snccl", "survey", *cluster.whole(), "--nccl-profile=roce")
        odd, = lines(step, "ODD")
        assert step.status == 1 and "n1: mlx5_2: active but passes no RDMA traffic" in odd
        outputs.add(step.output)
    assert len(outputs) == 1 and not any(record["findings"] for record in cluster.records())


def test_the_policy_of_a_mixed_cluster_keeps_each_models_rails(start):
    nodes = ib_nodes(2) + roce_nodes(2, rails=4, first=3) + plain_nodes(1, first=5, gpus=0)
    for node in nodes[:2]:
        node.ib("mlx5_8", 3, fabric="storage")
    cluster = start(nodes)
    before = [hcas(cluster.srun("-N2", pair)) for pair in ("-wn[1-2]", "-wn[3-4]")]
    step = cluster.run("snccl", "survey", "-N5", "--json", "--write-policy", "new.conf")
    models = {model["nodes"]: len(model["rails"]) for model in json.loads(step.output)["models"]}
    assert (step.status, models) == (0, {"n[1-2]": 8, "n[3-4]": 4, "n5": 0})
    assert cluster.run("snccl", "lint", "--type=policy", "new.conf").status == 0

    cluster.set_policy(cluster.path("new.conf").read_text())
    after = [cluster.srun("-N2", pair) for pair in ("-wn[1-2]", "-wn[3-4]")]
    assert [(hcas(step), step.output) for step in after] == [(ports, "") for ports in before]
    step = cluster.run("snccl", "survey", "-N5", "--write-policy=new.conf")
    assert step.status == 2 and "new.conf exists" in step.output


def test_nodes_that_are_drained_silent_or_hung_are_named_and_the_rest_are_surveyed(start):
    nodes = ib_nodes(5, rails=2)
    nodes[2].port("mlx5_1").hung = True
    cluster = start(nodes)
    cluster.sh("scontrol update NodeName=n5 State=DRAIN Reason=test")
    prolog = cluster.write("prolog", '#!/bin/sh\n[ "$SLURMD_NODENAME" != n1 ] || exit 1\n')
    step = cluster.spawn("snccl", "survey", "-N1-9999", f"--task-prolog={prolog}").wait()
    cluster.sh("scontrol update NodeName=n5 State=RESUME")
    assert step.status == 1 and "3 nodes of 1 model; 1 is odd: n3" in step.output
    assert "n3: mlx5_1: does not answer" in lines(step, "ODD")[0]
    assert "n1: never answered" in lines(step, "LEFT OUT")[0]
    assert "n5: in the partition but not in the step" in lines(step, "left out")[0]


def test_it_takes_a_whole_job_and_reads_saved_inventories(start):
    cluster = start(ib_nodes(3, rails=2))
    step = cluster.salloc("""set -e; snccl survey; srun -N1 -n1 snccl survey
        srun -o %N.json snccl show --json; snccl survey n?.json""")
    assert step.status == 0 and step.output.count("3 nodes of 1 model; none is odd") == 3
    assert step.output.count("whether a rail is dead") == 1

    cluster.write("n2.json", "")
    step = cluster.run("snccl", "survey", "--write-policy=new.conf", "n1.json", "n2.json")
    assert step.status == 2 and "n2.json: the file holds no inventory" in step.output
    assert "1 node of 1 model" in step.output and not cluster.path("new.conf").exists()
