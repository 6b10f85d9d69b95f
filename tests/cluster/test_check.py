# SPDX-License-Identifier: GPL-2.0-or-later
"""snccl check through real srun. The traffic is real TCP, or RDMA over the rig's wire."""

import errno
import json
import signal

import pytest

from rig import ib_nodes, plain_nodes, roce_nodes, wait_for
from rig.hardware import CUT
from rig.wire import rewire, take_connections

ALL_REDUCE = """#!/bin/sh
[ "$SLURM_PROCID" = 0 ] || exit 0
echo "$* $NCCL_SOCKET_IFNAME" > arguments
for rank in $(seq 0 15); do echo "#  Rank $rank Group 0 Pid 1 on n1 device 0 [0000:1a:00] GPU"; done
echo '# size count type redop root time algbw busbw #wrong time algbw busbw #wrong'
echo '2147483648 536870912 float sum -1 1.6e+06 1.33 2.50 0 1.6e+06 1.33 2.49 0'
echo '# Avg bus bandwidth    : 2.495'
"""


def with_fast_network(count):
    nodes = plain_nodes(count)
    for node in nodes:
        node.link("fast", "fast", f"10.9.0.{node.number}/24", speed=100000, mtu=9000)
    return nodes


def check(cluster, *options, **env):
    return cluster.run("snccl", "check", *cluster.whole(), *options, **env)


def problems(step):
    return [line for line in step.output.splitlines() if line.startswith("PROBLEM")]


def test_a_healthy_cluster_passes_on_the_agreed_network_without_asking_for_gpus(start):
    step = start(with_fast_network(3)).run("snccl", "check", "-N3", "--json")
    report = json.loads(step.output)
    assert (step.status, report["ok"], report["exclude"]) == (0, True, None)
    for number, node in enumerate(report["nodes"], 1):
        port, = node["ports"]
        assert (port["name"], port["address"], port["status"]) == ("fast", f"10.9.0.{number}", "ok")
        assert port["gbps"] > 0 and port["round_trip_us"] > 0


def test_dead_and_narrow_paths_are_told_apart_and_blamed_on_their_nodes(start):
    nodes = with_fast_network(15)
    nodes[3].firewall("iifname fast")
    nodes[8].firewall("iifname fast meta length gt 1500")
    step = check(start(nodes), NCCL_SOCKET_IFNAME="fast")
    found = [line for line in problems(step) if "[rail-" in line]
    assert step.status == 1 and len(found) == 2
    assert "n4: fast passes no traffic" in found[0]
    assert "n9: fast passes small messages but not large ones" in found[1]
    assert step.output.endswith("--exclude=n[4,9]\n")


def test_a_slow_node_is_blamed_and_its_partners_are_not(start):
    nodes = with_fast_network(4)
    nodes[1].commands.append("tc qdisc add dev fast root tbf rate 20mbit burst 32k latency 50ms")
    step = check(start(nodes))
    problem, = problems(step)
    assert "n2: fast is slow" in problem and step.output.endswith("--exclude=n2\n")


@pytest.mark.parametrize("options", [[], ["-n6"], ["--ntasks-per-node=4"]])
def test_inside_an_allocation_it_takes_each_node_once(start, options):
    step = start(plain_nodes(3)).salloc("SLURM_LABELIO=1 snccl check", *options)
    assert step.status == 0 and step.output.startswith("3 nodes, TCP\n")


def test_in_a_batch_job_that_exports_nothing_it_still_agrees(start, prefix):
    step = start(with_fast_network(2)).sbatch(
        f"PATH=/usr/bin {prefix}/bin/snccl check --json", "--export=NONE")
    assert [len(node["ports"]) for node in json.loads(step.output)["nodes"]] == [1, 1]


def test_progress_shows_on_a_terminal_and_is_wiped_before_the_result(start):
    step = start(plain_nodes(2)).run("script", "-qec", "snccl check -N2", "/dev/null")
    assert step.status == 0 and "\r\033[Kround 1: measuring eth0" in step.output
    assert "\r\033[K2 nodes, TCP" in step.output


