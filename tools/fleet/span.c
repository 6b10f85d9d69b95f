// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/fleet/entry.h"

#define MOST_DIGITS 18

static const char *skip_any(const char *at, const char *end, char punctuation)
{
	while (at < end && (*at == ' ' || *at == '\t' || *at == punctuation))
		at++;
	return at;
}

/* From the opening quote to just past the closing one. These return NULL if the text is cut. */
static const char *string_end(const char *at, const char *end)
{
	while (++at < end) {
		if (*at == '"')
			return at + 1;
		at += *at == '\\' && at + 1 < end;
	}
	return NULL;
}

static const char *value_end(const char *at, const char *end)
{
	size_t depth = 0;

	while (at && at < end) {
		if (*at == '"') {
			at = string_end(at, end);
			if (!depth)
				return at;
			continue;
		}
		if (!depth && (*at == ',' || *at == '}' || *at == ']'))
			return at;
		depth += (*at == '{' || *at == '[');
		depth -= (*at == '}' || *at == ']');
		at++;
	}
	return NULL;
}

static bool take_value(struct span *rest, const char *at, struct span *value)
{
	const char *end = rest->at + rest->n;
	const char *after = value_end(at, end);

	if (!after || after == at)
		return false;
	*value = (struct span){ at, after - at };
	*rest = (struct span){ after, end - after };
	return true;
}

/* Passes the opening bracket, or the comma after the last value. */
static const char *next_start(struct span rest)
{
	const char *end = rest.at + rest.n;
	const char *at = skip_any(rest.at, end, ' ');

	return at < end && (*at == ',' || *at == '{' || *at == '[') ? skip_any(at + 1, end, ' ') :
								      at;
}

bool span_next_item(struct span *array, struct span *value)
{
	return array->n && take_value(array, next_start(*array), value);
}

bool span_next_member(struct span *object, struct span *key, struct span *value)
{
	*key = (struct span){ 0 };
	if (!object->n)
		return false;

	const char *end = object->at + object->n;
	const char *at = next_start(*object);
	const char *after = at < end && *at == '"' ? string_end(at, end) : NULL;
	if (!after)
		return false;
	*key = (struct span){ at + 1, after - at - 2 };
	return take_value(object, skip_any(after, end, ':'), value);
}

bool span_closed(struct span rest)
{
	const char *at = rest.n ? skip_any(rest.at, rest.at + rest.n, ' ') : NULL;

	return at && at < rest.at + rest.n && (*at == '}' || *at == ']');
}

struct span span_member(struct span object, const char *name)
{
	for (struct span key, value; span_next_member(&object, &key, &value);)
		if (span_is(key, name))
			return value;
	return (struct span){ 0 };
}

struct span span_unquoted(struct span value)
{
	return value.n >= 2 && *value.at == '"' ? (struct span){ value.at + 1, value.n - 2 } :
						  value;
}

int64_t span_number(struct span value)
{
	struct span digits = span_unquoted(value);
	int64_t number = 0;

	for (size_t i = 0; i < digits.n && i < MOST_DIGITS; i++) {
		if (digits.at[i] < '0' || digits.at[i] > '9')
			break;
		number = number * 10 + (digits.at[i] - '0');
	}
	return number;
}
