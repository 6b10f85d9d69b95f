// SPDX-License-Identifier: GPL-2.0-or-later
#include "slurm/handoff/handoff.h"

#include <stdlib.h>

#include "paths.h"

#define DEFAULT_TIMEOUT_MS 60000
#define LONGEST_TIMEOUT_S 86400

static const char *value_of(const char *word, const char *key)
{
	size_t length = strlen(key);

	return strncmp(word, key, length) == 0 && word[length] ? word + length : NULL;
}

static bool take(struct arguments *arguments, const char *word)
{
	const char *timeout = value_of(word, "timeout=");
	char *end = NULL;
	long seconds = timeout ? strtol(timeout, &end, 10) : 0;

	if (seconds >= 1 && seconds <= LONGEST_TIMEOUT_S && !*end)
		arguments->timeout_ms = (int)seconds * 1000;
	else if (value_of(word, "default="))
		arguments->default_profiles = value_of(word, "default=");
	else if (value_of(word, "config="))
		arguments->config = value_of(word, "config=");
	else if (strcmp(word, "mode=on") == 0)
		arguments->mode = PLUGIN_ON;
	else if (strcmp(word, "mode=observe") == 0)
		arguments->mode = PLUGIN_OBSERVE;
	else if (strcmp(word, "mode=off") == 0)
		arguments->mode = PLUGIN_OFF;
	else if (strcmp(word, "steps=gpu") == 0)
		arguments->all_steps = false;
	else if (strcmp(word, "steps=all") == 0)
		arguments->all_steps = true;
	else if (strcmp(word, "strict") == 0)
		arguments->strict = true;
	else
		return false;
	return true;
}

struct arguments arguments_parse(int count, char **words)
{
	struct arguments arguments = { .default_profiles = "auto",
				       .config = SNCCL_CONFIG,
				       .timeout_ms = DEFAULT_TIMEOUT_MS };

	for (int i = 0; i < count; i++)
		if (!take(&arguments, words[i]) && !arguments.invalid)
			arguments.invalid = words[i];
	/* The word may have been a misspelt "mode=observe". */
	if (arguments.invalid)
		arguments.mode = PLUGIN_OFF;
	return arguments;
}
