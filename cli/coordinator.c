// SPDX-License-Identifier: GPL-2.0-or-later
#include "coordinator/coordinator.h"

#include <string.h>

#include "cli/cli.h"
#include "coordinator/collector.h"

static enum exit_code run(int argc, char **argv)
{
	struct strings words = { { (const char **)argv, argc } };
	bool report = strings_have(words, "--report");
	const char *contact = getenv(report ? REPORT_VARIABLE : COORDINATOR_VARIABLE);
	const char *colon = contact ? strchr(contact, ':') : NULL;

	if (!colon || strlen(colon + 1) != TOKEN_LENGTH ||
	    !(report ? collector_run(colon + 1) :
		       coordinator_run(colon + 1, strings_have(words, "--strict"))))
		return cli_error("only the plugin starts a coordinator");
	return EXIT_FINE;
}

const struct command coordinator_command = {
	"coordinator", NULL,
	"Usage: snccl coordinator [--strict | --report]\n\n"
	"srun starts one for each step of several nodes. It gathers their offers, decides, and\n"
	"prints each finding once. For --nccl-report srun starts another, which gathers the\n"
	"nodes' counters.\n",
	run
};
