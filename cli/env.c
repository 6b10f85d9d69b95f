// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes the job's agreement, and prints it for a shell or for the plugin. */
#include <limits.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/env_step.h"
#include "model/finding.h"
#include "model/setting.h"
#include "proto/job_agreement.h"
#include "slurm/handoff/exported.h"
#include "util/clock.h"
#include "util/json_value.h"

/* Beyond the plugin's timeout, for Slurm to start and end the step. */
#define LAUNCH_MS 10000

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

static void add_recorded(struct strings *names, const char *record)
{
	struct record_entry entry;

	while (record && record_next(&record, &entry))
		strings_add_once(names, text_copy(entry.name));
}

/* What snccl set in the task or in this shell before, and what it has taken away. */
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

/* A result in the form that handoff.h describes. */
static void print_result(const char *const *task)
{
	struct strings names = names_to_update(task);

	EACH(name, names) {
		const char *value = environment_get(task, *name);

		if (value)
			printf("%c%s=%s%c", OP_KEEP, *name, value, '\0');
		else
			printf("%c%s%c", OP_UNSET, *name, '\0');
	}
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

	if (!env_step_run(request, &task, &error) || !task.n)
		return EXIT_PROBLEMS;
	if (is_refused(task.at)) {
		FIND(&findings, FINDING_JOB_REFUSED, NULL, "the job's agreement is refused",
		     "the script runs with only the policy's values, and steps that would live on the "
		     "agreement will not start");
		fprintf(stderr, "%s\n", findings_fold(findings).at->text);
	}
	print_result(task.at);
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
	if (!env_step_run(request, &task, &error))
		return fail(fmt("%s, so nothing is set", error), json, EXIT_PROBLEMS);
	if (is_refused(task.at))
		return fail("the agreement is refused, so nothing is set", json, EXIT_PROBLEMS);
	if (!environment_get(task.at, RECORD_VARIABLE))
		fputs("snccl: warning: the plugin set nothing; it may be off, only observing, or not in plugstack.conf\n",
		      stderr);
	(json ? print_json : print_shell)(task.n ? task.at : (const char *const *)environ);
	return EXIT_FINE;
}

static enum exit_code run(int argc, char **argv)
{
	enum {
		EXPLAIN = 1,
		JOB,
		JSON,
		FOR_SCRIPT
	};
	static const struct option table[] = {
		{ "profile", required_argument, NULL, 'p' },
		{ "nccl-profile", required_argument, NULL, 'p' },
		{ "jobid", required_argument, NULL, JOB },
		{ "explain", no_argument, NULL, EXPLAIN },
		{ "json", no_argument, NULL, JSON },
		{ "for-script", required_argument, NULL, FOR_SCRIPT },
		{ 0 },
	};
	struct env_request request = { .deadline = NEVER };
	bool json = false;
	long number;

	for (int option; (option = getopt_long(argc, argv, "p:", table, NULL)) != -1;) {
		if (option == 'p') {
			request.profiles = optarg;
		} else if (option == JOB) {
			if (!text_to_long(optarg, 1, UINT32_MAX, &number))
				return cli_error("--jobid takes a job's number, not \"%s\"",
						 optarg);
			setenv("SLURM_JOB_ID", optarg, 1);
		} else if (option == FOR_SCRIPT && text_to_long(optarg, 0, INT_MAX, &number)) {
			request.for_script = true;
			request.deadline = clock_ms() + number + LAUNCH_MS;
		} else if (option == EXPLAIN) {
			request.explain = true;
		} else if (option == JSON) {
			json = true;
		} else {
			return cli_try_help(argv);
		}
	}
	if (optind < argc)
		return cli_error("\"snccl env\" takes no argument such as \"%s\"", argv[optind]);
	return request.for_script ? agree_for_script(&request) : agree(&request, json);
}

const struct command env_command = {
	"env", "Inside a job: agree over all its nodes, and print shell exports", help, run
};
