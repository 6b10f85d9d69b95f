// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/hostlist.h"

#include <ctype.h>

#define DIGITS "0123456789"
#define MAX_DIGITS 9
#define MAX_RANGES_IN_NAME 8
#define BRIEF_LENGTH 120

bool hostlist_valid_name(const char *name)
{
	return text_is_word(name, "-_.", HOSTLIST_MAX_NAME);
}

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

static bool add_host(const char *name, struct strings *hosts, size_t most, const char **error)
{
	if (!hostlist_valid_name(name))
		return failure(error, "\"%.80s\" is no host name", name);
	if (!hosts)
		return true;
	if (hosts->n >= most)
		return failure(error, "a host list holds at most %zu hosts", most);
	PUSH(*hosts, name);
	return true;
}

/*
 * Adds every host that starts with `done` and goes on as the pattern says. With no list to add to,
 * it only checks the pattern, and one number of each bracket stands for all.
 */
// NOLINTNEXTLINE(misc-no-recursion): at most MAX_RANGES_IN_NAME deep
static bool expand(const char *done, const char *pattern, int depth, struct strings *hosts,
		   size_t most, const char **error)
{
	size_t plain = strcspn(pattern, "[");
	const char *at = pattern + plain;

	if (strlen(done) + plain > HOSTLIST_MAX_NAME || depth > MAX_RANGES_IN_NAME)
		return failure(error, "a host name is too long");
	if (!*at)
		return add_host(plain ? fmt("%s%s", done, pattern) : done, hosts, most, error);

	const char *close = strchr(at, ']');
	if (!close)
		return failure(error, "a \"[\" is not closed");
	for (struct range range; at < close;) {
		const char *start = at + 1;

		if (!(at = take_range(start, &range)))
			return failure(error, "\"%.*s\" is no range of numbers, such as 01-16",
				       (int)strcspn(start, ",]"), start);
		if (!hosts && at < close)
			continue;
		for (long i = hosts ? range.first : range.last; i <= range.last; i++)
			if (!expand(fmt("%s%.*s%0*ld", done, (int)plain, pattern, (int)range.width,
					i),
				    close + 1, depth + 1, hosts, most, error))
				return false;
	}
	return true;
}

bool hostlist_expand_up_to(const char *list, size_t most, struct strings *hosts, const char **error)
{
	static const char separators[] = ", \t";

	while (*(list += strspn(list, separators))) {
		const char *end = list;

		for (bool inside = false; *end && (inside || !strchr(separators, *end)); end++)
			inside = *end == '[' || (inside && *end != ']');
		if (!expand("", text_slice(list, end - list), 0, hosts, most, error))
			return false;
		list = end;
	}
	return true;
}

bool hostlist_expand(const char *list, struct strings *hosts, const char **error)
{
	return hostlist_expand_up_to(list, HOSTLIST_MAX_HOSTS, hosts, error);
}

bool hostlist_check(const char *pattern, const char **error)
{
	return expand("", pattern, 0, NULL, 0, error);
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

// NOLINTNEXTLINE(misc-no-recursion): once for each bracket, which hostlist_check() limits
bool hostlist_includes(const char *pattern, const char *host)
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
		    hostlist_includes(strchr(pattern, ']') + 1, host + digits))
			return true;
	return false;
}

struct host {
	const char *name;
	int stem; /* the length of what precedes the final number */
	int digits;
	long number;
};

static int compare_stems(const struct host *a, const struct host *b)
{
	int order = memcmp(a->name, b->name, a->stem < b->stem ? a->stem : b->stem);

	return order ?: ORDER(a->stem, b->stem) ?: ORDER(a->digits > 0, b->digits > 0);
}

static int compare_hosts(const void *left, const void *right)
{
	const struct host *a = left;
	const struct host *b = right;

	return compare_stems(a, b) ?: ORDER(a->digits, b->digits) ?: ORDER(a->number, b->number);
}

struct hosts {
	VEC(struct host);
};

static struct hosts sorted_hosts(struct strings names)
{
	struct hosts all = { 0 };

	EACH(name, names) {
		struct host host = { .name = *name, .stem = (int)strlen(*name) };

		while (host.stem && host.digits < MAX_DIGITS &&
		       isdigit((unsigned char)host.name[host.stem - 1])) {
			host.stem--;
			host.digits++;
		}
		host.number = strtol(host.name + host.stem, NULL, 10);
		PUSH(all, host);
	}
	SORT(all, compare_hosts);
	KEEP(host, all, host == all.at || compare_hosts(host - 1, host));
	return all;
}

/* n9 runs on to n10, and n09 to n10, but n9 not to n010. */
static bool follows(const struct host *first, const struct host *last, const struct host *next)
{
	return !compare_stems(first, next) && next->number == last->number + 1 &&
	       (next->digits == first->digits || next->name[next->stem] != '0');
}

static char *fold(struct strings names, long length)
{
	struct hosts hosts = sorted_hosts(names);
	struct text text;
	FILE *out = text_open(&text);
	bool open = false;

	for (size_t i = 0; i < hosts.n;) {
		const struct host *first = &hosts.at[i];
		size_t next = i + 1;

		while (next < hosts.n && follows(first, &hosts.at[next - 1], &hosts.at[next]))
			next++;

		const struct host *last = &hosts.at[next - 1];
		bool enough = next < hosts.n && length && ftell(out) > length;
		bool more = next < hosts.n && !enough && !compare_stems(first, &hosts.at[next]);
		if (i)
			fputc(',', out);
		if (!open) {
			open = more || last != first;
			fprintf(out, "%.*s%s", first->stem, first->name, open ? "[" : "");
		}
		fputs(first->name + first->stem, out);
		if (last != first)
			fprintf(out, "-%s", last->name + last->stem);
		if (open && !more)
			fputc(']', out);
		open = more;
		if (enough) {
			fprintf(out, " and %zu more", hosts.n - next);
			break;
		}
		i = next;
	}
	return text_close(&text);
}

char *hostlist_fold(struct strings hosts)
{
	return fold(hosts, 0);
}

char *hostlist_brief(struct strings hosts)
{
	return fold(hosts, BRIEF_LENGTH);
}
