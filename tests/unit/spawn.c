// SPDX-License-Identifier: GPL-2.0-or-later
/* The plugin is no library, so its file is compiled here. */
#include "plugin/spawn.c" /* NOLINT(bugprone-suspicious-include) */

#include <sys/time.h>

#include "tests/unit/test.h"

static void do_nothing(int number)
{
	(void)number;
}

/* A helper that needs a moment for its last words, once it has been dismissed. */
static struct helper slow_helper(void)
{
	int ends[2];
	char byte;

	ck_assert_int_eq(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), 0);

	pid_t child = fork();
	if (child == 0)
		_exit(read(ends[1], &byte, 1) != 0 || usleep(50000) != 0);
	close(ends[1]);
	return (struct helper){ child, ends[0] };
}

TEST(a_signal_does_not_cut_short_the_wait_for_a_helper)
{
	const struct itimerval often = { { 0, 2000 }, { 0, 2000 } };
	struct helper helper = slow_helper();
	int status = -1;

	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = do_nothing }, NULL);
	setitimer(ITIMER_REAL, &often, NULL);
	helper_dismiss(&helper, 60000);
	setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
	waitpid(helper.pid, &status, 0);
	ck_assert_int_eq(status, 0);
}
