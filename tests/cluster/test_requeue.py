# SPDX-License-Identifier: GPL-2.0-or-later
"""--nccl-on-fault=requeue against Slurm itself. Its words are read in tests/unit/requeue.c."""

import re

import pytest

from rig import DUMP, ib_nodes, wait_for
from support import MPIRUN

REQUEUE = "--nccl-on-fault=requeue"
SRUN = f"srun {DUMP}"
NOTE_RUN = "echo $SLURM_JOB_NODELIST >> runs"
HOLD = "touch running.$SLURMD_NODENAME; sleep .1; until [ -e go ]; do sleep .02; done"
FIRST_RUN_FAILS = f'[ "$SLURM_RESTART_COUNT" ] || {{ {HOLD}; exit 3; }}'


def with_sick(start, count, *sick, **more):
    nodes = ib_nodes(count, rails=2)
    for number in sick:
        nodes[number - 1].port("mlx5_1").set_state("down")
    return start(nodes, **more)


def submit(cluster, script, *options, **env):
    """Slurm takes the nodes with the lowest numbers."""
    cluster.write("job.sh", f"#!/bin/bash\n{NOTE_RUN}\n{script}\n")
    cluster.path("runs").unlink(missing_ok=True)
    step = cluster.spawn("sbatch", "--parsable", "-N2", "--gres=gpu:8", *options, "job.sh",
                         **env).wait()
    assert step.status == 0, step.output
    return int(step.output)


def field(cluster, job, name):
    match = re.search(rf"\b{name}=(.*?)( +\S+=|\s*$)", cluster.sh(f"scontrol -o show job {job}"))
    return match and match[1]


def finish(cluster, job):
    """Spares a requeued job its wait of two minutes, once snccl has let go of it."""
    def over():
        rows = [row.split() for row in cluster.sh("squeue -rh -o '%i %T %r'").splitlines()]
        for name, state, reason in rows:
            assert "Held" not in reason and "held" not in reason
            if (state, reason) == ("PENDING", "BeginTime") and not cluster.processes():
                # A node refuses a job in the very second in which it revoked its last run.
                cluster.sh(f"sleep 1; scontrol update JobId={name} StartTime=now || :")
        return not rows

    wait_for("the job's last run", over, 120)
    return cluster.wait_job(job)


def runs(cluster):
    return cluster.path("runs").read_text().split()


def moves(cluster):
    return [line["without"] for line in cluster.records() if line["event"] == "requeue"]


def fail_after_flap(cluster, job, *sick):
    nodes = max(2, len(sick))
    wait_for("the tasks", lambda: len(list(cluster.path("").glob("running.*"))) == nodes)
    for number in sick:
        node = cluster.nodes[number - 1]
        for state in "down", "active":
            cluster.set_port(node, node.port("mlx5_1"), state)
    cluster.write("go", "")
    return finish(cluster, job)


def wrap(cluster, program, before):
    """Returns a PATH in which the program first runs these lines."""
    file = cluster.write(f"bin/{program}",
                         f'#!/bin/bash\n{before}\nPATH=${{PATH#*:}} exec {program} "$@"\n')
    cluster.path(file).chmod(0o755)
    return f"{file.rpartition('/')[0]}:{cluster.run('printenv', 'PATH').output.strip()}"


def test_a_job_moves_before_any_task_starts_and_keeps_its_own_exclusions(start):
    cluster = with_sick(start, 4, 2)
    job = submit(cluster, f"{SRUN}\n{SRUN}", REQUEUE, "--exclude=n3", "--export=NONE")
    step = finish(cluster, job)
    assert runs(cluster) == ["n[1-2]", "n[1,4]"] and step.nodes == ["n1", "n1", "n4", "n4"]
    assert field(cluster, job, "ExcNodeList") == "n[2-3]" and moves(cluster) == ["n2"]
    # Slurm has emptied the output since.
    assert step.findings == ["job-requeued"] and "away from n2; that was move 1" in step.output


def test_the_jobs_agreement_moves_it_before_the_script_starts(start):
    cluster = with_sick(start, 3, 2, policy="[site]\non-fault = requeue\nmin-rails = 2")
    step = finish(cluster, submit(cluster, f"{MPIRUN}mpirun {DUMP}", "--open-mode=append"))
    assert runs(cluster) == ["n[1,3]"] and step.nodes == ["n1", "n3"]
    assert step.findings == ["too-few-rails", "job-requeued", "job-requeued"]


