// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Makes the job's agreement in a step, one of whose tasks reports what the plugin gave it, and
 * prints that for a shell or for the plugin.
 */
#include <limits.h>
#include <unistd.h>

#include "cli/cli.h"
#include "paths.h"
#include "proto/packet.h"
#include "slurm/handoff/handoff.h"
#include "slurm/whole_job.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/json_value.h"

/* Beyond the plugin's timeout, for Slurm to start and end the step. */
#define LAUNCH_MS 10000

#define SLURM_LINES_SHOWN 5
#define PROFILE_VARIABLE PASSED_ON("nccl_profile")

static const char help[] =
	"Usage: eval \"$(snccl env [OPTION...])\"\n\n"
	"Inside a job, agrees over all its nodes and prints the settings as shell exports, for\n"
	"launchers other than srun, such as mpirun, Ray or ssh. Later steps on some of the job's\n"
	"nodes inherit the agreement, each node with its own names. A batch script starts with\n"
	"such an agreement; use this under salloc, or to agree again.\n\n"
	"  -p, --profile NAMES   as --nccl-profile; by default, the job's\n"
	"      --jobid JOB       agree for this job, from outside it\n"
	"      --explain         print each variable with its reason, on stderr\n"
	"      --json            print {\"export\": {NAME: VALUE}, \"unset\": [NAME]}\n";

struct env_request {
	const char *profiles; /* NULL for the job's */
	bool explain;
	bool for_script; /* the plugin asks, and not the user */
	int64_t deadline;
};

/* A script's PATH may lack srun, as under --export=NONE, or hold some wrapper of that name. */
static const char *srun_program(const struct env_request *request)
{
	static const char *const usual[] = { SNCCL_SLURM_BIN "/srun", "/usr/bin/srun",
					     "/usr/local/bin/srun" };

	for (size_t i = !*SNCCL_SLURM_BIN; request->for_script && i < COUNT(usual); i++)
		if (access(usual[i], X_OK) == 0)
			return usual[i];
	return "srun";
}

static struct strings srun_words(const struct env_request *request, enum step_gpus gpus)
{
	struct strings options = text_split(
		"--export=ALL --input=none --mpi=none --chdir=/ --job-name=snccl-env", " ");
	struct strings words = { 0 };

	if (request->profiles)
		PUSH(options, fmt("--nccl-profile=%s", request->profiles));
	if (request->explain)
		PUSH(options, "--nccl-explain");
	PUSH(options, "/bin/true");
	PUSH(words, srun_program(request));
	strings_append(&words, whole_job_arguments(gpus, options));
	return words;
}

static struct strings srun_environment(const struct env_request *request, enum step_gpus gpus)
{
	struct strings environment = whole_job_environment(gpus);
	const char *gpus_here = getenv("SLURM_GPUS_ON_NODE");

	KEEP(variable, environment,
	     !text_after(*variable, TOOL_VARIABLE "=") &&
		     !(request->profiles && text_after(*variable, PROFILE_VARIABLE "=")));
	PUSH(environment, TOOL_VARIABLE "=env");
	/* Slurm would show the task the job's profiles, though it obeys the step's. */
	if (request->profiles)
		PUSH(environment, fmt(PROFILE_VARIABLE "=%s", request->profiles));
	if (gpus_here && !caller_is_in_step())
		PUSH(environment, fmt(SCRIPT_GPUS_VARIABLE "=%s", gpus_here));
	if (request->for_script)
		PUSH(environment,
		     fmt(FOR_SCRIPT_VARIABLE "=%s", getenv("SLURM_RLIMIT_MEMLOCK") ?: ""));
	return environment;
}

/* snccl's lines are shown at once, as the step may requeue the job, which ends this process too. */
static struct child_end run_srun(const struct env_request *request, enum step_gpus gpus)
{
	return child_complete(srun_words(request, gpus), srun_environment(request, gpus),
			      request->deadline, "snccl: ");
}

/* Gives the task's environment, ending in a NULL. It stays empty if the plugin served no task. */
static bool run_step(const struct env_request *request, struct strings *task, const char **error)
{
	/* A step that cannot share the job's GPUs would keep them if one of its nodes hung. */
	enum step_gpus gpus = whole_job_shares_gpus() ? WITH_JOBS_GPUS : WITHOUT_GPUS;
	struct child_end end = run_srun(request, gpus);

	/* It was not created: had it started and failed, snccl or a signal would be the cause. */
	if (gpus == WITH_JOBS_GPUS && end.status == 1 && !end.late && !end.relayed)
		end = run_srun(request, WITHOUT_GPUS);
	if (end.late)
		return failure(error, "the step that was to agree did not end in time");
	if (end.status) {
		for (size_t i = 0; i < end.errors.n && i < SLURM_LINES_SHOWN; i++)
			fprintf(stderr, "%s\n", end.errors.at[i]);
		return failure(error, "the step that was to agree failed");
	}

	const char *at = memmem(end.output, end.size, REPORT_MARK, sizeof(REPORT_MARK));
	if (!at)
		return true;
	for (at++; at < end.output + end.size && *at; at += strlen(at) + 1)
		PUSH(*task, at);
	PUSH(*task, NULL);
	return true;
}

