// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Tells the names of hosts from those that torn lines make up: "INFgpu1" has the end of other text
 * before it, "pu1" has lost its start, and "INFpu1" both. Each is rare beside the real one.
 */
#include <ctype.h>
#include <string.h>

#include "tools/logs/process.h"

/* A name is rare beside one that has this many times its lines. */
#define RARE_FACTOR 8

/* So few lines may be chance, even beside a name that has no more. */
#define FEW_LINES 2

static bool shares_process(const struct host_name *a, const struct host_name *b)
{
	EACH(process, a->processes)
		if (name_process(b, (*process)->pid))
			return true;
	return false;
}

static bool likelier(const struct host_name *a, const struct host_name *b)
{
	return a->lines != b->lines ? a->lines > b->lines : strlen(a->text) < strlen(b->text);
}

/* One of the two names ends in the other. */
static void compare(struct real_names *real, const struct host_name *a, const struct host_name *b)
{
	const struct host_name *common = likelier(a, b) ? a : b, *rare = common == a ? b : a;
	bool fewer = rare->lines <= FEW_LINES || rare->lines * 2 <= common->lines;

	if (rare->lines * RARE_FACTOR > common->lines && !(fewer && shares_process(rare, common)))
		return;
	if (likelier(common, real->of[rare->number]))
		real->of[rare->number] = common;
	real->torn = true;
}

/* The hosts of one cluster are named alike: gpu07 and gpu12, or two ids of containers. */
static bool named_alike(const char *a, const char *b)
{
	static const char hex[] = "0123456789abcdef";

	if (strlen(a) == strlen(b) && !a[strspn(a, hex)] && !b[strspn(b, hex)])
		return true;
	for (; *a && *b; a++, b++)
		if (*a != *b && !(isdigit((unsigned char)*a) && isdigit((unsigned char)*b)))
			return false;
	return *a == *b;
}

/* A warning starts a line of its own, so its name is whole. */
static bool gave_warning(const struct host_name *name)
{
	EACH(process, name->processes)
		EACH(seen, (*process)->seen)
			if (seen->source & FROM_WARN)
				return true;
	return false;
}

static bool made_up(const struct host_name *name, const struct host_name *commonest, bool torn)
{
	if (name == commonest || named_alike(name->text, commonest->text) || gave_warning(name))
		return false;
	if (name->lines <= FEW_LINES && !name->began_line)
		return true;
	return name->lines < RARE_FACTOR && name->lines * RARE_FACTOR <= commonest->lines && torn;
}

/* Whether a rare name has the id of a process that a commoner name has too. */
static bool *borrowed_ids(const struct logs *logs)
{
	bool *borrowed = NEW_N(bool, logs->names.n);
	size_t *most = NEW_N(size_t, logs->processes.n);
	struct index pids = { 0 };

	for (int pass = 0; pass < 2; pass++)
		EACH(process, logs->processes) {
			const struct host_name *name = (*process)->host;
			size_t *lines = &most[index_of(&pids, &(*process)->pid, sizeof(long))];

			if (name && name->lines > *lines)
				*lines = name->lines;
			if (name && name->lines < *lines)
				borrowed[name->number] = true;
		}
	return borrowed;
}

struct real_names logs_real_names(const struct logs *logs)
{
	struct real_names real = { NEW_N(const struct host_name *, logs->names.n), logs->torn };
	const struct host_name *commonest = NULL;
	const bool *borrowed = borrowed_ids(logs);

	EACH(name, logs->names) {
		real.of[(*name)->number] = *name;
		if (!commonest || (*name)->lines > commonest->lines)
			commonest = *name;
	}
	EACH(name, logs->names)
		for (const char *end = (*name)->text + 1; *end; end++)
			if (logs_name(logs, end))
				compare(&real, *name, logs_name(logs, end));
	for (size_t i = 0; i < logs->names.n; i++)
		if (real.of[i] == logs->names.at[i] &&
		    made_up(real.of[i], commonest, real.torn || borrowed[i]))
			real.of[i] = NULL;
	/* Each step leads to a likelier name, so this ends. */
	for (size_t i = 0; i < logs->names.n; i++)
		while (real.of[i] && real.of[real.of[i]->number] != real.of[i])
			real.of[i] = real.of[real.of[i]->number];
	return real;
}
