// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds the first signature that a message has. A search for each in turn manages only 30 MB/s,
 * so one pass over the message first picks the few whose text could be in it.
 */
#include <assert.h>
#include <stdint.h>
#include <string.h>

#include "tools/logs/host.h"

#define MAX_SIGNATURES 128
#define SLOT_BITS 12
#define SLOTS (1U << SLOT_BITS)

/*
 * A key is 4 bytes. Each text has the keys at its first STRIDE offsets in the index, so the pass
 * cannot miss it although it takes only every STRIDE-th key of a message.
 */
#define KEY_SIZE sizeof(uint32_t)
#define STRIDE 3

struct candidates {
	uint64_t bits[MAX_SIGNATURES / 64];
};

struct matcher {
	uint32_t keys[SLOTS]; /* 0 where free */
	struct candidates by_key[SLOTS];
	struct candidates by_first_byte[UINT8_MAX + 1];
};

static size_t slot_of(const struct matcher *matcher, uint32_t key)
{
	size_t slot = key * 2654435761U >> (32 - SLOT_BITS);

	while (matcher->keys[slot] && matcher->keys[slot] != key)
		slot = (slot + 1) % SLOTS;
	return slot;
}

static uint32_t key_at(const char *text)
{
	uint32_t key;

	memcpy(&key, text, KEY_SIZE);
	return key;
}

static void include(struct candidates *candidates, size_t index)
{
	candidates->bits[index / 64] |= (uint64_t)1 << index % 64;
}

static void add_signature(struct matcher *matcher, size_t index)
{
	const char *text = signatures[index].text;

	assert(index < MAX_SIGNATURES);
	if (*text == '^') {
		for (size_t byte = 0; byte <= UINT8_MAX; byte++)
			if (!text[1] || byte == (unsigned char)text[1])
				include(&matcher->by_first_byte[byte], index);
		return;
	}
	assert(strlen(text) >= KEY_SIZE + STRIDE - 1);
	for (size_t offset = 0; offset < STRIDE; offset++) {
		size_t slot = slot_of(matcher, key_at(text + offset));

		matcher->keys[slot] = key_at(text + offset);
		include(&matcher->by_key[slot], index);
	}
}

const struct matcher *matcher_new(void)
{
	struct matcher *matcher = NEW(struct matcher);

	for (size_t index = 0; signatures[index].text; index++)
		add_signature(matcher, index);
	return matcher;
}

static struct candidates candidates_in(const struct matcher *matcher, const char *message)
{
	struct candidates found = matcher->by_first_byte[(unsigned char)*message];
	size_t length = strlen(message);

	for (size_t at = 0; at + KEY_SIZE <= length; at += STRIDE) {
		size_t slot = slot_of(matcher, key_at(message + at));

		for (size_t word = 0; matcher->keys[slot] && word < COUNT(found.bits); word++)
			found.bits[word] |= matcher->by_key[slot].bits[word];
	}
	return found;
}

static const char *after(const char *message, const char *text)
{
	if (*text == '^')
		return text_after(message, text + 1);

	/*
	 * strstr() builds a table at each call. The first byte is often a space, so look for the
	 * second.
	 */
	for (const char *at = message; *at && (at = strchr(at + 1, text[1]));) {
		const char *rest = at[-1] == *text ? text_after(at - 1, text) : NULL;

		if (rest)
			return rest;
	}
	return NULL;
}

const struct signature *matcher_find(const struct matcher *matcher, enum source source,
				     const char *message, const char **rest)
{
	struct candidates candidates = candidates_in(matcher, message);
	const char *text = NULL, *found = NULL;

	for (size_t word = 0; word < COUNT(candidates.bits); word++)
		for (uint64_t bits = candidates.bits[word]; bits; bits &= bits - 1) {
			const struct signature *signature =
				&signatures[word * 64 + __builtin_ctzll(bits)];

			if (!(signature->sources & source))
				continue;
			/* Neighbours often share their text, which is then looked for once. */
			if (signature->text != text)
				found = after(message, text = signature->text);
			*rest = found && signature->also ? after(found, signature->also) : found;
			if (*rest)
				return signature;
		}
	return NULL;
}
