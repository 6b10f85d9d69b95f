# SPDX-License-Identifier: GPL-2.0-or-later
"""The fabric fails while a step runs. What counts as a fault is in the unit tests of lib/watch."""

import time

from rig import ib_nodes, wait_for

# A step that ends well within 100 ms gets no last reading.
HOLD = "touch running.$SLURMD_NODENAME; sleep .1; until [ -e go ]; do sleep .02; done"
FAILS = ["sh", "-c", f"{HOLD}; exit 3"]


def hold(cluster, running, *nodes):
    wait_for("the tasks", lambda: all(cluster.path(f"running.{node}").exists() for node in nodes))
    return running


def release(cluster, running):
    cluster.write("go", "")
    step = running.wait()
    cluster.wait_idle()
    for file in [cluster.path("go"), *cluster.path("").glob("running.*")]:
        file.unlink()
    return step


def flap(cluster, node, name="mlx5_1"):
    for state in "down", "active":
        cluster.set_port(node, node.port(name), state)


def logged_faults(cluster):
    return [line for line in cluster.syslog.lines if '"event":"fault"' in line]


def test_a_hanging_step_is_told_once_and_holds_no_port(start):
    """n2 loses the interface by which it would have said so."""
    cluster = start(ib_nodes(3, rails=2))
    _, n2, n3 = cluster.nodes
    running = hold(cluster, cluster.spawn_srun(command=["sh", "-c", HOLD]), "n1", "n2", "n3")
    assert "snccl" not in cluster.sh("ss -Hltnp")
    wait_for("the probes", lambda: 3 == sum(
        "snccl" in line and "keepalive" in line for line in cluster.sh("ss -Htnop").splitlines()))
    cluster.set_port(n3, n3.port("mlx5_1"), "down")
    cluster.sh("nft 'table inet wall { chain in { type filter hook input priority 0; drop; };"
               " chain out { type filter hook output priority 0; drop; }; }'", on=n2.name)
    try:
        wait_for("the warnings", lambda: running.output.count("snccl:") >= 2, 15)
    finally:
        cluster.sh("nft flush ruleset", on=n2.name)
    step = release(cluster, running)
    assert (step.status, sorted(step.findings)) == (0, ["link-down", "node-unreachable"])
    assert "n3: mlx5_1 went down" in step.output and "--exclude=n3 " in step.output
    assert "n2: eth0 has not answered" in step.output and "--exclude=n2 " in step.output
    assert len(logged_faults(cluster)) == 2


def test_errors_are_told_only_if_some_task_fails_or_is_cancelled(start):
    cluster = start(ib_nodes(2, rails=2))
    n2 = cluster.nodes[1]

    def with_errors(end, errors):
        running = cluster.spawn_srun(command=["sh", "-c", f"{HOLD}; {end}"])
        hold(cluster, running, "n1", "n2")
        cluster.sysfs[n2].count(n2.port("mlx5_0"), symbol_error=errors)
        return running

    assert release(cluster, with_errors("true", 5000)).output == ""
    wait_for("the line in syslog", lambda: logged_faults(cluster))
    assert "snccl" not in release(cluster, with_errors("exit 3", 0)).output
    step = release(cluster, with_errors("[ $SLURMD_NODENAME = n2 ] || exit 3", 5000))
    assert step.status == 3 and "n2: mlx5_0" in step.finding("link-errors")
    running = with_errors("true", 5000)
    cluster.sh("scancel --partition=main")
    assert running.wait().findings == ["link-errors"]


def test_a_port_that_loses_packets_is_logged_and_named_in_a_report(start):
    cluster = start(ib_nodes(2, rails=2))
    n2 = cluster.nodes[1]

    def with_losses(*options):
        running = cluster.spawn_srun(*options, command=["sh", "-c", HOLD])
        hold(cluster, running, "n1", "n2")
        cluster.sysfs[n2].count(n2.port("mlx5_1"), port_rcv_errors=5000)
        return release(cluster, running)

    assert with_losses().output == ""
    wait_for("the line in syslog", lambda: "link-errors" in "".join(cluster.syslog.lines))
    assert "n2: mlx5_1 counted 5000 lost" in with_losses("--nccl-report").finding("link-errors")


