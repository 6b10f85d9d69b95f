// SPDX-License-Identifier: GPL-2.0-or-later
/* The submitting side: refuses a wrong profile early, and starts srun's coordinator. */
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <unistd.h>

#include "handoff/listen.h"
#include "paths.h"
#include "plugin/submit.h"

#define LAST_WORDS_MS 1000

/* Private to Slurm, but there from 22.05 to 26.05. */
uint16_t *slurm_get_srun_port_range(void) __attribute__((weak));

static struct helper coordinator = { .lifeline = -1 };
static struct helper collector = { .lifeline = -1 };
static pid_t srun;

bool submit_accepts(const struct arguments *arguments, const char *profiles)
{
	const char *const argv[] = { SNCCL_PROGRAM, "profiles", "--config", arguments->config,
				     "--accepts",   profiles,	NULL };
	char *const no_environment[] = { NULL };
	int status = 0;
	pid_t child;

	/* Inside a job there is no queue to spare the user, and the nodes refuse as quickly. */
	if (arguments->mode != PLUGIN_ON ||
	    (spank_context() == S_CTX_LOCAL && getenv("SLURM_JOB_ID")))
		return true;
	if (posix_spawn(&child, SNCCL_PROGRAM, NULL, NULL, (char *const *)argv, no_environment) ==
	    0)
		waitpid(child, &status, 0);
	return !WIFEXITED(status) || WEXITSTATUS(status) != 1;
}

/* Firewalls already let the nodes reach SrunPortRange. */
static int listen_in_range(unsigned int start, int *port)
{
	const uint16_t *range = slurm_get_srun_port_range ? slurm_get_srun_port_range() : NULL;

	*port = 0;
	if (!range || !range[0] || range[1] < range[0])
		return listen_on(port);
	for (unsigned int size = range[1] - range[0] + 1, i = 0; i < size; i++) {
		*port = (int)(range[0] + (start + i) % size);

		int fd = listen_on(port);
		if (fd >= 0)
			return fd;
	}
	return -1;
}

/* Starts a helper on a port of its own, which the variable announces unless this fails. */
static void start_listening(struct helper *helper, const char *name, const char *manner)
{
	struct {
		unsigned char token[TOKEN_LENGTH / 2];
		uint16_t start;
	} random;
	char token[TOKEN_LENGTH + 1];
	char *variable;
	int port;

	if (getrandom(&random, sizeof(random), 0) != sizeof(random))
		return;
	for (size_t i = 0; i < sizeof(random.token); i++)
		snprintf(token + 2 * i, 3, "%02x", random.token[i]);

	int listener = listen_in_range(random.start, &port);
	if (listener < 0)
		return;
	if (asprintf(&variable, "%s=%d:%s", name, port, token) > 0) {
		const char *const argv[] = { "snccl", "coordinator", manner, NULL };
		const char *const environment[] = { variable, NULL };

		srun = getpid();
		if (helper_start(helper,
				 &(struct launch){ argv, environment, { listener }, 1, NULL }))
			setenv(name, strchr(variable, '=') + 1, 1);
		free(variable);
	}
	close(listener);
}

/* If this fails, the step's first node tells the user. */
void coordinator_start(const struct arguments *arguments)
{
	start_listening(&coordinator, COORDINATOR_VARIABLE, arguments->strict ? "--strict" : NULL);
}

void collector_start(const struct arguments *arguments)
{
	if (arguments->mode != PLUGIN_ON || collector.lifeline >= 0)
		return;
	start_listening(&collector, REPORT_VARIABLE, "--report");
	if (collector.lifeline < 0)
		slurm_error("snccl: srun has no port or process to spare, so there will be no "
			    "report; widen SrunPortRange [report-incomplete]");
}

/* srun calls the exit hook only if it made the allocation itself. */
__attribute__((destructor)) static void coordinator_end(void)
{
	if (srun != getpid())
		return;
	helper_dismiss(&coordinator, LAST_WORDS_MS);
	helper_dismiss(&collector, REPORT_SRUN_WAITS_MS);
}
