// SPDX-License-Identifier: GPL-2.0-or-later
#include "agent/agent.h"

#include <limits.h>

#include "cli/cli.h"
#include "paths.h"
#include "util/hostlist.h"

static enum exit_code run(char **argv)
{
	struct agent_options given = { 0 };
	const char *deadline = "";
	const struct cli_option options[] = {
		{ "node", .value = &given.node },
		{ "config", .value = &given.config },
		{ "default", .value = &given.default_profiles },
		{ "profile", .value = &given.profiles },
		{ "job", .value = &given.job },
		{ "step", .value = &given.step },
		{ "tasks", .value = &given.tasks },
		{ "deadline", .value = &deadline },
		{ "explain", .flag = &given.explain },
		{ "observe", .flag = &given.observe },
		{ "strict", .flag = &given.strict },
		{ "rank-zero", .flag = &given.rank_zero },
		{ "left-alone", .flag = &given.left_alone },
		{ "daemons", .flag = &given.daemons },
		{ "script", .value = &given.script },
		{ 0 },
	};
	long number;

	/* Unknown options are passed over: in an upgrade, the plugin may be another release. */
	cli_take(argv, options);
	if (!given.node || !hostlist_valid_name(given.node) || !given.config || !given.job ||
	    !text_to_long(deadline, 0, LONG_MAX, &number))
		return cli_error("only the plugin starts an agent");
	given.deadline = number;
	agent_run(&given, SNCCL_PROFILES);
	return EXIT_FINE;
}

const struct command agent_command = {
	"agent", NULL,
	"Usage: snccl agent OPTION...\n\n"
	"The plugin starts one for each node and step. It probes the node, takes part in the\n"
	"agreement, and leaves the result for the tasks.\n",
	run
};
