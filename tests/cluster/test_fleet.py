# SPDX-License-Identifier: GPL-2.0-or-later
"""From real steps, through syslog, to the admin's summary."""

import json
import subprocess
from pathlib import Path


from rig import DUMP, ib_nodes, wait_for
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


def test_a_flap_under_the_one_node_steps_of_a_job_is_their_switch(start):
    nodes = ib_nodes(3, rails=2)
    cluster = start(nodes)
    # The watcher takes its first reading just after the tasks have started.
    task = "sleep 0.5; touch up.$SLURMD_NODENAME; until [ -e go ]; do sleep 0.05; done"
    job = cluster.spawn("salloc", *cluster.whole(), "sh", "-c", 'eval "$(snccl env)"; '
                        f"for n in n1 n2 n3; do srun -N1 -n1 -w $n sh -c '{task}' & done; wait")
    for node in nodes:
        wait_for("its step", cluster.path(f"up.{node.name}").exists)
    for node in nodes:
        for state in "down", "active":
            cluster.set_port(node, node.port("mlx5_1"), state)
    cluster.write("go", "")
    job.wait()
    cluster.check_clean()
    cluster.write("syslog", "\n".join(cluster.syslog.lines))

    summary = json.loads(cluster.run("snccl", "fleet", "--json", "syslog").output)
    assert [(row["nodes"], row["ports"], row["jobs"]) for row in summary["shared"]] == [
        ("n[1-3]", "mlx5_1", 1)]
    assert (summary["nodes"], summary["lines"]["broken"]) == ([], 0)
