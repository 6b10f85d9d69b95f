// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Tells the names of hosts from those that torn lines make up: "INFgpu1" has the end of other text
 * before it, "pu1" has lost its start, and "INFpu1" both. Each is rare beside the real one.
 */
#include <ctype.h>

#include "tools/logs/process.h"

/* A name is rare beside one that has this many times its lines. */
#define RARE_FACTOR 8

/* So few lines may be chance, even beside a name that has no more. */
#define FEW_LINES 2

static bool name_letter(char letter)
{
	return isalnum((unsigned char)letter) || letter == '-' || letter == '_' || letter == '.';
}

const char *start_of_name(const char *line, const char *end)
{
	const char *name = end;

	/* Two dots are the end of someone's "loading...". */
	while (name > line && name_letter(name[-1]) && (name[-1] != '.' || *name != '.'))
		name--;

	/* A colour code that was pasted as text has lost its escape. */
	size_t digits = strspn(name, "0123456789");
	if (name > line && strchr("[;", name[-1]) && digits && name[digits] == 'm')
		name += digits + 1;
	while (name < end && !isalnum((unsigned char)*name))
		name++;
	return name;
}

struct host_name *logs_name(const struct logs *logs, const char *text, size_t length)
{
	size_t number = index_find(&logs->name_numbers, text, length);

	return number < logs->names.n ? logs->names.at[number] : NULL;
}

struct process *name_process(const struct host_name *name, long pid)
{
	for (size_t i = name->processes.n; i--;)
		if (name->processes.at[i]->pid == pid)
			return name->processes.at[i];
	return NULL;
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

/* Whether it is other text that ran into the name of a busier host, with one of its processes. */
static bool ends_in_another(const struct logs *logs, const struct host_name *name)
{
	for (const char *end = name->text + 1; *end && name->processes.n; end++) {
		const struct host_name *other = logs_name(logs, end, strlen(end));

		if (other && other->lines >= 2 * name->lines &&
		    name_process(other, name->processes.at[0]->pid))
			return true;
	}
	return false;
}

/* A warning starts a line of its own, so its name is whole. */
static bool made_up(const struct logs *logs, const struct host_name *name,
		    const struct host_name *commonest)
{
	if (named_alike(name->text, commonest->text) || name->warned)
		return false;
	if ((name->lines <= FEW_LINES && !name->began_line) || ends_in_another(logs, name))
		return true;
	return name->lines < RARE_FACTOR && name->lines * RARE_FACTOR <= commonest->lines &&
	       (logs->torn || name->borrowed_pid);
}

void logs_judge_names(struct logs *logs)
{
	const struct host_name *commonest = NULL;

	EACH(name, logs->names)
		if (!commonest || (*name)->lines > commonest->lines)
			commonest = *name;
	EACH(name, logs->names)
		logs->torn |= (*name)->made_up = made_up(logs, *name, commonest);
}
