// SPDX-License-Identifier: GPL-2.0-or-later
/* A hash that is the same in every release. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* FNV-1a. Records in running jobs' environments hold its values, so it must not change. */
static inline uint32_t hash_bytes(const void *bytes, size_t size)
{
	uint32_t hash = 2166136261U;

	for (size_t i = 0; i < size; i++)
		hash = (hash ^ ((const unsigned char *)bytes)[i]) * 16777619U;
	return hash;
}
