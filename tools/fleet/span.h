// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Walks JSON text without building anything. jansson takes too long for a million lines, and gives
 * nothing of a line that syslog has cut. It still parses each distinct fault, once.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* A piece of a line. */
struct span {
	const char *at;
	size_t n;
};

/*
 * Each takes the next member or item from the text of an object or array. When they return false,
 * span_closed() tells whether that was its end. A member whose value is cut still has its key.
 */
bool span_next_member(struct span *object, struct span *key, struct span *value);
bool span_next_item(struct span *array, struct span *value);
bool span_closed(struct span rest);

/* The value of that member, or an empty span. */
struct span span_member(struct span object, const char *name);

/* A string without its quotes, and anything else as it is. */
struct span span_unquoted(struct span value);

/* The digits that a number or string starts with; 0 without any. */
int64_t span_number(struct span value);

static inline bool span_is(struct span span, const char *text)
{
	return span.n == strlen(text) && memcmp(span.at, text, span.n) == 0;
}
