# SPDX-License-Identifier: GPL-2.0-or-later
"""From real steps, through syslog, to the admin's summary."""

import json
import subprocess
from pathlib import Path


from rig import DUMP, ib_nodes
from rig.layout import USER

ALERTS = Path(__file__).parents[2] / "conf/examples/prometheus-alerts.yml"


def promtool(*arguments, text=""):
    done = subprocess.run(["promtool", *arguments], input=text, text=True, capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_night_of_jobs_is_summed_up(start):
    nodes = ib_nodes(3, rails=4)
    nodes[1].port("mlx5_2").set_state("down")
    cluster = start(nodes)
    cluster.sbatch(f"srun {DUMP}; srun {DUMP}").ran()
    cluster.srun().ran()
    healthy = ["-N2", "--exclude=n2"]
    cluster.srun(*healthy).ran()
    cluster.srun(*healthy, NCCL_IB_HCA="=mlx5_0").ran()
    cluster.srun(*healthy, NCCL_IB_DISABLE="1").ran()
    cluster.check_clean()
    cluster.write("syslog", "\n".join([*cluster.syslog.lines, 'snccl: {"job":"9","st']))

    step = cluster.run("snccl", "fleet", "--json", "syslog")
    summary = json.loads(step.output)
    assert (step.status, summary["jobs"], summary["lines"]["broken"]) == (1, 5, 1)
    assert summary["steps"] == dict(all_rails=1, fewer_rails=4, tcp=1, refused=0, other=0,
                                    one_node=0)
    assert [(row["node"], row["port"], row["jobs"]) for row in summary["ports"]] == [
        ("n2", "mlx5_2", 2)]
    assert [row["node"] for row in summary["nodes"]] == ["n2"]
    assert [(row["user"], row["setting"]) for row in summary["settings"]] == [
        (USER, "NCCL_IB_DISABLE=1"), (USER, "NCCL_IB_HCA==mlx5_0")]

    assert cluster.run("snccl", "fleet", "/dev/null").status == 0
    assert cluster.run("snccl", "fleet", "missing").status == 2
    assert cluster.run("sh", "-c", "gzip < syslog | snccl fleet").status == 2
    metrics = cluster.run("sh", "-c", "snccl fleet --prometheus < syslog").output
    assert 'snccl_port_jobs_hurt{node="n2",port="mlx5_2"} 2\n' in metrics
    promtool("check", "metrics", text=metrics)


def test_prometheus_takes_the_alert_rules():
    promtool("check", "rules", ALERTS)
