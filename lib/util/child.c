// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/clock.h"

#define GRACE_MS 5000
#define CANNOT_RUN 127

struct stream {
	int fd;
	size_t start;
	size_t end;
	FILE *copy; /* if set, the bytes go there and make no lines */
	char bytes[CHILD_LONGEST_LINE];
};

struct child {
	pid_t pid;
	int input; /* a socket, so that writing to it raises no SIGPIPE */
	const char *unsaid;
	struct stream streams[2];
};

struct strings environment_without(const char *patterns)
{
	struct strings unwanted = text_split(patterns, " ");
	struct strings kept = { 0 };

	for (char **variable = environ; *variable; variable++)
		if (!strings_match(unwanted, *variable))
			PUSH(kept, *variable);
	return kept;
}

static _Noreturn void become(struct strings argv, struct strings environment, pid_t parent,
			     const int fds[3])
{
	PUSH(argv, NULL);
	PUSH(environment, NULL);
	signal(SIGTERM, SIG_DFL);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	for (int fd = 0; fd < 3; fd++)
		dup2(fds[fd], fd);
	if (getppid() == parent)
		execvpe(argv.at[0], (char *const *)argv.at, (char *const *)environment.at);
	dprintf(STDERR_FILENO, "cannot run %s: %s\n", argv.at[0], strerror(errno));
	_exit(CANNOT_RUN);
}

struct child *child_start(struct strings argv, struct strings environment, const char **error)
{
	struct child *child = NEW(struct child);
	pid_t parent = getpid();
	int in[2];
	int out[2];
	int err[2];

	signal(SIGCHLD, SIG_DFL); /* if our caller ignores it, the status would be lost */
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, in) || pipe2(out, O_CLOEXEC) ||
	    pipe2(err, O_CLOEXEC) || (child->pid = fork()) < 0) {
		failure(error, "cannot run %s: %s", argv.at[0], strerror(errno));
		return NULL;
	}
	if (!child->pid)
		become(argv, environment, parent, (int[]){ in[1], out[1], err[1] });
	close(in[1]);
	close(out[1]);
	close(err[1]);
	child->input = in[0];
	child->unsaid = "";
	child->streams[0].fd = out[0];
	child->streams[1].fd = err[0];
	return child;
}

void child_say(struct child *child, const char *line)
{
	child->unsaid = fmt("%s%s\n", child->unsaid, line);
}

void child_dismiss(struct child *child)
{
	if (child->input >= 0)
		close(child->input);
	child->input = -1;
}

static void write_some(struct child *child)
{
	ssize_t sent = send(child->input, child->unsaid, strlen(child->unsaid),
			    MSG_NOSIGNAL | MSG_DONTWAIT);

	if (sent >= 0)
		child->unsaid += sent;
	else if (errno != EAGAIN && errno != EINTR)
		child_dismiss(child);
}

static void read_some(struct stream *stream)
{
	stream->end -= stream->start;
	memmove(stream->bytes, stream->bytes + stream->start, stream->end);
	stream->start = 0;

	ssize_t got =
		read(stream->fd, stream->bytes + stream->end, sizeof(stream->bytes) - stream->end);
	if (got > 0 && stream->copy) {
		fwrite(stream->bytes, 1, (size_t)got, stream->copy);
	} else if (got > 0) {
		stream->end += (size_t)got;
	} else if (!got || errno != EINTR) {
		close(stream->fd);
		stream->fd = -1;
	}
}

static char *take_line(struct stream *stream)
{
	const char *start = stream->bytes + stream->start;
	size_t size = stream->end - stream->start;
	const char *newline = memchr(start, '\n', size);

	if (newline)
		size = (size_t)(newline - start);
	else if (!size || (stream->fd >= 0 && size < sizeof(stream->bytes)))
		return NULL;
	stream->start += size + !!newline;
	return text_slice(start, size);
}

bool child_ended(const struct child *child)
{
	return child->streams[0].fd < 0 && child->streams[1].fd < 0;
}

char *child_line(struct child *child, int64_t deadline)
{
	for (;;) {
		struct pollfd fds[] = { { child->streams[0].fd, POLLIN, 0 },
					{ child->streams[1].fd, POLLIN, 0 },
					{ *child->unsaid ? child->input : -1, POLLOUT, 0 } };
		char *line = take_line(&child->streams[0]);

		if (line || (line = take_line(&child->streams[1])))
			return line;
		if (child_ended(child) || !clock_left(deadline))
			return NULL;
		poll(fds, COUNT(fds), clock_left(deadline));
		for (size_t i = 0; i < COUNT(child->streams); i++)
			if (fds[i].revents)
				read_some(&child->streams[i]);
		if (fds[2].revents)
			write_some(child);
	}
}

int child_reap(struct child *child)
{
	static const int signals[] = { SIGTERM, SIGKILL };
	int status = 0;

	child_dismiss(child);
	for (size_t i = 0; i < COUNT(signals) && !child_ended(child); i++) {
		int64_t deadline = clock_ms() + GRACE_MS;

		kill(child->pid, signals[i]);
		while (child_line(child, deadline))
			continue;
	}
	waitpid(child->pid, &status, 0);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

struct child_end child_complete(struct strings argv, struct strings environment, int64_t deadline,
				const char *relay)
{
	struct child_end end = { CANNOT_RUN, .output = "" };
	const char *line;
	struct child *child = child_start(argv, environment, &line);
	struct text output;

	if (!child) {
		PUSH(end.errors, line);
		return end;
	}
	child->streams[0].copy = text_open(&output);
	child_dismiss(child);
	while ((line = child_line(child, deadline)))
		if (relay && text_after(line, relay)) {
			fprintf(stderr, "%s\n", line);
			end.relayed++;
		} else {
			PUSH(end.errors, line);
		}
	end.late = !child_ended(child);
	end.status = child_reap(child);
	end.size = (size_t)ftell(output.stream);
	end.output = text_close(&output);
	return end;
}

bool child_run(struct strings argv, const char *prefix, int patience_ms, struct strings *lines,
	       const char **error)
{
	struct child_end end = child_complete(argv, environment_without(fmt("%s*", prefix)),
					      clock_ms() + patience_ms, NULL);

	*lines = text_split(end.output, "\n");
	strings_append(lines, end.errors);
	if (end.late)
		return failure(error, "%s gave no answer within %d s", argv.at[0],
			       patience_ms / 1000);
	return !end.status || failure(error, "%s failed: %s", argv.at[0],
				      lines->n ? *LAST(*lines) : "it said nothing");
}
