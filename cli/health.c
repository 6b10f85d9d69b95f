// SPDX-License-Identifier: GPL-2.0-or-later
#include <limits.h>
#include <unistd.h>

#include "cli/cli.h"
#include "tools/check/check.h"
#include "tools/health/health.h"

/* slurmd gives its scripts no PATH. */
#define USUAL_PATH "/usr/local/bin:/usr/bin:/bin"

static const char help[] =
	"Usage: snccl health [--drain] [--settle=SECONDS] [--json]\n"
	"\n"
	"Checks this node's rails, for HealthCheckProgram, an Epilog or NHC. It finds the plugin's\n"
	"arguments, the policy and the node's partitions by itself, runs the host checks, and notices\n"
	"rails that flapped or vanished since its last run. Run it as root.\n"
	"\n"
	"  --drain           drain a sick node, and resume it once it is well again. It touches no\n"
	"                    drain but its own, and drains only a small share of any partition\n"
	"  --settle=SECONDS  how long a node must be well before it is resumed (600); without\n"
	"                    --drain, keep failing for that long\n"
	"  --json            print the result as \"snccl check --json\" does, with \"action\"\n";

static enum exit_code check(struct health_options options, bool json)
{
	struct health health = { 0 };
	const char *error;

	if (options.drain && geteuid())
		return cli_refuse("only root may use --drain");
	setenv("PATH", USUAL_PATH, false);
	unsetenv("SLURM_CLUSTERS");
	if (!health_check(options, &health, &error))
		return cli_refuse(error);
	if (json) {
		json_t *object = check_json(&health.result);

		json_object_set_new(object, "action", json_printable(health.action));
		json_print(object, stdout);
	} else {
		check_print(&health.result, stdout);
		if (health.action)
			printf("%s: %s\n", health.result.peers.at->name,
			       text_printable(health.action));
	}
	return check_summarize(&health.result).problems ? EXIT_PROBLEMS : EXIT_FINE;
}

static enum exit_code run(int argc, char **argv)
{
	static const struct option table[] = {
		{ "drain", no_argument, NULL, 'd' },
		{ "settle", required_argument, NULL, 's' },
		{ "json", no_argument, NULL, 'j' },
		{ 0 },
	};
	struct health_options options = { 0 };
	long settle = DEFAULT_SETTLE_SECONDS;
	bool json = false;

	for (int option; (option = getopt_long(argc, argv, "", table, NULL)) != -1;) {
		if (option == '?')
			return cli_try_help(argv);
		if (option == 's' && !text_to_long(optarg, 0, INT_MAX, &settle))
			return cli_error("--settle takes a whole number of seconds, not \"%s\"",
					 optarg);
		options.drain |= option == 'd';
		options.settle_given |= option == 's';
		json |= option == 'j';
	}
	if (optind < argc)
		return cli_error("\"snccl health\" takes no argument such as \"%s\"", argv[optind]);
	options.settle = (int)settle;

	/* Slurm drains a node whose Prolog or Epilog fails, with no limit and for good. */
	enum exit_code code = check(options, json);
	bool failure_drains = strings_have(text_split("prolog_slurmd epilog_slurmd", " "),
					   getenv("SLURM_SCRIPT_CONTEXT"));
	return failure_drains && (options.drain || code == EXIT_USAGE) ? EXIT_FINE : code;
}

const struct command health_command = { "health",
					"Check this node's rails, and drain it while they are sick",
					help, run };
