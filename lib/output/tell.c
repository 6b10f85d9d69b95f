// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/tell.h"

#include <pwd.h>
#include <syslog.h>
#include <termios.h>
#include <unistd.h>

#include "output/syslog_line.h"

void tell_user(struct strings lines)
{
	struct termios terminal;
	/* Under --pty, srun has put the terminal into raw mode. */
	bool raw =
		lines.n && tcgetattr(STDERR_FILENO, &terminal) == 0 && !(terminal.c_oflag & OPOST);

	EACH(line, lines)
		dprintf(STDERR_FILENO, "%s%s", *line, raw ? "\r\n" : "\n");
}

void tell_logs(const struct event *event)
{
	const struct passwd *user = getpwuid(getuid());
	struct strings lines = syslog_lines(event, user ? user->pw_name : fmt("%u", getuid()));

	openlog("snccl", 0, LOG_USER);
	EACH(line, lines)
		syslog(event->findings.n ? LOG_WARNING : LOG_INFO, "%s", *line);
}

void tell(const struct event *event)
{
	tell_user(user_lines(event));
	tell_logs(event);
}
