// SPDX-License-Identifier: GPL-2.0-or-later
/* In srun, sbatch and salloc: passes on what the nodes could not otherwise know of the caller. */
#include "plugin/plugin.h"

/* What the command line asks for. Slurm shows a plugin none of its own options. */
struct request {
	bool exclusive;
	bool joins_job;
	bool names_gpus; /* it asks for GRES by name, or for no GPU */
	const char *network;
	const char *folder;
};

/* What the environment said, before srun changed it to describe its own step. */
static struct {
	bool in_job;
	bool has_gpus;
	bool on_node;
} caller;

static int word_count;
static char **command_line;

/* glibc gives the program's arguments to the constructors of any library that it loads. */
__attribute__((constructor)) static void keep_command_line(int argc, char **argv)
{
	word_count = argc;
	command_line = argv;
}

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
	if (starts_with(word, "--network=") || strcmp(previous, "--network") == 0)
		request->network = *word == '-' && equals ? equals + 1 : word;
	if (strcmp(previous, "--chdir") == 0 || strcmp(previous, "-D") == 0)
		request->folder = word;
	else if (starts_with(word, "--chdir=") || starts_with(word, "-D"))
		request->folder = word[1] == 'D' ? word + 2 : equals + 1;
	if (starts_with(word, "--gpus") && equals)
		request->names_gpus |= strcmp(equals, "=0") == 0;
	if (starts_with(previous, "--gpus") || strcmp(previous, "-G") == 0)
		request->names_gpus |= strcmp(word, "0") == 0;
}

/* The user's command starts with the first word that is neither an option nor can be its value. */
static struct request read_command_line(int most)
{
	struct request request = { .names_gpus = getenv("SLURM_GRES") };

	for (int i = 1; i < most; i++) {
		if (*command_line[i] != '-' && !option_takes_value(command_line[i - 1]))
			break;
		take_word(&request, command_line[i - 1], command_line[i]);
	}
	return request;
}

/*
 * A job on whole nodes has their GPUs, but its steps are given only what the job asked for by name.
 * The nodes cannot tell such a step from one with --gres=none, and must all judge it alike.
 */
static bool has_whole_nodes(struct request request)
{
	bool allocates =
		spank_context() == S_CTX_ALLOCATOR || (!caller.in_job && !request.joins_job);

	if (request.names_gpus)
		return false;
	if (allocates)
		return request.exclusive || getenv("SALLOC_EXCLUSIVE") ||
		       (spank_context() == S_CTX_LOCAL && getenv("SLURM_EXCLUSIVE"));
	return caller.has_gpus;
}

static void set_or_unset(const char *name, const char *value)
{
	if (value && *value)
		setenv(name, value, 1);
	else
		unsetenv(name);
}

bool caller_describe(void)
{
	const char *nodes = getenv("SLURM_JOB_NUM_NODES");
	struct request request = read_command_line(word_count);

	caller.in_job = getenv("SLURM_JOB_ID");
	caller.has_gpus = getenv("SLURM_JOB_GPUS") || getenv(WHOLE_NODES_VARIABLE);
	caller.on_node = caller.in_job && getenv("SLURMD_NODENAME");
	set_or_unset(WHOLE_NODES_VARIABLE, has_whole_nodes(request) ? "1" : NULL);
	set_or_unset(FOLDER_VARIABLE, request.folder);
	return caller.on_node ? getenv(SCRIPT_VARIABLE) != NULL :
				caller.in_job && nodes && strcmp(nodes, "1") != 0;
}

/* New variables go to the end of the array, which may move meanwhile. */
static void copy_variables(void)
{
	for (size_t i = 0; environ[i]; i++) {
		const char *variable = environ[i];
		size_t length = strcspn(variable, "=");
		bool nccls = memmem(variable, length, "NCCL_", 5) &&
			     !memmem(variable, length, "SLURM_", 6);
		char *copy;

		if (nccls && asprintf(&copy, CALLER_PREFIX "%s", variable) > 0)
			putenv(copy);
	}
}

bool caller_describe_command(spank_t spank)
{
	char **words = NULL;
	int count = 0;

	spank_get_item(spank, S_JOB_ARGV, &count, &words);

	struct request request = read_command_line(word_count - count);
	set_or_unset(NETWORK_VARIABLE, request.network);
	set_or_unset(WHOLE_NODES_VARIABLE, has_whole_nodes(request) ? "1" : NULL);
	if (!caller.on_node || !command_starts_daemons(count, words))
		return false;
	setenv(CALLER_VARIABLE, "1", 1);
	copy_variables();
	return true;
}

void caller_forget(spank_t spank)
{
	const char *const *environment = job_environment(spank);
	char name[512];

	/* Slurm closes the gap in place, so this goes from the end. */
	for (size_t i = environment_count(environment); i--;) {
		snprintf(name, sizeof(name), "%.*s", (int)strcspn(environment[i], "="),
			 environment[i]);
		if (starts_with(name, CALLER_VARIABLE))
			spank_unsetenv(spank, name);
	}
}
