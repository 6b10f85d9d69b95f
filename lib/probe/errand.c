// SPDX-License-Identifier: GPL-2.0-or-later
#include "probe/errand.h"

#include <malloc.h>
#include <pthread.h>
#include <signal.h>

#include "base/clock.h"
#include "base/mem.h"

#define STACK_SIZE ((size_t)512 * 1024)
#define HEAP_KEPT (4 << 20)

struct errand {
	void (*work)(void *);
	void (*tidy)(void *);
	void *data;
	pthread_mutex_t lock;
	pthread_cond_t finished;
	bool done;
};

static void *run(void *argument)
{
	struct errand *errand = argument;

	errand->work(errand->data);
	pthread_mutex_lock(&errand->lock);
	errand->done = true;
	pthread_mutex_unlock(&errand->lock);
	pthread_cond_broadcast(&errand->finished);
	if (errand->tidy)
		errand->tidy(errand->data);
	return NULL;
}

/* The thread blocks all signals: one sent to a stuck thread would never be handled. */
static bool spawn(struct errand *errand)
{
	pthread_attr_t attributes;
	pthread_t thread;
	sigset_t all;
	sigset_t before;

	/* A heap for each thread would cost more to map than these threads save by it. */
	mallopt(M_ARENA_MAX, 1);
	/* In one heap that keeps its pages, a device's context can reuse those of the last. */
	mallopt(M_MMAP_THRESHOLD, HEAP_KEPT);
	mallopt(M_TRIM_THRESHOLD, HEAP_KEPT);
	pthread_attr_init(&attributes);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	bool started = pthread_create(&thread, &attributes, run, errand) == 0;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pthread_attr_destroy(&attributes);
	return started;
}

struct errand *errand_start(void (*work)(void *), void (*tidy)(void *), void *data)
{
	struct errand *errand = NEW(struct errand);
	pthread_condattr_t monotonic;

	*errand = (struct errand){ .work = work, .tidy = tidy, .data = data };
	pthread_mutex_init(&errand->lock, NULL);
	pthread_condattr_init(&monotonic);
	pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	pthread_cond_init(&errand->finished, &monotonic);
	pthread_condattr_destroy(&monotonic);
	/* A user at the limit on processes must not have healthy devices reported as hung. */
	if (!spawn(errand))
		run(errand);
	return errand;
}

bool errand_wait(struct errand *errand, int64_t deadline)
{
	struct timespec until = { deadline / 1000, deadline % 1000 * 1000000 };

	pthread_mutex_lock(&errand->lock);
	while (!errand->done && !pthread_cond_timedwait(&errand->finished, &errand->lock, &until))
		continue;
	bool done = errand->done;
	pthread_mutex_unlock(&errand->lock);
	return done;
}
