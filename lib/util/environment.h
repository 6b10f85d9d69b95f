// SPDX-License-Identifier: GPL-2.0-or-later
/* Arrays like environ. This needs only libc, as the plugin uses it too. */
#pragma once

#include <string.h>

/* The value of a variable, or NULL. */
static inline const char *environment_get(const char *const *environment, const char *name)
{
	size_t length = strlen(name);

	for (; environment && *environment; environment++)
		if (strncmp(*environment, name, length) == 0 && (*environment)[length] == '=')
			return *environment + length + 1;
	return NULL;
}

static inline size_t environment_count(const char *const *environment)
{
	size_t count = 0;

	while (environment && environment[count])
		count++;
	return count;
}
