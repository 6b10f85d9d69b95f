// SPDX-License-Identifier: GPL-2.0-or-later
/* Starts a helper. Its parent has threads, so between fork and exec there are only system calls. */
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "paths.h"
#include "plugin/spawn.h"
#include "util/clock.h"

#define NO_GROUP 65534

static void reset_signals(void)
{
	sigset_t none;

	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

/* slurmstepd's descriptors were opened by root, and the agent belongs to the user. */
static void close_from(int first)
{
#ifdef SYS_close_range
	if (syscall(SYS_close_range, first, ~0U, 0) == 0)
		return;
#endif
	for (int fd = first, limit = getdtablesize(); fd < limit; fd++)
		close(fd);
}

static bool arrange_descriptors(const struct launch *launch, int lifeline)
{
	int null = open("/dev/null", O_RDWR);
	int wanted[FD_READY + 1] = { null, null, launch->identity ? null : STDERR_FILENO,
				     lifeline };
	int count = FD_LIFELINE + 1 + launch->fd_count;

	for (int i = 0; i < launch->fd_count; i++)
		wanted[FD_LIFELINE + 1 + i] = launch->fds[i];
	/* Out of the way first, as one may sit where another is to go. */
	for (int i = 0; i < count; i++)
		wanted[i] = fcntl(wanted[i], F_DUPFD, count);
	for (int i = 0; i < count; i++)
		if (wanted[i] < 0 || dup2(wanted[i], i) < 0)
			return false;
	close_from(count);
	return true;
}

/* To cgroup.procs, 0 means the writer. Where this fails, the agent can still do its work. */
static void write_zero(int fd)
{
	__attribute__((unused)) ssize_t written = fd < 0 ? 0 : write(fd, "0", 1);
}

/*
 * The agent is outside the step's cgroup, so its user must not be able to trace it and so run code
 * there. A real group that differs from the effective one makes exec() protect it like a setgid
 * program, from its first instruction. The agent then drops that group.
 */
static bool become(const struct identity *user)
{
	/* It would inherit slurmstepd's immunity from the OOM killer. */
	write_zero(open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC));
	if (geteuid() == 0 && setgroups(user->group_count, user->groups) < 0)
		return false;
	gid_t other = user->gid == NO_GROUP ? NO_GROUP - 1 : NO_GROUP;
	return setresgid(geteuid() == 0 ? other : user->gid, user->gid, user->gid) == 0 &&
	       setresuid(user->uid, user->uid, user->uid) == 0;
}

__attribute__((noreturn)) static void run(const struct launch *launch, int lifeline)
{
	/* srun reaps no child until it ends, and the coordinator may end long before. */
	pid_t detached = launch->identity ? 0 : fork();

	if (detached != 0)
		_exit(write(lifeline, &detached, sizeof(detached)) < 0);
	if (launch->identity)
		write_zero(launch->identity->cgroup);
	setsid();
	reset_signals();
	if (arrange_descriptors(launch, lifeline) && chdir("/") == 0 &&
	    (!launch->identity || become(launch->identity)))
		execve(SNCCL_PROGRAM, (char *const *)launch->argv,
		       (char *const *)launch->environment);
	_exit(1);
}

bool helper_start(struct helper *helper, const struct launch *launch)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return false;

	pid_t child = fork();
	if (child == 0)
		run(launch, ends[1]);
	close(ends[1]);
	if (child < 0) {
		close(ends[0]);
		return false;
	}
	*helper = (struct helper){ child, ends[0] };
	if (!launch->identity) {
		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
		if (recv(ends[0], &helper->pid, sizeof(helper->pid), MSG_DONTWAIT) < 0)
			helper->pid = -1;
	}
	return true;
}

void helper_dismiss(struct helper *helper, int patience_ms)
{
	struct pollfd hangup = { .fd = helper->lifeline };
	int64_t deadline = clock_ms() + patience_ms;

	if (helper->lifeline < 0)
		return;
	shutdown(helper->lifeline, SHUT_WR);
	TEMP_FAILURE_RETRY(poll(&hangup, 1, clock_left(deadline)));
	close(helper->lifeline);
	helper->lifeline = -1;
	/* One that has hung up ends by itself, and its number may soon be another process's. */
	if (helper->pid > 0 && !hangup.revents)
		kill(helper->pid, SIGKILL);
}
