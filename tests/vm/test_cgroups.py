# SPDX-License-Identifier: GPL-2.0-or-later
"""Slurm's cgroups, which only the guests have. Slurm kills and awaits all that is in a step's."""


def test_the_agent_is_outside_the_job_and_no_cgroup_stays_behind(pair):
    result = pair.srun("sh -c 'cat /proc/$(pgrep -x snccl -P $PPID)/cgroup /proc/self/cgroup'")
    assert sorted(line.rsplit("/", 1)[1] for line in result.out.splitlines()) == [
        "system", "system", "task_0", "task_0"], result
    for guest in pair.guests:
        guest.wait_until("[ $(pgrep -cf ^slurmstepd:) = 0 ]")
        assert guest.must("find /sys/fs/cgroup -name 'job_*'; pgrep -ax snccl || :") == ""
