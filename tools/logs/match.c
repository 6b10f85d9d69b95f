// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the signatures in a message. */
#include <limits.h>
#include <string.h>

#include "tools/logs/signature.h"

/* The most text that a * or a % stands for, which bounds the work on a huge line. */
#define LONGEST_GAP 1024

struct wording {
	const struct signature *signature;
	const char *pattern;
};

struct wordings {
	VEC(struct wording);
};

/* A search for each of several hundred wordings in turn would take minutes for a gigabyte. */
struct matcher {
	struct wordings anchored;
	struct wordings *by_start[UCHAR_MAX + 1][UCHAR_MAX + 1]; /* their first two characters */
};

static void add_wording(struct matcher *matcher, struct wording wording)
{
	const unsigned char *start = (const unsigned char *)wording.pattern;

	if (*start == '^') {
		wording.pattern++;
		PUSH(matcher->anchored, wording);
		return;
	}

	struct wordings **list = &matcher->by_start[start[0]][start[1]];
	if (!*list)
		*list = NEW(struct wordings);
	PUSH(**list, wording);
}

const struct matcher *matcher_new(void)
{
	struct matcher *matcher = NEW(struct matcher);

	for (const struct signature *signature = signatures; signature->wordings; signature++)
		for (char *rest = text_copy(signature->wordings); rest;)
			add_wording(matcher, (struct wording){ signature, strsep(&rest, "|") });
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

static bool try_each(struct wordings wordings, unsigned int source, const char *text,
		     struct matches *matches)
{
	bool any = false;

	EACH(wording, wordings) {
		const struct signature *signature = wording->signature;
		struct match match = { signature, "", 0 };

		if (!(signature->sources & source) || !fits(wording->pattern, text, &match))
			continue;

		struct match *best = &matches->of[signature->fault ? CLUE_NONE : signature->clue];
		if (!best->signature || signature < best->signature)
			*best = match;
		any = true;
	}
	return any;
}

bool matcher_find(const struct matcher *matcher, unsigned int source, const char *message,
		  struct matches *matches)
{
	*matches = (struct matches){ 0 };

	bool any = try_each(matcher->anchored, source, message, matches);
	for (const char *at = message; *at; at++) {
		const struct wordings *wordings =
			matcher->by_start[(unsigned char)at[0]][(unsigned char)at[1]];

		if (wordings)
			any |= try_each(*wordings, source, at, matches);
	}
	return any;
}
