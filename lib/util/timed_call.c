// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/timed_call.h"

#include <pthread.h>
#include <signal.h>

#include "util/clock.h"
#include "util/mem.h"

#define STACK_SIZE ((size_t)512 * 1024)

struct timed_call {
	void (*work)(void *);
	void (*tidy)(void *);
	void *data;
	pthread_mutex_t lock;
	pthread_cond_t finished;
	bool done;
};

static void *run(void *argument)
{
	struct timed_call *call = argument;
	void (*tidy)(void *) = call->tidy;
	void *data = call->data;

	call->work(data);
	pthread_mutex_lock(&call->lock);
	call->done = true;
	pthread_cond_broadcast(&call->finished);
	pthread_mutex_unlock(&call->lock);
	if (tidy)
		tidy(data);
	return NULL;
}

/* The thread blocks all signals: one sent to a stuck thread would never be handled. */
static bool spawn(struct timed_call *call)
{
	pthread_attr_t attributes;
	pthread_t thread;
	sigset_t all;
	sigset_t before;

	pthread_attr_init(&attributes);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	bool started = pthread_create(&thread, &attributes, run, call) == 0;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pthread_attr_destroy(&attributes);
	return started;
}

struct timed_call *timed_call_start(void (*work)(void *), void (*tidy)(void *), void *data)
{
	struct timed_call *call = NEW(struct timed_call);
	pthread_condattr_t monotonic;

	*call = (struct timed_call){ .work = work, .tidy = tidy, .data = data };
	pthread_mutex_init(&call->lock, NULL);
	pthread_condattr_init(&monotonic);
	pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	pthread_cond_init(&call->finished, &monotonic);
	pthread_condattr_destroy(&monotonic);
	/* A user at the limit on processes must not have healthy devices reported as hung. */
	if (!spawn(call))
		run(call);
	return call;
}

bool timed_call_wait(struct timed_call *call, int64_t deadline)
{
	struct timespec until = { deadline / 1000, deadline % 1000 * 1000000 };

	pthread_mutex_lock(&call->lock);
	while (!call->done && !pthread_cond_timedwait(&call->finished, &call->lock, &until))
		continue;
	bool done = call->done;
	pthread_mutex_unlock(&call->lock);
	return done;
}
