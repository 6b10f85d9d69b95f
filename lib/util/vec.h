// SPDX-License-Identifier: GPL-2.0-or-later
/* Growing arrays of any type. A zeroed vector is empty. */
#pragma once

#include <stdlib.h>
#include <sys/param.h>

#include "util/mem.h"

/* As a member, "VEC(int) numbers;". As a named type, "struct numbers { VEC(int); };". */
#define VEC(type)         \
	struct {          \
		type *at; \
		size_t n; \
	}

/* Appends a value. Growing moves the items, so pointers to them go stale. */
#define PUSH(vec, ...)                                                   \
	((vec).at = vec_make_room((vec).at, (vec).n, sizeof(*(vec).at)), \
	 (vec).at[(vec).n] = (__VA_ARGS__), (void)(vec).n++)

/* Points to the item with a number that an index gave. A new one is appended, with this value. */
#define ENTRY(vec, number, ...)                 \
	({                                      \
		size_t entry_ = (number);       \
		if (entry_ == (vec).n)          \
			PUSH(vec, __VA_ARGS__); \
		&(vec).at[entry_];              \
	})

/* Walks a vector with a pointer to each item. */
#define EACH(item, vec)                                                                       \
	for (__typeof__(*(vec).at) *(item) = (vec).at; (item) && (item) < (vec).at + (vec).n; \
	     (item)++)

/* Removes, in place and in order, each item for which the condition is false. */
#define KEEP(item, vec, condition)                           \
	do {                                                 \
		size_t kept_ = 0;                            \
		EACH(item, vec)                              \
			if (condition)                       \
				(vec).at[kept_++] = *(item); \
		(vec).n = kept_;                             \
	} while (0)

#define SORT(vec, compare) \
	((vec).n > 1 ? qsort((vec).at, (vec).n, sizeof(*(vec).at), (compare)) : (void)0)

#define LAST(vec) (&(vec).at[(vec).n - 1])

/* For comparison functions: -1, 0 or 1. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

void *vec_make_room(void *items, size_t count, size_t size) __attribute__((returns_nonnull));

/* Zeroed storage for a vector that starts with this many items. */
void *vec_of(size_t count, size_t size);
