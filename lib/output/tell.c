// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/tell.h"

#include <syslog.h>
#include <termios.h>
#include <unistd.h>

#include "output/record.h"
#include "output/step_json.h"
#include "util/clock.h"

/* So that a warning comes before the output of the tasks that it is about. */
#define IN_ORDER_MS 50

#define FLUSH_MS 200
#define LINGER_FOR_USER_MS 30000
#define LINGER_FOR_LOGS_MS 3000

static void write_stderr(struct strings lines, int unused)
{
	struct termios terminal;
	/* Under --pty, srun has put the terminal into raw mode. */
	bool raw = tcgetattr(STDERR_FILENO, &terminal) == 0 && !(terminal.c_oflag & OPOST);

	(void)unused;
	EACH(line, lines)
		dprintf(STDERR_FILENO, "%s%s", *line, raw ? "\r\n" : "\n");
}

static void write_syslog(struct strings lines, int priority)
{
	openlog("snccl", 0, LOG_USER);
	EACH(line, lines)
		syslog(priority, "%s", *line);
}

static struct sink to_stderr = { .write = write_stderr };
static struct sink to_syslog = { .write = write_syslog };
static struct record record;

void tell_user(struct strings lines)
{
	sink_put(&to_stderr, lines, 0);
	if (lines.n)
		sink_flush(&to_stderr, clock_ms() + IN_ORDER_MS);
}

void tell_logs(const struct event *event)
{
	const struct user *user = user_find(FLUSH_MS);

	sink_put(&to_syslog, syslog_lines(event, user ? user->name : fmt("%u", getuid())),
		 event->findings.n ? LOG_WARNING : LOG_INFO);
	record_put(&record, event, user);
}

void tell(const struct event *event)
{
	tell_user(user_lines(event));
	tell_logs(event);
}

void tell_flush(void)
{
	int64_t deadline = clock_ms() + FLUSH_MS;

	sink_flush(&to_stderr, deadline);
	sink_flush(&to_syslog, deadline);
	sink_flush(&record.writer, deadline);
}

void tell_linger(void)
{
	sink_flush(&to_stderr, clock_ms() + LINGER_FOR_USER_MS);
	/* Whoever reads the step's output waits for every copy of it to close. */
	dup2(STDIN_FILENO, STDERR_FILENO);

	int64_t deadline = clock_ms() + LINGER_FOR_LOGS_MS;
	sink_flush(&to_syslog, deadline);
	sink_flush(&record.writer, deadline);
	sink_flush(&record.pruner, deadline);
}
