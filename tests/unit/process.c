// SPDX-License-Identifier: GPL-2.0-or-later
#include "probe/process.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/unit/test.h"

TEST(a_process_is_seen_stopped_and_ended_without_a_pidfd_whatever_its_name)
{
	pid_t child = fork();
	siginfo_t info;

	if (!child) {
		prctl(PR_SET_NAME, "a) Z 1 (b");
		raise(SIGSTOP);
		_exit(0);
	}

	int folder = open(fmt("/proc/%d", child), O_PATH);
	waitid(P_PID, child, &info, WSTOPPED);
	ck_assert(process_state(folder, -1).letter == 'T' && process_state(folder, -1).forked);
	kill(child, SIGKILL);
	waitid(P_PID, child, &info, WEXITED | WNOWAIT);
	ck_assert(process_state(folder, -1).letter == 'X' &&
		  process_state(folder, -1).status == 137);
	waitpid(child, NULL, 0);
	ck_assert(process_state(folder, -1).letter == 'X' &&
		  process_state(folder, -1).status == -1);
}

TEST(both_kinds_of_cgroup_count_their_oom_kills)
{
	ck_assert_int_eq(
		oom_kills(test_file("v1", "oom_kill_disable 1\nunder_oom 0\noom_kill 3\n")), 3);
	ck_assert_int_eq(oom_kills(test_file("v2", "oom 9\noom_kill 2\noom_group_kill 7\n")), 2);
	ck_assert_int_eq(oom_kills(""), 0);
}
