// SPDX-License-Identifier: GPL-2.0-or-later
#include "agent/agent.h"

#include <limits.h>

#include "cli/cli.h"
#include "paths.h"
#include "util/hostlist.h"

static enum exit_code run(int argc, char **argv)
{
	enum {
		NODE,
		CONFIG,
		DEFAULT,
		PROFILE,
		JOB,
		STEP,
		TASKS,
		DEADLINE,
		EXPLAIN,
		OBSERVE,
		STRICT,
		RANK_ZERO,
		LEFT_ALONE,
		DAEMONS,
		SCRIPT,
		OPTIONS
	};
	static const struct option table[OPTIONS + 1] = {
		{ "node", required_argument, NULL, NODE },
		{ "config", required_argument, NULL, CONFIG },
		{ "default", required_argument, NULL, DEFAULT },
		{ "profile", required_argument, NULL, PROFILE },
		{ "job", required_argument, NULL, JOB },
		{ "step", required_argument, NULL, STEP },
		{ "tasks", required_argument, NULL, TASKS },
		{ "deadline", required_argument, NULL, DEADLINE },
		{ "explain", no_argument, NULL, EXPLAIN },
		{ "observe", no_argument, NULL, OBSERVE },
		{ "strict", no_argument, NULL, STRICT },
		{ "rank-zero", no_argument, NULL, RANK_ZERO },
		{ "left-alone", no_argument, NULL, LEFT_ALONE },
		{ "daemons", no_argument, NULL, DAEMONS },
		{ "script", required_argument, NULL, SCRIPT },
	};
	const char *given[OPTIONS] = { 0 };
	long deadline;

	/* Unknown options are passed over: in an upgrade, the plugin may be another release. */
	for (int option; (option = getopt_long(argc, argv, "", table, NULL)) != -1;)
		if (option < OPTIONS)
			given[option] = optarg ? optarg : "";
	if (!given[NODE] || !hostlist_valid_name(given[NODE]) || !given[CONFIG] || !given[JOB] ||
	    !given[DEADLINE] || !text_to_long(given[DEADLINE], 0, LONG_MAX, &deadline))
		return cli_error("only the plugin starts an agent");
	agent_run(&(struct agent_options){ given[NODE], given[CONFIG], given[DEFAULT],
					   given[PROFILE], given[JOB], given[STEP], given[TASKS],
					   deadline, given[EXPLAIN], given[OBSERVE], given[STRICT],
					   given[RANK_ZERO], given[LEFT_ALONE], given[DAEMONS],
					   given[SCRIPT] },
		  SNCCL_PROFILES);
	return EXIT_FINE;
}

const struct command agent_command = {
	"agent", NULL,
	"Usage: snccl agent OPTION...\n\n"
	"The plugin starts one for each node and step. It probes the node, takes part in the\n"
	"agreement, and leaves the result for the tasks.\n",
	run
};