def test_a_job_on_one_node_has_no_link_to_lose(start):
    cluster = start(ib_nodes(2, rails=2))
    running = hold(cluster, cluster.spawn_srun("-N1", "-wn1", command=FAILS), "n1")
    flap(cluster, cluster.nodes[0])
    step = release(cluster, running)
    assert (step.status, step.findings, logged_faults(cluster)) == (3, [], [])


def test_steps_and_scripts_without_a_coordinator_are_told_once(start):
    cluster = start(ib_nodes(3, rails=2))
    n1, n2, _ = cluster.nodes
    cluster.set_plugstack(None, on=["head"])
    running = hold(cluster, cluster.spawn_srun(command=FAILS), "n1", "n2", "n3")
    flap(cluster, n2)
    assert sorted(release(cluster, running).findings) == ["link-flapped", "no-coordinator"]
    cluster.set_plugstack()

    hold_step = f"sh -c '{HOLD}'"
    for nodes, script, node in [(3, f"srun {hold_step}", n1), (3, f": mpirun; {HOLD}", n1),
                                (3, f"srun -N1 -n1 -wn2 {hold_step}", n2),
                                (3, f"srun -N2 -n2 -wn2,n3 {hold_step}", n2)]:
        cluster.write("job.sh", f"#!/bin/sh\n{script}\nexit 3\n")
        running = cluster.spawn("sbatch", "--parsable", *cluster.whole(), f"-N{nodes}", "job.sh")
        hold(cluster, running, node.name)
        flap(cluster, node)
        step = cluster.wait_job(int(release(cluster, running).output))
        assert (step.status, step.findings) == (3, ["link-flapped"]), script
        assert f"--exclude={node.name} " in step.output


def test_a_script_does_not_take_what_its_step_told_for_news_of_its_own(start):
    cluster = start(ib_nodes(3, rails=2))
    cluster.write("job.sh", f"#!/bin/sh\nsrun sh -c '{HOLD}'\nexit 3\n")
    running = cluster.spawn("sbatch", "--parsable", *cluster.whole(), "job.sh")
    hold(cluster, running, "n1", "n2", "n3")
    for node in cluster.nodes:
        cluster.set_port(node, node.port("mlx5_1"), "down")
    step = cluster.wait_job(int(release(cluster, running).output))
    assert step.findings == ["switch-suspected"]


def test_a_script_that_ends_waits_for_the_last_words_of_its_steps(start):
    """Under proctrack/cgroup nothing could be said later. Here srun and its tasks live on."""
    cluster = start(ib_nodes(2, rails=2))
    n2 = cluster.nodes[1]
    cluster.write("task.sh", f"trap '' TERM; {HOLD}")
    cluster.write("job.sh", "#!/bin/sh\nsetsid srun sh task.sh &\n"
                            "until [ -e end ]; do sleep .02; done")
    running = hold(cluster, cluster.spawn("sbatch", *cluster.whole(), "job.sh"), "n1", "n2")
    cluster.sysfs[n2].count(n2.port("mlx5_0"), symbol_error=5000)
    cluster.write("end", "")
    wait_for("the job to end", lambda: "RUNNING" not in cluster.sh("squeue --format=%T"))
    assert cluster.path("slurm-1.out").read_text().count("[link-errors]") == 1
    release(cluster, running)


def test_an_observer_only_logs_and_a_site_can_switch_it_off(start):
    cluster = start(ib_nodes(2, rails=2))
    for steps, policy in enumerate(["watch = off", "mode = observe"], 1):
        assert not logged_faults(cluster)
        cluster.set_policy(f"[site]\n{policy}")
        running = hold(cluster, cluster.spawn_srun(command=FAILS), "n1", "n2")
        wait_for("the agreement", lambda: len(cluster.records()) == steps)
        if policy == "watch = off":
            wait_for("the coordinator to end", lambda: len(cluster.processes()) == 2)
        else:
            time.sleep(1)  # an observer takes its first reading after the agreement
        flap(cluster, cluster.nodes[1])
        assert "snccl" not in release(cluster, running).output
    assert "mlx5_1" in logged_faults(cluster)[0]