def test_steps_that_start_together_move_the_job_once(start):
    cluster = with_sick(start, 3, 2)
    script = f"for i in 1 2 3; do srun --overlap {DUMP} & done; wait"
    step = finish(cluster, submit(cluster, script, REQUEUE))
    assert set(step.nodes) == {"n1", "n3"} and moves(cluster) == ["n2"]


def test_each_way_to_ask_for_gpus_finds_room(start):
    cluster = with_sick(start, 3, 2)
    for options in ["--gpus=16 -N2", "-N2 -n4 --gpus-per-task=4 -c2 --mem-per-cpu=10",
                    "-N2 --exclusive --gpus-per-node=8 --time=5 --deadline=now+1hour"]:
        cluster.write("job.sh", f"#!/bin/sh\n{SRUN}\n")
        job = int(cluster.run("sbatch", "--parsable", REQUEUE, *options.split(), "job.sh").output)
        assert set(finish(cluster, job).nodes) == {"n1", "n3"}, options
        assert field(cluster, job, "ExcNodeList") == "n2", options


def test_a_list_of_the_users_own_moves_nothing(start):
    cluster = with_sick(start, 3, 2)
    for ports in "=mlx5_0", "=mlx5_9", "^mlx5_1":
        assert finish(cluster, submit(cluster, SRUN, REQUEUE, NCCL_IB_HCA=ports)).ran()
        assert runs(cluster) == ["n[1-2]"], ports


def test_a_job_that_cannot_move_carries_on(start):
    cluster = with_sick(start, 4, 2, policy="[site]\non-fault = requeue")
    cluster.sh("scontrol update NodeName=n4 State=drain Reason=test;"
               "scontrol update NodeName=n[1-2] AvailableFeatures=x ActiveFeatures=x")
    for option, words in [("--no-requeue", "may not be run again"), ("-wn[1-2]", "--nodelist"),
                          ("-xn3", "no other nodes"), ("-Cx", "no other nodes"),
                          ("--nccl-on-fault=warn", None), ("--reservation=r", "no other nodes")]:
        if "reservation" in option:
            cluster.sh("scontrol create reservation=r Nodes=n[1-2] Users=user StartTime=now"
                       " Duration=infinite")
        step = finish(cluster, submit(cluster, SRUN, option))
        assert step.ran() and runs(cluster) == ["n[1-2]"], option
        assert words in step.finding("job-stays") if words else step.findings == ["rail-dropped"]
    cluster.sh("scontrol delete reservation=r; scontrol update NodeName=n4 State=resume")
    assert cluster.srun("-N2").findings == cluster.salloc(SRUN, "-N2").findings == ["rail-dropped"]
    cluster.set_policy("[site]\non-fault = requeue\nmode = observe")
    assert finish(cluster, submit(cluster, "srun sleep .5", REQUEUE)).output == ""
    assert not moves(cluster)
    assert "requeue" in cluster.sbatch("true", "--nccl-on-fault=drain").output


def test_a_job_moves_three_times_whatever_else_restarts_it(start):
    cluster = with_sick(start, 6, 2, 3, 4, 5)
    for number in range(2, 7):
        cluster.sh(f"scontrol update NodeName=n{number} Weight={number}")
    own_restart = '[ "$SLURM_RESTART_COUNT" ] || { scontrol requeue $SLURM_JOB_ID; sleep 60; }'
    step = finish(cluster, submit(cluster, f"{own_restart}\n{SRUN}", REQUEUE))
    assert moves(cluster) == ["n2", "n3", "n4"] and step.nodes == ["n1", "n5"]
    assert "3 times" in step.finding("job-stays")


def test_only_the_one_task_of_an_array_moves_and_its_comment_stays(start):
    """The last task has the number of the whole array."""
    cluster = with_sick(start, 5, 4)
    job = submit(cluster, f"{SRUN}; [ $SLURM_ARRAY_TASK_ID = 1 ] || sleep 2", REQUEUE,
                 "--array=0-1", "--comment=mine")
    assert finish(cluster, job) and moves(cluster) == ["n4"]
    assert [field(cluster, f"{job}_{task}", name) for task in (0, 1)
            for name in ("Restarts", "ExcNodeList", "Comment")] == [
                "0", "(null)", "mine", "1", "n4", "mine"]


