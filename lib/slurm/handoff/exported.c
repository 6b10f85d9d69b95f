// SPDX-License-Identifier: GPL-2.0-or-later
#include "slurm/handoff/handoff.h"

#include <stdlib.h>

#include "util/hash.h"

void record_write(FILE *record, const char *name, const char *value, size_t prefix)
{
	fprintf(record, "%s:%x:%zx,", name, hash_bytes(value, strlen(value)), prefix);
}

bool record_next(const char **record, struct record_entry *entry)
{
	size_t length = strcspn(*record, ":");
	char *end;

	if (!length || length >= sizeof(entry->name) || !(*record)[length])
		return false;
	memcpy(entry->name, *record, length);
	entry->name[length] = '\0';
	entry->hash = strtoul(*record + length + 1, &end, 16);
	if (*end != ':')
		return false;
	entry->prefix = strtoul(end + 1, &end, 16);
	if (*end != ',')
		return false;
	*record = end + 1;
	return true;
}

const char *record_undo(const struct record_entry *entry, const char *value)
{
	if (!value || hash_bytes(value, strlen(value)) != entry->hash)
		return value;
	return entry->prefix && entry->prefix < strlen(value) ? value + entry->prefix : NULL;
}

void environment_write(const char *const *environment, FILE *out)
{
	for (; environment && *environment; environment++)
		fwrite(*environment, 1, strlen(*environment) + 1, out);
}
