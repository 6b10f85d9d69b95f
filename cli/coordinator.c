// SPDX-License-Identifier: GPL-2.0-or-later
#include "coordinator/coordinator.h"

#include "cli/cli.h"
#include "paths.h"
#include "slurm/handoff/handoff.h"

static enum exit_code run(char **argv)
{
	struct strings words = cli_take(argv, &(struct cli_option){ 0 });
	const char *contact = getenv(COORDINATOR_VARIABLE);
	const char *colon = contact ? strchr(contact, ':') : NULL;
	struct srun_options srun = { strings_have(words, "--strict"),
				     strings_have(words, "--with-report"),
				     strings_have(words, "--has-policy"),
				     getenv(SRUN_PLACE_VARIABLE),
				     .launcher = strings_have(words, "--launcher"),
				     .on_fault = strings_have(words, "--requeue") ? "requeue" :
						 strings_have(words, "--warn")	  ? "warn" :
										    NULL,
				     .in_script = getenv(SCRIPT_VARIABLE),
				     .restarted = getenv("SLURM_RESTART_COUNT") };

	/* A script's PATH may lack Slurm's commands, as under --export=NONE. */
	setenv("PATH", fmt("%s:%s:/usr/bin:/usr/local/bin", getenv("PATH") ?: "", SNCCL_SLURM_BIN),
	       1);
	if (!colon || strlen(colon + 1) != TOKEN_LENGTH || !coordinator_run(colon + 1, srun))
		return cli_error("only the plugin starts a coordinator");
	return EXIT_FINE;
}

const struct command coordinator_command = {
	"coordinator", NULL,
	"Usage: snccl coordinator [OPTION...]\n\n"
	"srun starts one for each step of several nodes. It gathers their offers, decides, and\n"
	"prints each finding once. While the step runs it gathers their faults and counters.\n",
	run
};
