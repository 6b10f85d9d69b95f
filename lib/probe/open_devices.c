// SPDX-License-Identifier: GPL-2.0-or-later
#include "probe/open_devices.h"

#include <infiniband/verbs.h>
#include <pthread.h>

#include "util/text.h"
#include "util/timed_call.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool keeping;
static VEC(struct ibv_context *) kept;

void open_devices_keep(void)
{
	pthread_mutex_lock(&lock);
	keeping = true;
	pthread_mutex_unlock(&lock);
}

bool open_devices_give(struct ibv_context *device)
{
	pthread_mutex_lock(&lock);
	bool accepted = keeping;
	if (accepted)
		PUSH(kept, device);
	pthread_mutex_unlock(&lock);
	return accepted;
}

struct ibv_context *open_devices_take(const char *name)
{
	struct ibv_context *taken = NULL;

	pthread_mutex_lock(&lock);
	EACH(device, kept)
		if (text_equal(ibv_get_device_name((*device)->device), name))
			taken = *device;
	KEEP(device, kept, *device != taken);
	pthread_mutex_unlock(&lock);
	return taken;
}

static void close_device(void *device)
{
	ibv_close_device(device);
}

void open_devices_release(void)
{
	pthread_mutex_lock(&lock);
	keeping = false;
	EACH(device, kept)
		timed_call_start(close_device, NULL, *device);
	kept.n = 0;
	pthread_mutex_unlock(&lock);
}
