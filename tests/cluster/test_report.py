# SPDX-License-Identifier: GPL-2.0-or-later
"""srun --nccl-report. The ports' counters are advanced by hand, and TCP traffic is real."""

import os
import re
import signal
from pathlib import Path

import pytest

from rig import ib_nodes, plain_nodes, roce_nodes, wait_for

GB = 10**9
HOLD = ("/bin/sh", "-c", "touch running.$SLURMD_NODENAME; until [ -e go ]; do sleep .02; done")

# The two tasks send each other 100 MB, between the addresses that start with the argument.
EXCHANGE = """
import os, socket, sys, threading, time
first = (sys.argv[1] + ".1", 5000)
if os.environ["SLURM_PROCID"] == "0":
    peer = socket.create_server(first).accept()[0]
else:
    peer = socket.socket()
    for _ in range(1000):
        if not peer.connect_ex(first):
            break
        time.sleep(.02)
threading.Thread(target=peer.sendall, args=[bytes(10**8)]).start()
assert len(peer.makefile("rb").read(10**8)) == 10**8
"""


def begin(cluster, *options, nodes=None):
    """Starts a step with a report, and returns once its tasks run."""
    for file in [cluster.path("go"), *cluster.path("").glob("running.*")]:
        file.unlink(missing_ok=True)
    running = cluster.spawn_srun("--nccl-report", *options, command=HOLD)
    wait_for("the tasks", lambda: len(list(cluster.path("").glob("running.*")))
             == (nodes or len(cluster.nodes)))
    return running


def end(cluster, running):
    cluster.write("go", "")
    return running.wait()


def load_rails(cluster, size=GB):
    for node in cluster.nodes:
        for port in node.ports:
            cluster.count_traffic(node, port, size)


def row(step, path):
    """The cells that follow this path's name."""
    line, = re.findall(rf"^snccl:   {path}  +(.*?)\r?$", step.output, re.MULTILINE)
    return re.split("  +", line)


def exchange(cluster, network, *options, **env):
    script = cluster.write("exchange.py", EXCHANGE)
    step = cluster.srun("--nccl-report", *options, command=["python3", script, network], **env)
    assert step.status == 0
    return step


def test_only_the_bytes_sent_during_the_step_are_reported(start):
    cluster = start(ib_nodes(3, rails=2))
    load_rails(cluster, 7 * GB)
    for job, options in enumerate([[], ["--nccl-profile=none"], ["--gres=none"],
                                   ["--export=NONE"]], 1):
        running = begin(cluster, *options)
        load_rails(cluster)
        step = end(cluster, running)
        assert (step.status, step.findings) == (0, [])
        assert f"report of step {job}.0 on n[1-3]" in step.output
        assert row(step, "rail mlx5_1") == ["3.00 GB", "3", "1.00 GB", "1.00 GB", "1.00 GB"]
        assert "other" not in step.output


def test_a_report_changes_no_variable_and_an_idle_step_raises_no_alarm(start):
    cluster = start(roce_nodes(2, rails=2), policy="[site]\nNCCL_DEBUG = WARN")
    for options in [], ["--gres=none"]:
        plain, step = cluster.srun(*options), cluster.srun("--nccl-report", *options)
        assert (plain.output, step.findings, step.exported) == ("", [], plain.exported)
        assert row(step, "rail mlx5_0")[0] == "0 B"
        assert "n[1-2]: the bytes of each priority are unknown" in step.output
        assert not any("report" in name.lower() for name in step.tasks[0].env)


def test_tcp_beside_working_rails_is_news_unless_the_profile_asks_for_it(start):
    cluster = start(ib_nodes(2, rails=1))
    step = exchange(cluster, "10.0.0")
    assert "n[1-2]: the data went over TCP on eth0" in step.finding("data-over-tcp")
    assert re.fullmatch(r"20\d MB", row(step, "interface eth0")[0])
    assert exchange(cluster, "10.0.0", "--nccl-profile=tcp").findings == []


