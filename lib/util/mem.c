// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/mem.h"

#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#define SHARED_BLOCK ((size_t)8192)

/* AddressSanitizer sees the bounds of an object only if it has a block to itself. */
#ifndef __has_feature
#define __has_feature(feature) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#define LARGEST_SHARED 0
#else
#define LARGEST_SHARED (SHARED_BLOCK / 8)
#endif

struct block {
	struct block *older;
	max_align_t data[];
};

/* The process's arena is one list of blocks, of which each thread fills its own. */
static struct block *_Atomic lasting_blocks;
static _Thread_local struct arena lasting;
static _Thread_local struct arena *in_use;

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

	if (in_use) {
		block->older = in_use->newest;
		in_use->newest = block;
	} else {
		block->older = atomic_exchange(&lasting_blocks, block);
	}
	return block->data;
}

void *mem_alloc(size_t count, size_t size)
{
	struct arena *arena = in_use ? in_use : &lasting;
	size_t bytes;

	if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
		return mem_checked(NULL);
	if (!bytes || bytes > LARGEST_SHARED)
		return new_block(bytes);
	bytes = roundup(bytes, _Alignof(max_align_t));
	if (bytes > arena->left) {
		arena->unused = new_block(SHARED_BLOCK);
		arena->left = SHARED_BLOCK;
	}
	arena->left -= bytes;
	arena->unused += bytes;
	return arena->unused - bytes;
}

struct arena *mem_use(struct arena *arena)
{
	struct arena *before = in_use;

	in_use = arena;
	return before;
}

void mem_free(struct arena *arena)
{
	for (struct block *block = arena->newest, *older; block; block = older) {
		older = block->older;
		free(block);
	}
	*arena = (struct arena){ 0 };
}
