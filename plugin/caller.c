// SPDX-License-Identifier: GPL-2.0-or-later
/* In srun, sbatch and salloc: passes on what the nodes could not otherwise know of the caller. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plugin/plugin.h"

/* What the command line asks for. Slurm shows a plugin none of its own options. */
struct request {
	bool exclusive;
	bool joins_job;
	bool names_gpus; /* it asks for GRES by name, or for no GPU */
};

static bool starts_with(const char *word, const char *start)
{
	return strncmp(word, start, strlen(start)) == 0;
}

static void take_word(struct request *request, const char *previous, const char *word)
{
	const char *equals = strchr(word, '=');

	request->exclusive |= strcmp(word, "--exclusive") == 0;
	request->joins_job |= starts_with(word, "--jobid");
	request->names_gpus |= strcmp(word, "--gres") == 0 || starts_with(word, "--gres=") ||
			       strcmp(word, "-G0") == 0;
	if (starts_with(word, "--gpus") && equals)
		request->names_gpus |= strcmp(equals, "=0") == 0;
	if (starts_with(previous, "--gpus") || strcmp(previous, "-G") == 0)
		request->names_gpus |= strcmp(word, "0") == 0;
}

/* The user's command starts with the first word that is neither an option nor can be its value. */
static struct request read_command_line(void)
{
	FILE *file = fopen("/proc/self/cmdline", "re");
	struct request request = { .names_gpus = getenv("SLURM_GRES") };
	char previous[32] = "";
	char *word = NULL;
	size_t size = 0;

	for (int i = 0; file && getdelim(&word, &size, '\0', file) > 0; i++) {
		bool value =
			*previous == '-' && !strchr(previous, '=') && strcmp(word, "srun") != 0;

		if (i && *word != '-' && !value)
			break;
		take_word(&request, previous, word);
		snprintf(previous, sizeof(previous), "%s", word);
	}
	free(word);
	if (file)
		fclose(file);
	return request;
}

/*
 * A job on whole nodes has their GPUs, but its steps are given only what the job asked for by name.
 * The nodes cannot tell such a step from one with --gres=none, and must all judge it alike.
 */
static bool has_whole_nodes(void)
{
	struct request request = read_command_line();
	bool allocates = spank_context() == S_CTX_ALLOCATOR ||
			 (!getenv("SLURM_JOB_ID") && !request.joins_job);

	if (request.names_gpus)
		return false;
	if (allocates)
		return request.exclusive || getenv("SALLOC_EXCLUSIVE") ||
		       (spank_context() == S_CTX_LOCAL && getenv("SLURM_EXCLUSIVE"));
	return getenv("SLURM_JOB_GPUS") || getenv(WHOLE_NODES_VARIABLE);
}

static void set_or_unset(const char *name, const char *value)
{
	if (value)
		setenv(name, value, 1);
	else
		unsetenv(name);
}

void caller_describe(void)
{
	static const char *const names[] = PORT_VARIABLES;
	bool in_script = spank_context() == S_CTX_LOCAL && getenv(SCRIPT_VARIABLE);
	const char *node = getenv("SLURMD_NODENAME");
	char copy[64];

	set_or_unset(WHOLE_NODES_VARIABLE, has_whole_nodes() ? "1" : NULL);
	set_or_unset(CALLER_VARIABLE, in_script ? (node ? node : "1") : NULL);
	for (size_t i = 0; i < sizeof(names) / sizeof(names[0]); i++) {
		snprintf(copy, sizeof(copy), CALLER_PREFIX "%s", names[i]);
		set_or_unset(copy, in_script ? getenv(names[i]) : NULL);
	}
}

void caller_forget(spank_t spank)
{
	static const char *const names[] = PORT_VARIABLES;
	char copy[64];

	spank_unsetenv(spank, CALLER_VARIABLE);
	for (size_t i = 0; i < sizeof(names) / sizeof(names[0]); i++) {
		snprintf(copy, sizeof(copy), CALLER_PREFIX "%s", names[i]);
		spank_unsetenv(spank, copy);
	}
}
