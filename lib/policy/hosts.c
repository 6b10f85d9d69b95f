// SPDX-License-Identifier: GPL-2.0-or-later
#include "policy/hosts.h"

#include <string.h>

#include "util/hostlist.h"

#define DIGITS "0123456789"
#define MAX_DIGITS 9

struct range {
	long first;
	long last;
	size_t width; /* shorter numbers are padded with zeros */
};

/* Reads "01-16" or "31". Returns the "," or "]" after it, or NULL if it is no range. */
static const char *take_range(const char *at, struct range *range)
{
	size_t digits = strspn(at, DIGITS);

	range->width = digits;
	range->first = range->last = strtol(at, NULL, 10);
	if (digits && at[digits] == '-') {
		at += digits + 1;
		digits = strspn(at, DIGITS);
		range->last = strtol(at, NULL, 10);
	}
	at += digits;
	if (!digits || digits > MAX_DIGITS || range->width > MAX_DIGITS ||
	    range->last < range->first)
		return NULL;
	return *at == ',' || *at == ']' ? at : NULL;
}

bool hosts_check(const char *pattern, const char **error)
{
	if (hostlist_valid_name(pattern))
		return true;

	/* With each bracket cut to one number, one host stands for all. */
	char *sample = text_copy(pattern);
	char *to = sample;
	for (const char *at = pattern; *at; *to++ = *at++) {
		if (*at != '[')
			continue;
		if (!strchr(at, ']'))
			return failure(error, "a \"[\" is not closed");
		for (struct range range; *at != ']';) {
			const char *start = at + 1;

			if (!(at = take_range(start, &range)))
				return failure(error,
					       "\"%.*s\" is no range of numbers, such as 01-16",
					       (int)strcspn(start, ",]"), start);
		}
		to = stpcpy(to, "[0");
	}
	*to = '\0';

	struct strings hosts = { 0 };
	return hostlist_expand(sample, &hosts, error) ||
	       failure(error, "%s; match takes a Slurm host list, such as gpu[01-16,31]", *error);
}

/* Whether the first digits of the text are a number of the bracket that starts here. */
static bool bracket_holds(const char *at, const char *text, size_t digits)
{
	long number = strtol(text_slice(text, digits), NULL, 10);

	for (struct range range; at && *at != ']';) {
		at = take_range(at + 1, &range);
		if (number >= range.first && number <= range.last &&
		    (digits == range.width || (digits > range.width && *text != '0')))
			return true;
	}
	return false;
}

// NOLINTNEXTLINE(misc-no-recursion): once for each bracket, which hosts_check() limits
bool hosts_include(const char *pattern, const char *host)
{
	while (*pattern && *pattern != '[' && *pattern == *host) {
		pattern++;
		host++;
	}
	if (*pattern != '[')
		return !*pattern && !*host;

	size_t available = strspn(host, DIGITS);
	for (size_t digits = 1; digits <= available && digits <= MAX_DIGITS; digits++)
		if (bracket_holds(pattern, host, digits) &&
		    hosts_include(strchr(pattern, ']') + 1, host + digits))
			return true;
	return false;
}
