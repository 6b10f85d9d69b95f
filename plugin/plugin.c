// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Slurm's hooks. None of them ever returns an error: from the early ones that drains the node, and
 * from task_init it runs the task anyway under "optional".
 */
#include "plugin/plugin.h"

SPANK_PLUGIN(snccl, 1)

#define UNUSED __attribute__((unused))
#define LOADED_VARIABLE "SNCCL_LOADED"

enum option {
	OPTION_PROFILE,
	OPTION_EXPLAIN,
	OPTION_REPORT,
	OPTION_ON_FAULT,
};

static struct arguments arguments;
static struct options options;
static struct step step = { .agent.lifeline = -1, .result = -1, .ready = -1 };
static int components; /* of srun's step */
static bool in_larger_job;

/* The lines of plugstack.conf that load this file; 0 if an earlier one loads another copy. */
static int lines;

/*
 * Slurm loads a plugin once for each line that names it, and two agents on a node would split the
 * step. So only the first line counts. Copies in other files see it by a variable.
 */
static bool count_line(void)
{
	const char *loaded = getenv(LOADED_VARIABLE);
	char process[16];

	snprintf(process, sizeof(process), "%d", getpid());
	if (!lines && loaded && strcmp(loaded, process) == 0)
		return false;
	setenv(LOADED_VARIABLE, process, 1);
	return ++lines == 1;
}

/* Slurm calls a hook for all lines in turn, before it goes on to another. */
static bool is_first_line(void)
{
	static int calls;

	return lines && calls++ % lines == 0;
}

static int take_option(int option, const char *value, int remote)
{
	if (option == OPTION_ON_FAULT && !remote) {
		options.on_fault = value && !strcmp(value, "requeue") ? "--requeue" :
				   value && !strcmp(value, "warn")    ? "--warn" :
									NULL;
		if (!options.on_fault)
			fputs("snccl: error: --nccl-on-fault takes \"requeue\" or \"warn\"\n",
			      stderr);
		return options.on_fault ? 0 : -1;
	}
	options.explain |= option == OPTION_EXPLAIN;
	options.report |= option == OPTION_REPORT;
	if (option != OPTION_PROFILE)
		return 0;
	free(options.profiles);
	options.profiles = value && *value ? strdup(value) : NULL;
	return remote || !options.profiles || submit_accepts(&arguments, options.profiles) ? 0 : -1;
}

static struct spank_option option_table[] = {
	{ "nccl-profile", "NAME[,NAME...]",
	  "NCCL network settings to use; \"snccl profiles\" lists them, and \"none\" opts out", 1,
	  OPTION_PROFILE, take_option },
	{ "nccl-explain", NULL, "print each NCCL variable with its reason", 0, OPTION_EXPLAIN,
	  take_option },
	{ "nccl-report", NULL,
	  "when a step ends, print the bytes that each rail, priority and interface carried", 0,
	  OPTION_REPORT, take_option },
	{ "nccl-on-fault", "requeue|warn",
	  "requeue a batch job without a node whose rails or links have failed, or only warn", 1,
	  OPTION_ON_FAULT, take_option },
};

int slurm_spank_init(spank_t spank, int count, char **words)
{
	spank_context_t context = spank_context();

	if (context != S_CTX_SLURMD && context != S_CTX_JOB_SCRIPT && !count_line()) {
		if (context != S_CTX_REMOTE)
			slurm_error(
				"snccl: plugstack.conf loads snccl twice, and only its first line counts");
		return ESPANK_SUCCESS;
	}
	arguments = arguments_parse(count, words);
	if (arguments.invalid && context != S_CTX_REMOTE)
		slurm_error("snccl: plugstack.conf: cannot use \"%s\", so snccl is off; it takes "
			    "default=PROFILES config=PATH mode=on|observe|off steps=gpu|all "
			    "timeout=SECONDS strict",
			    arguments.invalid);
	if (context == S_CTX_LOCAL)
		unsetenv(COORDINATOR_VARIABLE);
	if (context == S_CTX_LOCAL || context == S_CTX_ALLOCATOR)
		in_larger_job = caller_describe();
	for (size_t i = 0; i < sizeof(option_table) / sizeof(option_table[0]); i++)
		spank_option_register(spank, &option_table[i]);
	return ESPANK_SUCCESS;
}

/* Before Slurm 23.11, a batch step under --export=NONE gets no call for its options. */
static void recover_options(spank_t spank)
{
	const char *profiles = job_variable(spank, PASSED_ON("nccl_profile"));

	if (profiles && !options.profiles)
		take_option(OPTION_PROFILE, profiles, true);
	options.explain |= job_variable(spank, PASSED_ON("nccl_explain")) != NULL;
	options.report |= job_variable(spank, PASSED_ON("nccl_report")) != NULL;
}

int slurm_spank_init_post_opt(spank_t spank, UNUSED int count, UNUSED char **words)
{
	unsetenv(LOADED_VARIABLE);
	if (!is_first_line())
		return ESPANK_SUCCESS;
	if (spank_remote(spank)) {
		recover_options(spank);
		step_start(spank, &arguments, &options, &step);
	} else if (arguments.mode == PLUGIN_ON) {
		submit_compare_profiles(options.profiles);
	}
	/* For a heterogeneous step, local_user_init is too late: it reaches only one component. */
	if (spank_context() == S_CTX_LOCAL && arguments.mode != PLUGIN_OFF && ++components == 2)
		coordinator_start(&arguments, &options, 0, false);
	return ESPANK_SUCCESS;
}

/* Not earlier, or the port would be held while the job waits in the queue. */
int slurm_spank_local_user_init(spank_t spank, UNUSED int count, UNUSED char **words)
{
	uint32_t nodes = number_item(spank, S_JOB_NNODES);

	if (components != 1 || !is_first_line())
		return ESPANK_SUCCESS;

	bool launcher = caller_describe_command(spank);
	if (nodes > 1 || in_larger_job || (options.report && arguments.mode == PLUGIN_ON))
		coordinator_start(&arguments, &options, nodes, launcher);
	return ESPANK_SUCCESS;
}

/* The only hook that may block: scancel during an earlier one marks the node as not responding. */
int slurm_spank_task_init(spank_t spank, UNUSED int count, UNUSED char **words)
{
	if (is_first_line())
		task_prepare(spank, &arguments, &options, &step);
	return ESPANK_SUCCESS;
}

int slurm_spank_task_exit(spank_t spank, UNUSED int count, UNUSED char **words)
{
	if (is_first_line())
		step_task_ended(spank, &step);
	return ESPANK_SUCCESS;
}

int slurm_spank_exit(UNUSED spank_t spank, UNUSED int count, UNUSED char **words)
{
	helper_dismiss(&step.agent, NODE_WAITS_MS(step.reports));
	return ESPANK_SUCCESS;
}
