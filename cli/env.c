// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs one step over the whole job, whose first task reports what the plugin gave it. */
#include <errno.h>
#include <limits.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/cli.h"
#include "format/json_value.h"
#include "handoff/handoff.h"
#include "handoff/record.h"
#include "model/setting.h"
#include "paths.h"
#include "util/file.h"

/* A TaskProlog may print too, so the report is set apart. */
#define REPORT_MARK "snccl-env-report"
#define MAX_REPORT ((size_t)16 << 20)
#define MAX_COMPONENTS 128
#define PROFILE_OPTION "--nccl-profile="
#define PROFILE_VARIABLE PASSED_ON("nccl_profile")

static const char help[] =
	"Usage: eval \"$(snccl env [OPTION...])\"\n\n"
	"Inside a job, agrees over all its nodes and prints the first node's settings as shell\n"
	"exports. Use it before launchers other than srun, such as mpirun, Ray or ssh. Later steps\n"
	"on some of the job's nodes inherit the agreement, each node with its own names.\n\n"
	"  -p, --profile NAMES   as --nccl-profile; by default, the job's\n"
	"      --explain         print each variable with its reason, on stderr\n"
	"      --json            print {\"export\": {NAME: VALUE}, \"unset\": [NAME]}\n";

static enum exit_code report(void)
{
	if (!text_equal(getenv("SLURM_PROCID"), "0"))
		return EXIT_FINE;
	printf("%c%s%c", '\0', REPORT_MARK, '\0');
	for (char **variable = environ; *variable; variable++)
		printf("%s%c", *variable, '\0');
	putchar('\n');
	return EXIT_FINE;
}

/* -1 if it holds no number that an int can. */
static long number_in(const char *variable)
{
	const char *text = getenv(variable);
	long number;

	return text && text_to_long(text, 0, INT_MAX, &number) ? number : -1;
}

/* Slurm numbers a batch script and salloc's shell above any step that srun starts. */
static bool inside_step(void)
{
	return number_in("SLURM_STEP_ID") >= 0;
}

/*
 * The step keeps the job's own number of tasks. With fewer it would lack some of the job's GPUs,
 * as under --gpus-per-task, and the rails beside those would not count.
 */
static void add_component(struct strings *words, struct strings options, const char *suffix)
{
	const char *nodes = getenv(fmt("SLURM_JOB_NUM_NODES%s", suffix));
	static const char *const fixed[] = { "--export=ALL", "--input=none", "--mpi=none",
					     "--job-name=snccl-env" };

	for (size_t i = 0; i < COUNT(fixed); i++)
		PUSH(*words, fixed[i]);
	/* Slurm 22.05 refuses an overlapping step in a job that asked for --gpus. */
	if (!getenv(fmt("SLURM_GPUS%s", suffix)) || inside_step())
		PUSH(*words, "--overlap");
	if (nodes)
		PUSH(*words, fmt("--nodes=%s", nodes));
	EACH(option, options)
		PUSH(*words, *option);
	PUSH(*words, SNCCL_PROGRAM);
	PUSH(*words, "env");
	PUSH(*words, "--report");
}

static struct strings srun_words(struct strings options)
{
	const char *size = getenv("SLURM_HET_SIZE");
	struct strings words = { 0 };
	long components = 1;

	PUSH(words, "srun");
	if (!size || !text_to_long(size, 2, MAX_COMPONENTS, &components))
		add_component(&words, options, "");
	for (long i = 0; components > 1 && i < components; i++) {
		if (i)
			PUSH(words, ":");
		PUSH(words, fmt("--het-group=%ld", i));
		add_component(&words, options, fmt("_HET_GROUP_%ld", i));
	}
	PUSH(words, NULL);
	return words;
}

/* What is meant for the job's own tasks could hold this step up, or garble its output. */
static struct strings srun_environment(struct strings options)
{
	struct strings unwanted = text_split(
		"SLURM_CPU_BIND* SLURM_MEM_BIND* SLURM_DISTRIBUTION=* SLURM_EXCLUSIVE=* "
		"SLURM_LABELIO=* SLURM_STDOUTMODE=* SLURM_STDERRMODE=* SRUN_OUTPUT=* "
		"SRUN_ERROR=* SRUN_CPUS_PER_TASK=* SLURM_SPANK__SLURM_SPANK_OPTION_pyxis_* " TOOL_VARIABLE
		"=*",
		" ");
	struct strings environment = { 0 };

	/* In a step, these count its tasks and not the job's. Too few would leave nodes out. */
	if (inside_step() || number_in("SLURM_NTASKS") < number_in("SLURM_JOB_NUM_NODES")) {
		PUSH(unwanted, "SLURM_NTASKS=*");
		PUSH(unwanted, "SLURM_NPROCS=*");
	}
	/* Slurm would show the task the job's profiles, though it obeys the step's. */
	EACH(option, options)
		if (text_after(*option, PROFILE_OPTION)) {
			PUSH(unwanted, PROFILE_VARIABLE "=*");
			environment.n = 0;
			PUSH(environment,
			     fmt(PROFILE_VARIABLE "=%s", text_after(*option, PROFILE_OPTION)));
		}
	for (char **variable = environ; *variable; variable++)
		if (!strings_match(unwanted, *variable))
			PUSH(environment, *variable);
	PUSH(environment, TOOL_VARIABLE "=env");
	PUSH(environment, NULL);
	return environment;
}