def test_all_parts_of_a_heterogeneous_job_move(start):
    cluster = with_sick(start, 4, 3)
    job = submit(cluster, f"srun {DUMP} : {DUMP}", REQUEUE, ":", "-N1", "--gres=gpu:8")
    step = finish(cluster, job)
    assert step.nodes == ["n1", "n2", "n4"]
    assert [field(cluster, f"{job}+{part}", "ExcNodeList") for part in (0, 1)] == ["n3", "n3"]


ORTED = "srun -N1 -n1 -x $SLURMD_NODENAME /bin/sh -c 'sh task.sh; true' orted"


@pytest.mark.parametrize("script, sick, moved", [
    ("srun sh task.sh; true", [2], True),
    (f": mpirun; {ORTED} & sh task.sh; status=$?; wait; exit $status", [1], True),
    ("srun -N1 -n1 -wn2 sh -c 'sh task.sh; sleep 60' & sh task.sh", [2], True),
    ("srun -N1 -n1 -wn2 sh -c 'sh task.sh; sleep 60' & sh task.sh; true", [2], False),
    ("srun sh task.sh", [1, 2, 3], False),
], ids=["step", "mpirun", "ray", "ray-ends-well", "switch"])
def test_a_failure_after_a_flap(start, script, sick, moved):
    cluster = with_sick(start, 2 * max(2, len(sick)))
    cluster.write("task.sh", FIRST_RUN_FAILS)
    job = submit(cluster, script, REQUEUE, f"-N{max(2, len(sick))}", "--open-mode=append")
    step = fail_after_flap(cluster, job, *sick)
    assert len(runs(cluster)) == 1 + moved
    assert field(cluster, job, "ExcNodeList") == (f"n{sick[0]}" if moved else "(null)")
    assert not moved or (step.status == 0 and f"without n{sick[0]}" in step.output)


def test_a_slow_controller_keeps_a_failed_job_from_ending(start):
    cluster = with_sick(start, 3)
    cluster.write("task.sh", FIRST_RUN_FAILS)
    job = submit(cluster, "srun sh task.sh", REQUEUE,
                 PATH=wrap(cluster, "sbatch", '[ "$1" != --test-only ] || sleep 6'))
    assert fail_after_flap(cluster, job, 2).status == 0 and runs(cluster) == ["n[1-2]", "n[1,3]"]


def test_without_an_answer_the_tasks_start_in_time(start):
    cluster = with_sick(start, 3, 2, plugstack="timeout=4")
    step = finish(cluster, submit(cluster, SRUN, REQUEUE,
                                  PATH=wrap(cluster, "scontrol", "exec sleep 60")))
    assert step.value("NCCL_IB_HCA") == "=mlx5_0:1" and "no answer" in step.finding("job-stays")


KILL_CALLERS = """if [[ "$*" = {} && ! -e {home}/killed ]]; then
    touch {home}/killed; victims=; pid=$PPID
    while [[ $(< /proc/$pid/comm) =~ ^(sh|snccl)$ ]]; do
        victims+=" $pid"; pid=$(awk '/^PPid/ {{print $2}}' /proc/$pid/status)
    done
    kill -9 $victims; exit 1
fi"""


def test_the_job_runs_whenever_snccl_is_killed(start):
    cluster = with_sick(start, 3, 2)
    home = cluster.write("killed", "").rpartition("/")[0]
    for command, last_run in [("show*", "n[1-2]"), ("*Comment*", "n[1-2]"), ("requeue*", "n[1-2]"),
                              ("*ExcNodeList*", "n[1,3]")]:
        cluster.path("killed").unlink()
        path = wrap(cluster, "scontrol", KILL_CALLERS.format(command, home=home))
        assert finish(cluster, submit(cluster, SRUN, REQUEUE, PATH=path)).ran(), command
        assert cluster.path("killed").exists() and runs(cluster)[-1] == last_run
