// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "cli/cli.h"
#include "paths.h"
#include "policy/site.h"
#include "probe/probe.h"
#include "slurm/plugstack.h"
#include "tools/check/local.h"
#include "tools/check/nccl_tests.h"
#include "tools/check/summary.h"
#include "tools/check/task.h"

static const char help[] =
	"Usage: snccl check [--json] [--nccl-tests PATH] [SRUN OPTION...]\n"
	"       snccl check --local [--json] [--config FILE] [--nccl-profile NAMES] [--partition NAME]\n"
	"\n"
	"Starts a step with the settings that a job would get, checks each host, and sends real\n"
	"traffic over every rail. It names what is faulty, and ends with the nodes to exclude.\n"
	"Inside an allocation, or with --jobid, it takes all of that job's nodes.\n"
	"\n"
	"  --nccl-tests PATH  then run this all_reduce_perf, and report its bus bandwidth\n"
	"  --local            check only this host, with no job and no traffic;\n"
	"                     the policy file and the profiles say which ports are its rails\n"
	"  --json             print every node's results as JSON\n"
	"\n"
	"Example: snccl check -N16 --gres=gpu:8 --nccl-profile=roce-dscp26\n";

/* The check and its tasks talk through srun's stdin and stdout. */
static const char *const unfit_for_srun[] = { "--input*", "-i*", "--output*", "-o*",
					      "--error*", "-e*", "--pty",     "--unbuffered",
					      "-u",	  ":" };

struct request {
	bool json;
	bool node;
	const char *nccl_tests;
	struct strings srun_options;
	bool local;
	const char *config;
	struct policy_query query;
};

/* "--name VALUE" or "--name=VALUE". A value that is missing reads as "". */
static bool take_value(const char *name, char ***word, const char **value)
{
	const char *rest = text_after(**word, name);

	if (!rest || (*rest && *rest != '='))
		return false;
	*value = *rest ? rest + 1 : (*word)[1] ? *++*word : "";
	return true;
}

static bool parse_local(char **argv, struct request *request, const char **error)
{
	for (char **word = argv + 1; *word; word++) {
		if (text_equal(*word, "--json"))
			request->json = true;
		else if (!text_equal(*word, "--local") &&
			 !take_value("--config", &word, &request->config) &&
			 !take_value("--nccl-profile", &word, &request->query.named_profiles) &&
			 !take_value("--partition", &word, &request->query.partition))
			return failure(error, "\"%s\" does not go with --local", *word);
	}
	return true;
}

/* getopt would not do: all that is not ours goes to srun as it is. */
static bool parse(char **argv, struct request *request, const char **error)
{
	struct strings unfit = { 0 };

	for (size_t i = 0; i < COUNT(unfit_for_srun); i++)
		PUSH(unfit, unfit_for_srun[i]);
	for (char **word = argv + 1; *word; word++) {
		if (text_equal(*word, "--json"))
			request->json = true;
		else if (text_equal(*word, "--node"))
			request->node = true;
		else if (strings_match(unfit, *word))
			return failure(error, "srun's \"%s\" does not go with a check", *word);
		else if (!take_value("--nccl-tests", &word, &request->nccl_tests) &&
			 !text_equal(*word, "--"))
			PUSH(request->srun_options, *word);
	}
	if (request->nccl_tests && (!*request->nccl_tests || *request->nccl_tests == '-'))
		return failure(error, "--nccl-tests needs the path of all_reduce_perf");
	return true;
}

static void show_progress(const char *text)
{
	if (isatty(STDERR_FILENO))
		fprintf(stderr, "\r\033[K%s", text_printable(text));
}

static void relay(const char *line)
{
	show_progress("");
	fprintf(stderr, "%s\n", text_printable(line));
}

static bool check_job(const struct request *request, struct check_result *result,
		      const char **error)
{
	struct preflight preflight = { .srun = srun_prepare("snccl-check", request->srun_options,
							    request->nccl_tests),
				       .relay = relay,
				       .progress = show_progress };
	char program[PATH_MAX];

	if (!(preflight.program = realpath("/proc/self/exe", program)))
		return failure(error, "/proc/self/exe: %s", strerror(errno));

	bool ran = preflight_run(&preflight, result, error);
	if (ran && request->nccl_tests)
		nccl_tests_run(&preflight, request->nccl_tests, result);
	show_progress("");
	return ran;
}

static bool check_here(struct request *request, struct check_result *result, const char **error)
{
	struct plugstack plugstack = plugstack_read(slurm_conf_path());
	const char *named = request->config ? request->config : getenv("SNCCL_CONFIG");
	const struct site *site = site_load(SNCCL_PROFILES, named ? named : plugstack.config);
	struct strings errors = site_errors(site);
	struct policy policy;

	if (request->config && !site_has_file(site))
		return failure(error, "%s: no such file", request->config);
	if (errors.n)
		return failure(error, "%s", errors.at[0]);
	request->query.node = probe_node_name();
	request->query.default_profiles = named ? NULL : plugstack.default_profiles;
	if (!request->query.partition)
		request->query.partition = getenv("SLURM_JOB_PARTITION");
	if (!local_policy(site, request->query, &policy, error))
		return false;
	local_check(request->query.node, &policy, result);
	return true;
}

static enum exit_code run(int argc, char **argv)
{
	struct request request = { 0 };
	struct check_result result = { 0 };
	const char *error;

	for (int i = 1; i < argc; i++)
		request.local |= text_equal(argv[i], "--local");
	if (!(request.local ? parse_local : parse)(argv, &request, &error))
		return cli_refuse(error);
	if (request.node)
		return task_serve(stdin, stdout, &error) ? EXIT_FINE : cli_refuse(error);
	if (request.local ? !check_here(&request, &result, &error) :
			    !check_job(&request, &result, &error))
		return cli_refuse(error);
	if (request.json)
		json_print(check_json(&result), stdout);
	else
		check_print(&result, stdout);
	return check_summarize(&result).problems ? EXIT_PROBLEMS : EXIT_FINE;
}

const struct command check_command = { "check", "Check the hosts, and send traffic over every rail",
				       help, run };
