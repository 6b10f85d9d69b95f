// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the signatures in a message. */
#include "tools/logs/process.h"

/* The most text that a * or a % stands for, which bounds the work on a huge line. */
#define LONGEST_GAP 1024

#define HASH_BITS 14

struct wordings {
	VEC(struct wording {
		const struct signature *signature;
		const char *pattern;
		bool anchored;
	});
};

/* A search for each of several hundred wordings in turn would take minutes for a gigabyte. */
struct matcher {
	struct wordings by_start[1 << HASH_BITS];
	struct wordings catch_alls;
};

static size_t hash_of(const char *start)
{
	uint32_t word;

	memcpy(&word, start, WORDING_START);
	return word * 0x9e3779b1 >> (32 - HASH_BITS);
}

const struct matcher *matcher_new(void)
{
	struct matcher *matcher = NEW(struct matcher);

	for (const struct signature *signature = signatures; signature->wordings; signature++)
		for (char *rest = text_copy(signature->wordings), *text;
		     (text = strsep(&rest, "|"));) {
			struct wording wording = { signature, text + (*text == '^'), *text == '^' };

			if (strcspn(wording.pattern, "*%") < WORDING_START)
				PUSH(matcher->catch_alls, wording);
			else
				PUSH(matcher->by_start[hash_of(wording.pattern)], wording);
		}
	return matcher;
}

/* A gap ends at the first place where the text after it fits. A $ cannot follow one. */
static bool fits(const char *pattern, const char *text, struct match *match)
{
	for (; *pattern && *pattern != '*' && *pattern != '%'; pattern++, text++)
		if (*pattern != *text)
			return *pattern == '$' && !*text;
	while (*pattern) {
		char gap = *pattern++;
		size_t length = strcspn(pattern, "*%"), room = strnlen(text, LONGEST_GAP);
		const char *end = length ? memmem(text, room, pattern, length) : text + room;

		if (!end)
			return false;
		if (gap == '%')
			*match = (struct match){ match->signature, text, end - text };
		text = end + length;
		pattern += length;
	}
	return true;
}

static bool try_each(struct wordings wordings, const struct log_message *message, const char *at,
		     struct match *matches)
{
	bool any = false;

	EACH(wording, wordings) {
		const struct signature *signature = wording->signature;

		if ((wording->anchored && at > message->line.text) ||
		    !(signature->sources & message->source) ||
		    (signature->file &&
		     !(message->header && strstr(message->header, signature->file))))
			continue;

		struct match *best = &matches[signature->fault ? CLUE_NONE : signature->clue];
		struct match match = { signature, "", 0 };
		if ((!best->signature || signature < best->signature) &&
		    fits(wording->pattern, at, &match)) {
			*best = match;
			any = true;
		}
	}
	return any;
}

bool matcher_find(const struct matcher *matcher, const struct log_message *message,
		  struct match *matches)
{
	const char *at = message->line.text;
	bool any = try_each(matcher->catch_alls, message, at, matches);

	for (const char *end = strchr(at, '\0'); end - at >= WORDING_START; at++)
		if (matcher->by_start[hash_of(at)].n)
			any |= try_each(matcher->by_start[hash_of(at)], message, at, matches);
	return any;
}
