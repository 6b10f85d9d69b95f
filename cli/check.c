// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/check/check.h"
#include "cli/cli.h"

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

static enum exit_code report(const struct check_result *result, bool json)
{
	if (json)
		json_print(check_json(result), stdout);
	else
		check_print(result, stdout);
	return check_summarize(result).problems ? EXIT_PROBLEMS : EXIT_FINE;
}

static enum exit_code check_here(char **argv)
{
	struct policy_query query = { probe_node_name(),
				      .partition = getenv("SLURM_JOB_PARTITION") };
	struct check_result result = { 0 };
	struct policy policy;
	const char *config = NULL;
	const char *error;
	bool json = false;
	const struct cli_option options[] = {
		{ "local", .flag = &(bool){ true } },
		{ "json", .flag = &json },
		{ "config", .value = &config },
		{ "nccl-profile", .value = &query.named_profiles },
		{ "partition", .value = &query.partition },
		{ 0 },
	};
	struct strings others = cli_take(argv, options);

	if (others.n)
		return cli_error("\"%s\" does not go with --local", others.at[0]);

	const struct site *site = cli_plugins_site(config, &query);
	if (!site)
		return EXIT_USAGE;
	if (!local_policy(site, query, &policy, &error))
		return cli_refuse(error);
	local_check(query.node, &policy, &result);
	return report(&result, json);
}

static enum exit_code run(char **argv)
{
	struct srun srun = { .tool = "check" };
	struct check_result result = { 0 };
	const char *nccl_tests = NULL;
	const char *error;
	bool json = false;
	bool node = false;
	bool local = false;
	const struct cli_option options[] = {
		{ "json", .flag = &json },
		{ "local", .flag = &local },
		{ "node", .flag = &node },
		{ "nccl-tests", .value = &nccl_tests },
		{ 0 },
	};
	struct strings for_srun = cli_take(argv, options);

	if (local)
		return check_here(argv);
	if (node)
		return preflight_serve(&error) ? EXIT_FINE : cli_refuse(error);
	if (nccl_tests && (!*nccl_tests || *nccl_tests == '-'))
		return cli_refuse("--nccl-tests needs the path of all_reduce_perf");
	if (!srun_prepare(&srun, for_srun, nccl_tests, &error) ||
	    !preflight_run(&srun, &result, &error))
		return cli_refuse(error);
	if (nccl_tests)
		nccl_tests_run(&srun, nccl_tests, &result);
	return report(&result, json);
}

const struct command check_command = { "check", "Check the hosts, and send traffic over every rail",
				       help, run };