@pytest.mark.parametrize("name", ["tx_prio{}_bytes", "tx_bytes_pri{}"])
def test_the_priorities_and_rdma_bytes_of_a_bonds_members_are_added_up(start, name):
    node, = roce_nodes(1, rails=1)
    port = node.port("mlx5_0")
    bond = node.bond("bond0", "rail0", *port.link.addresses, speed=200000)
    port.link.addresses, bond.lower = [], [port.link, bond.lower[0]]
    cluster = start([node])
    preloaded = cluster.path("/etc/ld.so.preload").read_text()
    ethtool = cluster.compile(Path(__file__).with_name("ethtool.c"))
    cluster.write_etc("ld.so.preload", f"{ethtool} {preloaded}")

    def count(size):
        for member in bond.lower:
            cluster.write_etc(f"statistics/{member.name}", "".join(
                [f"tx_vport_rdma_unicast_bytes {size}\n",
                 *(f"{name.format(i)} {size if i == 3 else 5}\n" for i in range(8))]))

    count(GB)
    running = begin(cluster)
    count(3 * GB)
    step = end(cluster, running)
    assert row(step, "rail mlx5_0") == row(step, "priority 3") == ["4.00 GB"]
    assert "priority 0" not in step.output


def test_every_kind_of_step_reports_but_not_those_nested_in_it(start):
    cluster = start(ib_nodes(3, rails=1))
    step = cluster.sbatch("""
        srun -N1 -n1 --nccl-report true
        srun -N2 -n2 -w n[2-3] --nccl-report true
        srun -N1 -n1 -wn1 --nccl-report srun --overlap -N1 -n1 -wn1 true
        srun true""")
    assert re.findall(r"report of step (\S+) on (\S+),", step.output) == [
        ("1.1", "n1"), ("1.2", "n[2-3]"), ("1.3", "n1")]
    assert step.findings == []
    for options in (["--nccl-report", "-N1", "true", ":", "-N2", "true"],
                    ["-N1", "true", ":", "-N1", "true", ":", "--nccl-report", "-N1", "true"]):
        step = cluster.run("srun", *options)
        assert (row(step, "rail mlx5_0")[1], step.findings) == ("3", [])


def test_sbatch_salloc_and_the_policy_switch_it_on(start):
    cluster = start(ib_nodes(2, rails=1))

    def reported(step):
        assert (step.status, step.findings) == (0, [])
        return re.findall(r"report of step \d+\.(\w+) on (\S+),", step.output)

    for run in cluster.sbatch, cluster.salloc:
        assert [nodes for _, nodes in reported(run("srun true", "--nccl-report"))] == ["n[1-2]"]
    assert reported(cluster.sbatch("true", "-N1", "-wn1", "--nccl-report")) == [("batch", "n1")]
    cluster.set_policy("[site]\nreport = on")
    assert reported(cluster.srun()) == [("0", "n[1-2]")]
    assert reported(cluster.srun("-N1", "-wn2")) == [("0", "n2")]
    assert reported(cluster.srun("--gres=none")) == []


def test_a_step_that_fails_or_is_cancelled_still_reports(start):
    cluster = start(ib_nodes(2, rails=1))
    step = cluster.srun("--nccl-report", command=["sh", "-c", "exit 3"])
    assert (step.status, row(step, "rail mlx5_0")[1]) == (3, "2")

    def interrupt():
        srun = min(cluster.processes("srun"), key=lambda process: process.pid)
        cluster.kill(srun, how=signal.SIGTERM)

    for cancel in lambda: cluster.sh("scancel --partition=main"), interrupt:
        running = begin(cluster)
        load_rails(cluster)
        cancel()
        step = running.wait()
        assert (row(step, "rail mlx5_0")[0], step.findings) == ("2.00 GB", [])


def test_an_srun_that_gives_up_on_its_tasks_asks_for_the_counters(start):
    cluster = start(ib_nodes(3, rails=1))
    running = begin(cluster)
    wait_for("the ports to be freed", lambda: "snccl" not in cluster.sh("ss -Hltnp"))
    frozen = [*(process for process in cluster.processes("slurmstepd") if process.host != "n1"),
              *(process for process in cluster.processes() if process.host == "n3")]
    cluster.kill(*frozen, how=signal.SIGSTOP)
    load_rails(cluster)
    cluster.kill(min(cluster.processes("srun"), key=lambda process: process.pid))
    try:
        wait_for("the report", lambda: "[report-incomplete]" in running.output)
    finally:
        cluster.kill(*frozen, how=signal.SIGCONT)
    step = end(cluster, running)
    assert row(step, "rail mlx5_0")[:2] == ["2.00 GB", "2"]
    assert "n3: the counters did not come in time" in step.finding("report-incomplete")


