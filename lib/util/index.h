// SPDX-License-Identifier: GPL-2.0-or-later
/* Numbers distinct keys 0, 1, 2... as they come, so that plain arrays can serve as maps. */
#pragma once

#include <stdint.h>

#include "util/vec.h"

struct index_key {
	const void *bytes;
	size_t size;
};

/* Zeroed, it is empty. */
struct index {
	VEC(struct index_key) keys;
	struct index_bucket *buckets;
	size_t bucket_count;
};

/* The key's number. A new key is copied, and gets keys.n as it was before the call. */
size_t index_of(struct index *index, const void *key, size_t size);
size_t index_of_text(struct index *index, const char *text);

/* The same without adding it: a key that is not there gives keys.n. */
size_t index_find(const struct index *index, const void *key, size_t size);
