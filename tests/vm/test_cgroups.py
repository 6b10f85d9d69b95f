# SPDX-License-Identifier: GPL-2.0-or-later
"""Slurm's cgroups, which only the guests have. Slurm kills and awaits all that is in a step's."""

SHOW = ("sh -c 'cat /proc/$(pgrep -x snccl -P $PPID)/cgroup > agent-$SLURMD_NODENAME;"
        " cat /proc/self/cgroup > task-$SLURMD_NODENAME'")


def assert_nothing_stays_behind(pair):
    for guest in pair.guests:
        guest.wait_until("[ $(pgrep -cf ^slurmstepd:) = 0 ]")
        assert guest.must("find /sys/fs/cgroup -name 'job_*'; pgrep -ax snccl || :") == ""


def test_the_agent_is_outside_the_step_and_no_cgroup_stays_behind(pair):
    """Under v1 it shares the job's freezer with slurmstepd."""
    result = pair.srun(SHOW)
    assert result.status == 0, result
    for guest in pair.guests:
        agent, task = (guest.read(f"{who}-{guest.name}") for who in ("agent", "task"))
        assert agent and "/step_" not in agent and "/step_" in task
    assert ":freezer:/slurm" in pair.vm1.read("task-vm1")
    assert pair.vm2.read("agent-vm2").endswith("/system\n")
    assert_nothing_stays_behind(pair)


def test_a_step_that_is_killed_whole_still_reports(pair):
    result = pair.srun("--nccl-report sh -c 'touch up-$SLURM_PROCID; until [ -e up-0 -a -e up-1 ];"
                       " do sleep 0.2; done; scancel $SLURM_JOB_ID; sleep 300'")
    assert "report of step" in result.err and "[report-incomplete]" not in result.err, result
    assert_nothing_stays_behind(pair)
