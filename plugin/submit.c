// SPDX-License-Identifier: GPL-2.0-or-later
/* The submitting side: refuses a wrong profile early, and starts srun's coordinator. */
#include <errno.h>
#include <poll.h>
#include <spawn.h>
#include <sys/param.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "paths.h"
#include "plugin/plugin.h"
#include "util/mem.h"

/* To launch, srun takes one port for messages and one for output, for each so many nodes. */
#define NODES_PER_PORT 48

/* The most that is kept free for the sruns that are about to launch beside this one. */
#define LARGEST_RESERVE 32

/* Private to Slurm, but there from 22.05 to 26.05. */
uint16_t *slurm_get_srun_port_range(void) __attribute__((weak));

static struct helper coordinator = { .lifeline = -1 };
static int last_words_ms;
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
		TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
	return !WIFEXITED(status) || WEXITSTATUS(status) != 1;
}

/* Slurm keeps one value of a plugin's option for the whole step. */
void submit_compare_profiles(const char *profiles)
{
	static char *earlier;

	if (earlier && (!profiles || strcmp(earlier, profiles) != 0))
		fprintf(stderr,
			"snccl: warning: the components name different profiles, \"%s\" among them; only "
			"one holds, for all of them; give --nccl-profile once, and let the "
			"policy set apart partitions or nodes [profiles-differ]\n",
			earlier);
	free(earlier);
	earlier = profiles ? strdup(profiles) : NULL;
}

/*
 * srun fails if it finds no port, and the coordinator's is taken before srun takes its own. Each
 * port in use may be the first of another srun, which will then want two more.
 */
static bool can_spare_a_port(int first, int size, uint32_t nodes)
{
	int needed = 2 * (int)(1 + nodes / NODES_PER_PORT);
	int unused = 0;

	for (int i = 0; i < size && unused <= needed + LARGEST_RESERVE; i++)
		unused += port_is_free(first + i);
	return unused > needed + MIN(2 * (size - unused), LARGEST_RESERVE);
}

/* Firewalls already let the nodes reach SrunPortRange. */
static int listen_in_range(unsigned int start, uint32_t nodes, int *port)
{
	const uint16_t *range = slurm_get_srun_port_range ? slurm_get_srun_port_range() : NULL;
	int fd = -1;

	*port = 0;
	if (!range || !range[0] || range[1] < range[0])
		return listen_on(port);

	unsigned int size = range[1] - range[0] + 1;
	if (!can_spare_a_port(range[0], (int)size, nodes))
		return -1;
	for (unsigned int i = 0; i < size && fd < 0; i++) {
		*port = (int)(range[0] + (start + i) % size);
		fd = listen_on(port);
	}
	return fd;
}

static bool spawn_coordinator(const struct arguments *arguments, const struct options *options,
			      bool launcher, int listener, const char *contact)
{
	/* What it needs to run Slurm's commands, and to know when it should. */
	static const char *const passed[] = { "PATH",
					      "SLURM_CONF",
					      "SLURM_CONF_SERVER",
					      "SLURM_SACK_SOCKET",
					      "SLURM_RESTART_COUNT",
					      SCRIPT_VARIABLE };
	const char *environment[COUNT(passed) + 3] = { contact };
	const char **next = environment + 1;
	const char *const argv[] = { "snccl",
				     "coordinator",
				     arguments->strict ? "--strict" : "",
				     options->on_fault ? options->on_fault : "",
				     options->report ? "--with-report" : "",
				     launcher ? "--launcher" : "",
				     access(arguments->config, F_OK) == 0 ? "--has-policy" : "",
				     NULL };
	const char *job = getenv("SLURM_JOB_ID");
	const char *node = getenv("SLURMD_NODENAME");
	char place[512];

	for (size_t i = 0; i < COUNT(passed); i++)
		if (getenv(passed[i]))
			*next++ = getenv(passed[i]) - strlen(passed[i]) - 1;
	if (job && node &&
	    snprintf(place, sizeof(place), SRUN_PLACE_VARIABLE "=%s/%s", job, node) > 0)
		*next = place;
	srun = getpid();
	last_words_ms = SRUN_WAITS_MS(options->report);
	return helper_start(&coordinator,
			    &(struct launch){ argv, environment, .fds = { listener } });
}

void coordinator_start(const struct arguments *arguments, const struct options *options,
		       uint32_t nodes, bool launcher)
{
	struct {
		unsigned char token[TOKEN_LENGTH / 2];
		uint16_t start;
	} random;
	char token[TOKEN_LENGTH + 1];
	char contact[sizeof(COORDINATOR_VARIABLE "=65535:") + TOKEN_LENGTH];
	int port;

	if (getrandom(&random, sizeof(random), 0) != sizeof(random))
		return;
	for (size_t i = 0; i < sizeof(random.token); i++)
		snprintf(token + 2 * i, 3, "%02x", random.token[i]);

	int listener = listen_in_range(random.start, nodes, &port);
	if (listener < 0) {
		setenv(COORDINATOR_VARIABLE, NO_PORT_TO_SPARE, 1);
		return;
	}
	snprintf(contact, sizeof(contact), COORDINATOR_VARIABLE "=%hu:%s", (uint16_t)port, token);
	if (spawn_coordinator(arguments, options, launcher, listener, contact))
		setenv(COORDINATOR_VARIABLE, strchr(contact, '=') + 1, 1);
	close(listener);
}

/* srun calls the exit hook only if it made the allocation itself. */
__attribute__((destructor)) static void coordinator_end(void)
{
	struct pollfd asks = { .fd = coordinator.lifeline, .events = POLLIN };

	if (srun != getpid() || asks.fd < 0)
		return;
	shutdown(asks.fd, SHUT_WR);
	/* That is its end, or a message that it is moving the job, which must not end meanwhile. */
	TEMP_FAILURE_RETRY(poll(&asks, 1, last_words_ms));
	helper_dismiss(&coordinator, asks.revents ? MOVE_PATIENCE_MS + last_words_ms : 0);
}
