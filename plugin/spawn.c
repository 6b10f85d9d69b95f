// SPDX-License-Identifier: GPL-2.0-or-later
/* Starts a helper. Its parent has threads, so between fork and exec there are only system calls. */
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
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

/*
 * Under cgroup v2, slurmstepd is in SCOPE/JOB/STEP/slurm by the time it loads plugins. An agent
 * that stayed there would get the step's signals, and be killed before its last words. Slurm would
 * sleep for a second if it was slow to die, and drain the node if it was stuck in a sick driver.
 * This opens cgroup.procs of the cgroup where Slurm keeps what belongs to no step, or gives -1.
 */
static int open_system_cgroup(void)
{
	FILE *own = fopen("/proc/self/cgroup", "re");
	char line[PATH_MAX];
	char path[PATH_MAX + 64] = "";

	while (own && fgets(line, sizeof(line), own))
		if (fnmatch("0::*/slurm\n", line, 0) == 0)
			snprintf(path, sizeof(path), "/sys/fs/cgroup%.*s/../../system/cgroup.procs",
				 (int)(strlen(line) - strlen("0::/slurm\n")), line + strlen("0::"));
	if (own)
		fclose(own);
	return open(path, O_WRONLY | O_CLOEXEC);
}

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
	int wanted[] = { null,		null,		launch->identity ? null : STDERR_FILENO,
			 lifeline,	launch->fds[0], launch->fds[1],
			 launch->fds[2] };
	int count = 1 + (launch->identity ? FD_READY : FD_LISTENER);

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

__attribute__((noreturn)) static void run(const struct launch *launch, int lifeline, int cgroup)
{
	/* srun reaps no child until it ends, and the coordinator may end long before. */
	pid_t detached = launch->identity ? 0 : fork();

	if (detached != 0)
		_exit(write(lifeline, &detached, sizeof(detached)) < 0);
	write_zero(cgroup);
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

	int cgroup = launch->identity ? open_system_cgroup() : -1;
	pid_t child = fork();
	if (child == 0)
		run(launch, ends[1], cgroup);
	close(cgroup);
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
