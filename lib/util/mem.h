// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Memory has one story: objects are taken from an arena, and never freed one by one. Most work uses
 * the process's own arena, which lasts until it ends. Work that repeats without end takes an arena
 * of its own each time:
 *
 *	struct arena scratch = { 0 };
 *	struct arena *outer = mem_use(&scratch);
 *	...
 *	mem_use(outer);
 *	(copy what must last)
 *	mem_free(&scratch);
 *
 * Running out ends the process, which the plugin treats like any dead agent.
 */
#pragma once

#include <stddef.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define NEW_N(type, count) ((type *)mem_alloc((count), sizeof(type)))
#define NEW(type) NEW_N(type, 1)

/* Zeroed, it is empty. Only one thread may use it at a time. */
struct arena {
	struct block *newest;
	char *unused; /* the rest of a block that small objects share */
	size_t left;
};

/* Zeroed memory from the calling thread's arena. A vector that grows moves into that arena. */
void *mem_alloc(size_t count, size_t size) __attribute__((returns_nonnull));

/* Passes on what another allocator returned, and ends the process if that is NULL. */
void *mem_checked(void *allocated) __attribute__((returns_nonnull));

/*
 * Makes the calling thread allocate from this arena, and returns the one that it used before. NULL
 * is the process's own, with which every thread starts.
 */
struct arena *mem_use(struct arena *arena);

/* Frees all that was taken from the arena, and leaves it empty. */
void mem_free(struct arena *arena);
