// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/timed_call.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/mem.h"

#define STACK_SIZE ((size_t)512 * 1024)

/* Room for the files of 60 RDMA devices. */
#define DESCRIPTORS 255

struct timed_call {
	void (*work)(void *);
	void *data;
	struct timed_call *next; /* in the queue */
	pthread_cond_t finished;
	bool done;
};

/*
 * Calls wait in a queue, and while it holds any, one thread is on its way to it. So a call that
 * blocks holds up no other, and yet a thread that finishes first can serve many in a row.
 */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct timed_call *queue;
static struct timed_call **queue_end = &queue;
static sem_t summons;
static int idle_threads;
static bool thread_on_its_way;

static void *serve(void *unused);

/* The thread blocks all signals: one sent to a stuck thread would never be handled. */
static bool spawn(void)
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
	bool started = pthread_create(&thread, &attributes, serve, NULL) == 0;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pthread_attr_destroy(&attributes);
	return started;
}

/* With the lock held. False if the queue needs a thread, and none can be had. */
static bool summon(void)
{
	if (!queue || thread_on_its_way)
		return true;
	thread_on_its_way = idle_threads ? sem_post(&summons) == 0 : spawn();
	idle_threads -= idle_threads > 0;
	return thread_on_its_way;
}

/* With the lock held, which it lets go for each call. */
static void empty_queue(void)
{
	while (queue) {
		struct timed_call *call = queue;

		queue = call->next;
		queue_end = queue ? queue_end : &queue;
		summon();
		pthread_mutex_unlock(&lock);
		call->work(call->data);
		pthread_mutex_lock(&lock);
		call->done = true;
		pthread_cond_broadcast(&call->finished);
	}
}

static void *serve(void *unused)
{
	for (;;) {
		pthread_mutex_lock(&lock);
		thread_on_its_way = false;
		empty_queue();
		idle_threads++;
		pthread_mutex_unlock(&lock);
		TEMP_FAILURE_RETRY(sem_wait(&summons));
	}
	return unused;
}

/* Once there are threads, growing the table of descriptors waits for an RCU grace period. */
static void prepare_process(void)
{
	int spare = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, DESCRIPTORS);

	if (spare >= 0)
		close(spare);
	sem_init(&summons, 0, 0);
	/* Each thread would map a heap of its own, for the little that it allocates. */
	mallopt(M_ARENA_MAX, 1);
}

struct timed_call *timed_call_start(void (*work)(void *), void *data)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct timed_call *call = NEW(struct timed_call);
	pthread_condattr_t monotonic;

	*call = (struct timed_call){ .work = work, .data = data };
	pthread_once(&once, prepare_process);
	pthread_condattr_init(&monotonic);
	pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	pthread_cond_init(&call->finished, &monotonic);
	pthread_condattr_destroy(&monotonic);
	pthread_mutex_lock(&lock);
	*queue_end = call;
	queue_end = &call->next;
	/* A user at the limit on processes must not have healthy devices reported as hung. */
	if (!summon())
		empty_queue();
	pthread_mutex_unlock(&lock);
	return call;
}

bool timed_call_wait(struct timed_call *call, int64_t deadline)
{
	struct timespec until = { deadline / 1000, deadline % 1000 * 1000000 };

	pthread_mutex_lock(&lock);
	while (!call->done && clock_left(deadline))
		pthread_cond_timedwait(&call->finished, &lock, &until);
	bool done = call->done;
	pthread_mutex_unlock(&lock);
	return done;
}
