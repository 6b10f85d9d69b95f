// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Work that may never return, because it waits for firmware or a server. It runs in a thread of
 * a pool that grows as calls block, and writes only to its own data, which others may read once
 * timed_call_wait() is true. It must leave the thread's arena as it found it.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct timed_call;

struct timed_call *timed_call_start(void (*work)(void *), void *data);

/*
 * Whether the work was done by the deadline. Any number of threads may wait. Once it was, the
 * call's memory may be freed.
 */
bool timed_call_wait(struct timed_call *call, int64_t deadline);