static void add_recorded(struct strings *names, const char *record)
{
	struct record_entry entry;

	while (record && record_next(&record, &entry))
		strings_add_once(names, text_copy(entry.name));
}

/* What snccl set in the task or in this shell before, and what it has taken away. */
static struct strings names_to_update(const char *const *task)
{
	struct strings names = text_split(environment_get(task, DROPPED_VARIABLE) ?: "", ",");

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

/* As a shell's commands, or for the plugin in the form that handoff.h describes. */
static void print_changes(const char *const *task, bool for_plugin)
{
	struct strings names = names_to_update(task);

	EACH(name, names) {
		const char *value = environment_get(task, *name);

		if (for_plugin && value)
			printf("%c%s=%s%c", OP_KEEP, *name, value, '\0');
		else if (for_plugin)
			printf("%c%s%c", OP_UNSET, *name, '\0');
		else if (value)
			printf("export %s=%s\n", *name, text_shell_word(value));
		else
			printf("unset %s\n", *name);
	}
	if (for_plugin)
		printf("%c%c", OP_END, '\0');
}

static bool is_refused(const char *const *task)
{
	const char *text = environment_get(task, AGREEMENT_VARIABLE);
	struct job_agreement agreement;

	return text && job_agreement_decode(text, &agreement) && agreement.refusal;
}

/* If this prints nothing, the script gets the result of its own agent, which holds a warning. */
static enum exit_code agree_for_script(const struct env_request *request)
{
	struct strings task = { 0 };
	struct findings findings = { 0 };
	const char *error;

	if (!run_step(request, &task, &error) || !task.n)
		return EXIT_PROBLEMS;
	if (is_refused(task.at)) {
		FIND(&findings, FINDING_JOB_REFUSED, NULL, "the job's agreement is refused",
		     "the script runs with only the policy's values, and steps that would live on the "
		     "agreement will not start");
		fprintf(stderr, "%s\n", findings_fold(findings).at->text);
	}
	print_changes(task.at, true);
	return EXIT_FINE;
}

static enum exit_code fail(const char *error, bool json, enum exit_code code)
{
	cli_refuse(error);
	/* eval does not see this program's exit status, so "set -e" needs a command that fails. */
	if (!json && !isatty(STDOUT_FILENO))
		puts("false");
	return code;
}

static enum exit_code agree(const struct env_request *request, bool json)
{
	struct strings task = { 0 };
	const char *error;

	if (!getenv("SLURM_JOB_ID"))
		return fail(
			"\"snccl env\" works inside a job, under sbatch or salloc; \"snccl plan\" "
			"needs none",
			json, EXIT_USAGE);
	if (!run_step(request, &task, &error))
		return fail(fmt("%s, so nothing is set", error), json, EXIT_PROBLEMS);
	if (is_refused(task.at))
		return fail("the agreement is refused, so nothing is set", json, EXIT_PROBLEMS);
	if (!environment_get(task.at, RECORD_VARIABLE))
		fputs("snccl: warning: the plugin set nothing; it may be off, only observing, or not in plugstack.conf\n",
		      stderr);
	if (json)
		print_json(task.at ?: (const char **)environ);
	else
		print_changes(task.at ?: (const char **)environ, false);
	return EXIT_FINE;
}

static enum exit_code run(char **argv)
{
	struct env_request request = { .deadline = NEVER };
	const char *job = NULL;
	const char *timeout = NULL;
	bool json = false;
	const struct cli_option options[] = {
		{ "profile", 'p', .value = &request.profiles },
		{ "nccl-profile", .value = &request.profiles },
		{ "jobid", .value = &job },
		{ "explain", .flag = &request.explain },
		{ "json", .flag = &json },
		{ "for-script", .value = &timeout },
		{ 0 },
	};
	struct strings operands = cli_parse(argv, options);
	long number;

	if (job && !text_to_long(job, 1, UINT32_MAX, &number))
		return cli_error("--jobid takes a job's number, not \"%s\"", job);
	if (operands.n)
		return cli_error("\"snccl env\" takes no argument such as \"%s\"", *operands.at);
	if (job)
		setenv("SLURM_JOB_ID", job, 1);
	if (!timeout)
		return agree(&request, json);
	if (!text_to_long(timeout, 0, INT_MAX, &number))
		return cli_error("only the plugin gives --for-script");
	request.for_script = true;
	request.deadline = clock_ms() + number + LAUNCH_MS;
	return agree_for_script(&request);
}

const struct command env_command = {
	"env", "Inside a job: agree over all its nodes, and print shell exports", help, run
};