def test_it_warns_when_the_plugin_set_nothing_unless_the_user_opted_out(start):
    def warnings(step):
        assert step.status == 0
        return [line for line in step.output.splitlines() if line.endswith("[no-settings]")]

    cluster = start(plain_nodes(2))
    assert not warnings(check(cluster))
    assert not warnings(check(cluster, "--nccl-profile=none"))
    assert not warnings(cluster.salloc("snccl check", "--nccl-profile=none"))
    assert not warnings(check(cluster, "--nccl-profile", "none"))
    assert not warnings(cluster.sbatch("snccl check", "--nccl-profile=none"))
    for arguments in "mode=observe", "mode=off", None:
        cluster.set_plugstack(arguments)
        warning, = warnings(check(cluster))
        assert warning.startswith("warning: n[1-2]: plugin: it set nothing")


def test_while_observing_the_hosts_rails_are_judged_and_not_their_storage_ports(start):
    nodes = ib_nodes(3, rails=4, gpus=4)
    for node in nodes:
        node.ib("mlx5_8", 8, rate=100)
    nodes[2].port("mlx5_1").set_state("down")
    step = check(start(nodes, plugstack="mode=observe"))
    state, = [line for line in step.output.splitlines() if line.endswith("[port-state]")]
    assert "n3: mlx5_1:1: down" in state


def test_what_stops_a_job_is_a_problem_of_the_check(start):
    step = check(start(plain_nodes(2)), "--nccl-profile=ib")
    assert step.status == 1 and problems(step)[0].endswith("[fabric-missing]")


def test_a_port_that_cannot_carry_traffic_is_never_ok(start):
    nodes = ib_nodes(2, rails=1)
    for node in nodes:
        node.port("mlx5_0").create_fault = errno.ENOMEM
    step = check(start(nodes))
    assert step.status == 1
    assert any("n[1-2]: mlx5_0 cannot be opened" in line for line in problems(step))
    assert "--exclude" not in step.output


def test_rdma_faults_are_named_whether_the_launch_or_the_traffic_finds_them(start):
    nodes = ib_nodes(3, rails=2)
    for port in (port for node in nodes for port in node.ports):
        port.pkeys = (0x7FFF, 0x8012)
    cluster = start(nodes, policy="[site]\npkey = 0x8012\nquiet = rail-dropped\n")
    rewire(cluster, nodes[2], nodes[2].port("mlx5_1"), fabric=CUT)
    step = check(cluster, NCCL_NET="gIB")
    problem, = problems(step)
    assert "n3: mlx5_1 passes no traffic" in problem and step.output.endswith("--exclude=n3\n")
    assert {each["partition"] & 0x7FFF for each in take_connections(cluster)} == {0x12}

    cluster.set_port(nodes[2], nodes[2].port("mlx5_1"), "down")
    step = check(cluster)
    problem, = problems(step)
    assert problem.endswith("[rail-dropped]") and step.output.endswith("--exclude=n3\n")

    cluster.set_policy("[site]\nmin-rails = 2\n")
    report = json.loads(cluster.run("sh", "-c", "snccl check -N3 --json 2>/dev/null").output)
    assert (report["ok"], report["complete"], report["exclude"]) == (False, False, "n3")


@pytest.mark.parametrize("gpus", ["--gres=gpu:8", "--gpus=24"])
def test_it_takes_a_whole_job_from_anywhere_and_beside_a_running_step(start, gpus):
    cluster = start(plain_nodes(3))
    script = """
        srun sh -c 'touch started; sleep 60' 2>/dev/null &
        until [ -e started ]; do sleep 0.1; done
        snccl check
        env -i PATH="$PATH" snccl check --jobid="$SLURM_JOB_ID"
        snccl check --exclude=n3
        kill $!"""
    step = cluster.run("salloc", "--quiet", "-N3", "--exclusive", gpus, "bash", "-ec", script)
    assert step.output.count("3 nodes, TCP\n") == step.output.count("No problems") == 2
    assert "unknown: n3: in the job, but not in the check's step [not-tested]" in step.output


def test_sruns_refusal_is_passed_on_as_bad_usage(start):
    cluster = start(plain_nodes(1))
    step = cluster.run("snccl", "check", "--partition=nowhere")
    assert step.status == 2 and "nvalid partition" in step.output
    step = cluster.run("snccl", "check", "--output=file")
    assert step.status == 2 and "does not go with a check" in step.output


def tasks(cluster):
    return {process.host: process for process in cluster.processes()
            if process.argv[1:3] == ["check", "--node"]}


