// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/mem.h"

#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#define HUGE_PAGE ((size_t)2 << 20)
#define FIRST_ROOM ((size_t)4096)
#define LARGEST_ROOM (4 * HUGE_PAGE)

/* AddressSanitizer sees the bounds of an object only if it has a block to itself. */
#ifndef __has_feature
#define __has_feature(feature) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#define LARGEST_SHARED 0
#else
#define LARGEST_SHARED MAX(FIRST_ROOM, room.size / 4)
#endif

struct block {
	struct block *older;
	max_align_t data[];
};

/* Small objects share a block. Each thread has its own, so none waits for another. */
struct room {
	char *at;
	size_t left;
	size_t size;
};

static struct block *_Atomic newest;
static _Thread_local struct room room;
static _Thread_local struct {
	struct room room;
	void *mark;
} set_aside;

void *mem_checked(void *allocated)
{
	if (!allocated) {
		fputs("snccl: error: out of memory\n", stderr);
		_exit(2);
	}
	return allocated;
}

static void *new_block(size_t bytes)
{
	struct block *block = mem_checked(calloc(1, sizeof(*block) + bytes));

	block->older = atomic_exchange(&newest, block);
	return block->data;
}

/*
 * Each is twice the last. Faulting in a large step's pages one by one would take a tenth of its
 * time.
 */
static void new_room(void)
{
	room.size = MIN(MAX(room.size * 2, FIRST_ROOM), LARGEST_ROOM);
	room.left = room.size;
	room.at = new_block(room.size);
	if (room.size > HUGE_PAGE)
		madvise(room.at + -(uintptr_t)room.at % HUGE_PAGE, room.size - HUGE_PAGE,
			MADV_HUGEPAGE);
}

void *mem_alloc(size_t count, size_t size)
{
	size_t bytes;

	if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
		return mem_checked(NULL);
	if (!bytes || bytes > LARGEST_SHARED)
		return new_block(bytes);
	bytes = roundup(bytes, _Alignof(max_align_t));
	if (bytes > room.left)
		new_room();
	room.left -= bytes;
	room.at += bytes;
	return room.at - bytes;
}

/* What is taken from here on needs blocks of its own, but the room's rest is not to go to waste. */
void *mem_mark(void)
{
	set_aside.room = room;
	set_aside.mark = newest;
	room = (struct room){ 0 };
	return newest;
}

void mem_release(void *mark)
{
	struct block *block = atomic_exchange(&newest, mark);

	room = mark == set_aside.mark ? set_aside.room : (struct room){ 0 };
	set_aside.room = (struct room){ 0 };
	while (block != mark) {
		struct block *older = block->older;

		free(block);
		block = older;
	}
}