def test_the_report_follows_a_terminals_output(start):
    step = start(ib_nodes(1, rails=1)).run(
        "script", "-qec", "srun --pty --gres=gpu:1 --nccl-report echo last", "/dev/null")
    assert re.search(r"last\r\n.*report of step 1.0 on n1, over \d+ s:\r\n", step.output, re.S)


@pytest.mark.parametrize("how, fact", [(signal.SIGKILL, "the agent died"),
                                       (signal.SIGSTOP, "")], ids=["killed", "stopped"])
def test_a_node_that_does_not_report_is_named(start, how, fact):
    cluster = start(ib_nodes(3, rails=1))
    running = begin(cluster)
    wait_for("the ports to be freed", lambda: "snccl" not in cluster.sh("ss -Hltnp"))
    cluster.kill(*(agent for agent in cluster.processes() if agent.host == "n2"), how=how)
    load_rails(cluster)
    step = end(cluster, running)
    assert (step.status, row(step, "rail mlx5_0")[:2]) == (0, ["2.00 GB", "2"])
    assert f"n2: {fact}" in step.finding("report-incomplete")


def test_a_counter_that_hangs_or_is_reset_is_unknown(start):
    cluster = start(ib_nodes(3, rails=2))
    load_rails(cluster)
    running = begin(cluster)
    load_rails(cluster)
    _, n2, n3 = cluster.nodes
    cluster.count_traffic(n2, n2.port("mlx5_0"), -2 * GB)
    sysfs = cluster.sysfs[n3]
    file = sysfs.root / "sys" / sysfs.port_folder(n3.port("mlx5_0")) / "counters/port_xmit_data"
    file.unlink()
    os.mkfifo(file)
    step = end(cluster, running)
    assert row(step, "rail mlx5_0")[-1] == "unknown on n[2-3]"
    assert (row(step, "rail mlx5_1")[0], step.findings) == ("3.00 GB", [])


def test_another_job_on_a_node_is_mentioned(start):
    cluster = start(ib_nodes(2, rails=1))
    running = begin(cluster, "--gres=gpu:1")
    other = cluster.spawn("srun", "-w", "n2", "sh", "-c",
                          "touch other; until [ -e stop ]; do sleep .02; done")
    wait_for("the other job", cluster.path("other").exists)
    assert "n2: other jobs ran there" in end(cluster, running).output
    cluster.write("stop", "")
    other.wait()


def test_it_is_silent_where_snccl_is_not_on(start):
    cluster = start(ib_nodes(2, rails=1))
    for mode in "observe", "off":
        for plugstack, policy in (f"mode={mode}", ""), ("", f"[site]\nmode = {mode}"):
            cluster.set_plugstack(plugstack)
            cluster.set_policy(policy)
            step = cluster.srun("--nccl-report")
            assert (step.status, step.output) == (0, "")


def test_a_refused_step_has_no_report(start):
    step = start(plain_nodes(2)).srun("--nccl-report", "--nccl-profile=ib")
    assert step.findings == ["fabric-missing"] and "report of" not in step.output


def test_a_slurm_that_signals_and_kills_the_agent_too_loses_no_report(start):
    cluster = start(ib_nodes(2, rails=1), slurm_conf="ProctrackType=proctrack/linuxproc")
    running = cluster.spawn_srun("--nccl-report", "--ntasks-per-node=2", command=[
        "sh", "-c", "trap exit USR1; touch running.$SLURM_PROCID; while :; do sleep .02; done"])
    wait_for("the tasks", lambda: len(list(cluster.path("").glob("running.*"))) == 4)
    cluster.count_traffic(cluster.nodes[0], cluster.nodes[0].ports[0], GB)
    cluster.sh("scancel --signal=USR1 1.0")
    step = running.wait()
    assert step.findings.count("report-incomplete") == 0
    assert row(step, "rail mlx5_0")[:2] == ["1.00 GB", "2"]