/* The first task's environment, ending in a NULL. */
static bool run_step(struct strings options, struct strings *environment, const char **error)
{
	FILE *output = mem_checked(tmpfile());
	posix_spawn_file_actions_t actions;
	int status = 0;
	size_t size;
	pid_t srun;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
	errno = posix_spawnp(&srun, "srun", &actions, NULL, (char *const *)srun_words(options).at,
			     (char *const *)srun_environment(options).at);
	posix_spawn_file_actions_destroy(&actions);
	if (errno || waitpid(srun, &status, 0) < 0)
		return failure(error, "cannot run srun: %s", strerror(errno));

	const char *bytes =
		file_read(fmt("/proc/self/fd/%d", fileno(output)), MAX_REPORT, &size, error);
	const char *at =
		bytes ? memmem(bytes, size, "\0" REPORT_MARK, sizeof(REPORT_MARK) + 1) : NULL;
	if (status || !at)
		return failure(error, "the step that was to agree failed, so nothing is set");
	for (at++; at < bytes + size; at += strlen(at) + 1)
		PUSH(*environment, at);
	PUSH(*environment, NULL);
	return true;
}

static void add_recorded(struct strings *names, const char *record)
{
	struct record_entry entry;

	while (record && record_next(&record, &entry))
		strings_add_once(names, text_copy(entry.name));
}

/* What snccl set in the task or in this shell before, and what ignore-user has dropped. */
static struct strings names_to_update(const char *const *task)
{
	const char *dropped = environment_get(task, DROPPED_VARIABLE);
	struct strings names = text_split(dropped ? dropped : "", ",");

	add_recorded(&names, environment_get(task, RECORD_VARIABLE));
	add_recorded(&names, getenv(RECORD_VARIABLE));
	strings_sort(&names);
	/* Later steps must have the profiles that this shell has. */
	if (!text_equal(environment_get(task, PROFILE_VARIABLE), getenv(PROFILE_VARIABLE)))
		PUSH(names, PROFILE_VARIABLE);
	PUSH(names, AGREEMENT_VARIABLE);
	PUSH(names, RECORD_VARIABLE);
	KEEP(name, names,
	     variable_name_valid(*name) && (environment_get(task, *name) || getenv(*name)));
	return names;
}

static void print_json(const char *const *task)
{
	struct strings names = names_to_update(task);
	json_t *exports = json_object();

	EACH(name, names)
		if (environment_get(task, *name))
			json_object_set_new(exports, *name,
					    json_text(environment_get(task, *name)));
	KEEP(name, names, !environment_get(task, *name));
	json_print(json_pack("{so so}", "export", exports, "unset", json_texts(names)), stdout);
}

static void print_shell(const char *const *task)
{
	struct strings names = names_to_update(task);

	EACH(name, names) {
		const char *value = environment_get(task, *name);

		if (value)
			printf("export %s=%s\n", *name, text_shell_word(value));
		else
			printf("unset %s\n", *name);
	}
}

static enum exit_code agree(struct strings options, bool json)
{
	struct strings task = { 0 };
	const char *error =
		"\"snccl env\" works inside a job, under sbatch or salloc; \"snccl plan\" needs none";
	bool in_job = getenv("SLURM_JOB_ID");

	if (in_job && run_step(options, &task, &error)) {
		if (!environment_get(task.at, RECORD_VARIABLE))
			fputs("snccl: warning: the plugin set nothing; it may be off, only observing, or not in plugstack.conf\n",
			      stderr);
		(json ? print_json : print_shell)(task.at);
		return EXIT_FINE;
	}
	cli_refuse(error);
	/* eval does not see this program's exit status, so "set -e" needs a command that fails. */
	if (!json && !isatty(STDOUT_FILENO))
		puts("false");
	return in_job ? EXIT_PROBLEMS : EXIT_USAGE;
}

static enum exit_code run(int argc, char **argv)
{
	enum {
		EXPLAIN = 1,
		JSON,
		REPORT
	};
	static const struct option table[] = {
		{ "profile", required_argument, NULL, 'p' },
		{ "nccl-profile", required_argument, NULL, 'p' },
		{ "explain", no_argument, NULL, EXPLAIN },
		{ "json", no_argument, NULL, JSON },
		{ "report", no_argument, NULL, REPORT },
		{ 0 },
	};
	struct strings options = { 0 };
	bool json = false;

	for (int option; (option = getopt_long(argc, argv, "p:", table, NULL)) != -1;) {
		if (option == REPORT)
			return report();
		if (option == 'p')
			PUSH(options, fmt(PROFILE_OPTION "%s", optarg));
		else if (option == EXPLAIN)
			PUSH(options, "--nccl-explain");
		else if (option == JSON)
			json = true;
		else
			return cli_try_help(argv);
	}
	return optind < argc ?
		       cli_error("\"snccl env\" takes no argument such as \"%s\"", argv[optind]) :
		       agree(options, json);
}

const struct command env_command = {
	"env", "Inside a job: agree over all its nodes, and print shell exports", help, run
};
