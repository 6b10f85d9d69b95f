// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/vec.h"

#include <string.h>

/* Capacity is always a power of two, so it need not be stored. */
void *vec_make_room(void *items, size_t count, size_t size)
{
	if (count & (count - 1))
		return items;

	void *larger = mem_alloc(count ? count * 2 : 1, size);
	return count ? memcpy(larger, items, count * size) : larger;
}

void *vec_of(size_t count, size_t size)
{
	size_t capacity = 1;

	while (capacity < count)
		capacity *= 2;
	return count ? mem_alloc(capacity, size) : NULL;
}
