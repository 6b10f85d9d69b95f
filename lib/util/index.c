// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/index.h"

#include <string.h>

#define GOLDEN_RATIO 0x9e3779b97f4a7c15

/* With the hash at hand, neither growing nor passing over another key has to fetch that key. */
struct index_bucket {
	uint32_t hash;
	uint32_t number; /* the key's plus one, or 0 while the bucket is free */
};

static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * GOLDEN_RATIO;
	return hash ^ hash >> 32;
}

/* A word at a time, unlike hash_bytes(): a large step looks up millions of addresses. */
static uint32_t hash_of(const unsigned char *key, size_t size)
{
	uint64_t hash = size;
	uint64_t word;

	for (; size >= sizeof(word); key += sizeof(word), size -= sizeof(word)) {
		memcpy(&word, key, sizeof(word));
		hash = mix(hash, word);
	}
	for (word = 0; size; size--)
		word = word << 8 | *key++;
	return (uint32_t)mix(mix(hash, word), 0);
}

static struct index_bucket *bucket_at(const struct index *index, size_t place)
{
	return &index->buckets[place & (index->bucket_count - 1)];
}

static void put(struct index *index, struct index_bucket bucket)
{
	size_t place = bucket.hash;

	while (bucket_at(index, place)->number)
		place++;
	*bucket_at(index, place) = bucket;
}

static void grow(struct index *index)
{
	const struct index old = *index;

	index->bucket_count = old.bucket_count ? old.bucket_count * 2 : 16;
	index->buckets = NEW_N(struct index_bucket, index->bucket_count);
	for (size_t i = 0; i < old.bucket_count; i++)
		if (old.buckets[i].number)
			put(index, old.buckets[i]);
}

static size_t find(const struct index *index, const void *key, size_t size, uint32_t hash)
{
	for (size_t place = hash; index->keys.n && bucket_at(index, place)->number; place++) {
		const struct index_bucket *bucket = bucket_at(index, place);
		const struct index_key *held = &index->keys.at[bucket->number - 1];

		if (bucket->hash == hash && held->size == size &&
		    memcmp(held->bytes, key, size) == 0)
			return bucket->number - 1;
	}
	return index->keys.n;
}

size_t index_find(const struct index *index, const void *key, size_t size)
{
	return find(index, key, size, hash_of(key, size));
}

size_t index_of(struct index *index, const void *key, size_t size)
{
	uint32_t hash = hash_of(key, size);
	size_t number = find(index, key, size, hash);

	if (number < index->keys.n)
		return number;
	if (index->keys.n * 4 >= index->bucket_count * 3)
		grow(index);
	PUSH(index->keys, (struct index_key){ memcpy(mem_alloc(1, size), key, size), size });
	put(index, (struct index_bucket){ hash, index->keys.n });
	return number;
}

size_t index_of_text(struct index *index, const char *text)
{
	return index_of(index, text, strlen(text) + 1);
}