def start_slow_check(start):
    """Its tasks are running, and will be for some seconds."""
    nodes = with_fast_network(4)
    nodes[0].firewall("iifname fast")
    cluster = start(nodes)
    running = cluster.spawn("snccl", "check", "-N4", NCCL_SOCKET_IFNAME="fast")
    wait_for("the tasks", lambda: len(tasks(cluster)) == 4)
    wait_for("traffic", lambda: cluster.sh("ss -Htnp state syn-sent", on="n1").count(
        f"pid={tasks(cluster)['n1'].pid},"))
    return cluster, running


def test_a_node_that_freezes_is_given_up_and_the_rest_are_judged(start):
    cluster, running = start_slow_check(start)
    cluster.kill(tasks(cluster)["n3"], how=signal.SIGSTOP)
    step = running.wait()
    assert any("n3: stopped answering" in line for line in problems(step))
    assert step.status == 1 and step.output.endswith("--exclude=n[1,3]\n")


def test_a_cancelled_check_blames_nobody(start):
    cluster, running = start_slow_check(start)
    cluster.sh("scancel --name=snccl-check")
    step = running.wait()
    assert step.status == 1 and "the step ended before the check did" in step.output
    assert "--exclude" not in step.output.splitlines()[-1]


def test_a_killed_check_leaves_no_job(start):
    cluster, running = start_slow_check(start)
    cluster.kill(*(process for process in cluster.processes()
                   if process.host == "head" and "check" in process.argv))
    assert running.wait().status != 0
    cluster.wait_idle(20)


def test_nccl_tests_run_under_the_agreed_settings_beside_the_line_rate(start):
    cluster = start(plain_nodes(2))
    step = check(cluster, "--nccl-tests", cluster.write("all_reduce_perf", ALL_REDUCE))
    assert step.status == 0
    assert ("all-reduce of 2048 MiB over 16 GPUs: bus bandwidth 2.5 GB/s,"
            " 80% of the rails' line rate of 3.1 GB/s") in step.output
    assert cluster.path("arguments").read_text().endswith("-g 8 eth0\n")

    step = check(cluster, "--nccl-tests=/bin/false")
    assert step.status == 1 and "/bin/false ended with status 1" in problems(step)[0]


def local(cluster, *options):
    return cluster.run("snccl", "check", "--local", "--config=/etc/slurm/snccl.conf", *options,
                       on="n1")


def test_a_local_check_fails_on_a_rail_that_is_down_unless_the_policy_leaves_it_out(start):
    node, = roce_nodes(1)
    cluster = start([node])
    assert local(cluster).status == 0

    cluster.set_port(node, node.port("mlx5_5"), "down")
    step = local(cluster)
    assert step.status == 1 and "--exclude" not in step.output
    problem, = problems(step)
    assert "n1: mlx5_5:1: down" in problem
    assert problems(cluster.srun(command=["snccl", "check", "--local"])) == [problem]

    cluster.set_policy("[site]\nexclude-hcas = mlx5_5\n")
    assert local(cluster).status == 0
    assert cluster.srun(command=["snccl", "check", "--local"]).status == 0
    cluster.set_policy("[site]\nexclude-hcas = mlx5_5\nmin-rails = 8\n")
    assert problems(local(cluster))[0].endswith("[too-few-rails]")
    cluster.set_policy("")
    assert problems(local(cluster, "--nccl-profile=ib"))[0].endswith("[fabric-missing]")


def test_a_local_check_does_not_fail_a_node_for_ports_that_were_never_cabled(start):
    node, = ib_nodes(1, rails=4)
    node.ib("second_port", 0, card=node.port("mlx5_0"), state="down")
    node.ib("storage", 8, state="down")
    cluster = start([node])
    step = local(cluster)
    assert step.status == 0 and "unknown: n1: second_port:1: down, and perhaps never" in step.output

    cluster.set_policy("[site]\nhcas = mlx5_*, second_port\n")
    assert local(cluster).status == 1


def test_a_local_check_judges_the_sites_class(start):
    node, = roce_nodes(1, rails=1)
    node.port("mlx5_0").forced_class = 96
    cluster = start([node], policy="[site]\ndscp = 26\n")
    report = json.loads(local(cluster, "--json").output)
    assert report["nodes"][0]["traffic_class"] == 104
    assert "class-override" in [remark["code"] for remark in report["remarks"]]

    cluster.set_policy("[site]\ndscp = 104\n")
    step = local(cluster)
    assert step.status == 2 and "snccl.conf:2" in step.output
