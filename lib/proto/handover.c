// SPDX-License-Identifier: GPL-2.0-or-later
#include "proto/handover.h"

#include <poll.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "proto/codec.h"
#include "proto/link.h"
#include "util/clock.h"

#define LONGEST_MESSAGE 65536

/* Time for srun to write out what an agent has just said on a task's stderr. */
#define RELAY_MS 50

/* How long a launch waits for the script's agent, before it risks telling something twice. */
#define ANSWER_MS 200

#define SOCKET_NAME "snccl-script/%s"
#define CHOICE_WORD "choice "
#define TOLD_WORD "told "
#define SAY_WORD "say "
#define RANKS_WORD "ranks "

/* In an epoll event, the listener has the number after the callers'. */
#define LISTENER HANDOVER_CALLERS

/*
 * A caller's first message is such a word, news after TOLD_WORD, or a choice after CHOICE_WORD.
 * Lines after SAY_WORD, and ranks after RANKS_WORD, may follow the word.
 */
static const char *const words[] = { [CALLER_AGENT] = "agent",
				     [CALLER_COORDINATOR] = "coordinator",
				     [CALLER_LAUNCHER] = "launcher" };

static void poll_for(const struct handover *handover, int fd, uint32_t number)
{
	epoll_ctl(handover->poller, EPOLL_CTL_ADD, fd,
		  &(struct epoll_event){ .events = EPOLLIN, .data.u32 = number });
}

struct handover handover_open(const char *script)
{
	struct handover handover = { -1, .listener = local_socket(fmt(SOCKET_NAME, script), true) };

	if (handover.listener >= 0) {
		handover.poller = epoll_create1(EPOLL_CLOEXEC);
		poll_for(&handover, handover.listener, LISTENER);
	}
	return handover;
}

static void accept_caller(struct handover *handover)
{
	int fd = accept4(handover->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
	uint32_t number = 0;

	while (number < HANDOVER_CALLERS && handover->callers[number].kind != CALLER_NONE)
		number++;
	if (fd < 0) {
		close(handover->listener); /* It would be readable again at once. */
	} else if (number == HANDOVER_CALLERS || !socket_is_own_users(fd)) {
		close(fd);
	} else {
		handover->callers[number].kind = CALLER_NEW;
		handover->callers[number].fd = fd;
		poll_for(handover, fd, number);
	}
}

static void add_told(struct handover *handover, const char *news)
{
	size_t length = strlen(handover->told);

	if (!strstr(handover->told, news) && length + strlen(news) <= TOLD_MAX_TEXT)
		memcpy(handover->told + length, news, strlen(news) + 1);
}

static const struct choice *lasting_choice(const char *text)
{
	struct arena *outer = mem_use(NULL);
	struct choice *choice = NEW(struct choice);
	bool read = DECODE(code_choice, text, choice);

	mem_use(outer);
	return read ? choice : NULL;
}

static void take_ranks(struct handover *handover, const char *text)
{
	struct passed_ranks passed = { 0 };

	if (DECODE(code_passed_ranks, text, &passed))
		EACH(group, passed.groups)
			PUSH(handover->passed.groups, *group);
	handover->passed.named |= passed.named;
}

static const struct choice *hear_caller(struct handover *handover, uint32_t number)
{
	char *message = NEW_N(char, LONGEST_MESSAGE + 1);
	int fd = handover->callers[number].fd;
	const char *text;

	recv(fd, message, LONGEST_MESSAGE, 0);
	for (enum caller kind = CALLER_AGENT; kind < COUNT(words); kind++)
		if (text_equal(message, words[kind])) {
			handover->callers[number].kind = kind;
			return NULL;
		}
	if ((text = text_after(message, SAY_WORD))) {
		dprintf(STDERR_FILENO, "%s\n", text_printable(text));
	} else if ((text = text_after(message, RANKS_WORD))) {
		take_ranks(handover, text);
	} else {
		if ((text = text_after(message, TOLD_WORD))) {
			send(fd, handover->told, strlen(handover->told) + 1, MSG_NOSIGNAL);
			add_told(handover, text);
		}
		close(fd);
		handover->callers[number].kind = CALLER_NONE;
	}
	return (text = text_after(message, CHOICE_WORD)) ? lasting_choice(text) : NULL;
}

const struct choice *handover_serve(struct handover *handover)
{
	struct epoll_event event;

	if (epoll_wait(handover->poller, &event, 1, 0) != 1)
		return NULL;
	if (event.data.u32 != LISTENER)
		return hear_caller(handover, event.data.u32);
	accept_caller(handover);
	return NULL;
}

struct findings handover_untold(struct handover *handover, struct findings findings)
{
	struct findings news = told_filter(handover->told, findings);

	add_told(handover, told_text(NULL, news));
	return news;
}

size_t handover_count(const struct handover *handover, enum caller kind)
{
	size_t count = 0;

	for (size_t i = 0; i < HANDOVER_CALLERS; i++)
		count += handover->callers[i].kind == kind;
	return count;
}

void handover_end(struct handover *handover, enum script_end how, int64_t deadline)
{
	struct pollfd polled = { .fd = handover->poller, .events = POLLIN };
	bool agents = handover_count(handover, CALLER_AGENT);

	for (size_t i = 0; i < HANDOVER_CALLERS; i++)
		if (handover->callers[i].kind != CALLER_NONE)
			send(handover->callers[i].fd, &(char){ (char)how }, 1, MSG_NOSIGNAL);
	while (handover_count(handover, CALLER_NONE) < HANDOVER_CALLERS && clock_left(deadline) &&
	       poll(&polled, 1, clock_left(deadline)) > 0)
		handover_serve(handover);
	if (agents)
		poll(NULL, 0, RELAY_MS);
}

static bool send_text(int fd, const char *message)
{
	return send(fd, message, strlen(message), MSG_NOSIGNAL) > 0;
}

static int call(const char *script, const char *message)
{
	int fd = local_socket(fmt(SOCKET_NAME, script), false);

	if (send_text(fd, message))
		return fd;
	close(fd);
	return -1;
}

int handover_call(const char *script, enum caller kind)
{
	return call(script, words[kind]);
}

bool handover_say(int fd, struct strings lines)
{
	EACH(line, lines)
		if (!send_text(fd, fmt(SAY_WORD "%s", *line)))
			return false;
	return true;
}

void handover_pass_ranks(int fd, struct passed_ranks passed)
{
	send_text(fd, fmt(RANKS_WORD "%s", ENCODE(code_passed_ranks, &passed)));
}

enum script_end handover_script_ended(int fd)
{
	char byte;

	return recv(fd, &byte, 1, 0) > 0 ? MAX(byte, SCRIPT_ENDED) : SCRIPT_RUNS;
}

void handover_pass_choice(const char *script, struct choice choice)
{
	close(call(script, fmt(CHOICE_WORD "%s", ENCODE(code_choice, &choice))));
}

const char *handover_swap_told(const char *script, const char *news)
{
	struct pollfd answer = { .fd = call(script, fmt(TOLD_WORD "%s", news)), .events = POLLIN };
	char *told = NEW_N(char, TOLD_MAX_TEXT + 1);

	if (answer.fd < 0)
		return NULL;
	if (poll(&answer, 1, ANSWER_MS) > 0)
		recv(answer.fd, told, TOLD_MAX_TEXT, 0);
	close(answer.fd);
	return told;
}
