// SPDX-License-Identifier: GPL-2.0-or-later
/* slurmstepd's side, as root: starts the step's agent, without waiting for it. */
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <sys/mman.h>

#include "plugin/plugin.h"
#include "util/clock.h"
#include "util/pci_kind.h"

/* From slurm.h, which changes more between releases than these do. */
#define STEP_INTERACTIVE 0xfffffffa
#define STEP_BATCH 0xfffffffb
#define STEP_EXTERN 0xfffffffc

/* Slurm counts a component's own nodes, and the variable those of all components. */
static bool is_heterogeneous(spank_t spank)
{
	const char *all = job_variable(spank, "SLURM_STEP_NUM_NODES");

	return all && strtoul(all, NULL, 10) != number_item(spank, S_JOB_NNODES);
}

static bool is_own_job(spank_t spank, const char *variable)
{
	const char *id = job_variable(spank, variable);

	return id && strtoul(id, NULL, 10) == number_item(spank, S_JOB_ID);
}

/* Returns a file of NUL-terminated strings, in which the first of two for one name counts. */
static int save_job_environment(spank_t spank, const struct step *step)
{
	int fd = memfd_create("snccl-job", MFD_CLOEXEC);
	FILE *out = fd < 0 ? NULL : fdopen(fcntl(fd, F_DUPFD_CLOEXEC, 0), "w");

	if (!out)
		return fd;
	if (step->gpus)
		fprintf(out, "SLURM_GPUS_ON_NODE=%d%c", step->gpus, '\0');
	environment_write(job_environment(spank), out);
	fclose(out);
	return fd;
}

/* The agent's. Each value is one argument, so a user's text can never become an option. */
struct command_line {
	const char *words[40];
	int count;
	char numbers[8][24];
	int number_count;
};

static void add(struct command_line *line, const char *option, const char *value)
{
	if (!value)
		return;
	line->words[line->count++] = option;
	line->words[line->count++] = value;
}

static void add_number(struct command_line *line, const char *option, int64_t number)
{
	char *text = line->numbers[line->number_count++];

	snprintf(text, sizeof(line->numbers[0]), "%" PRId64, number);
	add(line, option, text);
}

static void add_flag(struct command_line *line, const char *option, bool set)
{
	if (set)
		line->words[line->count++] = option;
}

static void start_agent(spank_t spank, const struct command_line *line, struct step *step)
{
	const char *const no_environment[] = { NULL };
	struct identity user = { .uid = (uid_t)-1, .gid = (gid_t)-1 };
	int ready[2];

	if (spank_get_item(spank, S_JOB_UID, &user.uid) != ESPANK_SUCCESS ||
	    spank_get_item(spank, S_JOB_GID, &user.gid) != ESPANK_SUCCESS ||
	    pipe2(ready, O_CLOEXEC) < 0)
		return;
	spank_get_item(spank, S_JOB_SUPPLEMENTARY_GIDS, &user.groups, &user.group_count);

	int job = save_job_environment(spank, step);
	step->result = memfd_create("snccl-result", MFD_CLOEXEC);
	step->ready = ready[0];
	helper_start(&step->agent,
		     &(struct launch){
			     line->words, no_environment, { job, step->result, ready[1] }, &user });
	close(ready[1]);
	close(job);
}

static int count_gpus(spank_t spank, const struct step *step)
{
	const char *count = job_variable(spank, "SLURM_GPUS_ON_NODE");
	glob_t devices;
	int found = 0;

	if (count || step->script || !job_variable(spank, WHOLE_NODES_VARIABLE))
		return count ? (int)strtol(count, NULL, 10) : 0;
	glob("/sys/bus/pci/devices/*", GLOB_NOSORT, NULL, &devices);
	for (size_t i = 0; i < devices.gl_pathc; i++) {
		enum pci_kind kind = pci_kind_of(devices.gl_pathv[i]);

		found += kind == PCI_NVIDIA_GPU || kind == PCI_AMD_GPU;
	}
	globfree(&devices);
	return found;
}

/* Slurm tells a plugin ranks within a component. SLURM_JOB_ID names the job's first. */
static bool runs_rank_zero(spank_t spank)
{
	uint32_t local_rank;

	if (is_heterogeneous(spank) && !is_own_job(spank, "SLURM_JOB_ID"))
		return false;
	return spank_get_item(spank, S_JOB_GLOBAL_TO_LOCAL_ID, (uint32_t)0, &local_rank) ==
	       ESPANK_SUCCESS;
}

/*
 * The coordinator would wait for a node that is left alone. One such node is enough to tell it, but
 * under --gpus and on whole nodes the first may have GPUs while others have none.
 */
static bool must_greet(spank_t spank)
{
	return job_variable(spank, COORDINATOR_VARIABLE) &&
	       (number_item(spank, S_JOB_NODEID) == 0 || job_variable(spank, "SLURM_GPUS") ||
		job_variable(spank, WHOLE_NODES_VARIABLE));
}

void step_start(spank_t spank, const struct arguments *arguments, const struct options *options,
		struct step *step)
{
	struct command_line line = { .words = { "snccl", "agent" }, .count = 2 };
	uint32_t id = number_item(spank, S_JOB_STEPID);
	bool script = id == STEP_BATCH || id == STEP_INTERACTIVE;
	char **words = NULL;
	int count = 0;

	spank_get_item(spank, S_JOB_ARGV, &count, &words);
	step->script = script;
	step->daemons = !script && command_starts_daemons(count, words);
	if (arguments->mode == PLUGIN_OFF || id == STEP_EXTERN)
		return;
	if (options->report)
		spank_setenv(spank, REPORT_VARIABLE, "1", 1);
	stat("/", &step->root);
	step->gpus = count_gpus(spank, step);
	/* All components of a heterogeneous job or step count, as only some may have GPUs. */
	step->served =
		arguments->all_steps || options->profiles || step->gpus ||
		job_variable(spank, TOOL_VARIABLE) ||
		(script ? is_own_job(spank, "SLURM_JOB_ID_HET_GROUP_0") : is_heterogeneous(spank));
	step->reports = (step->served || !script) && job_variable(spank, REPORT_VARIABLE);
	if (!step->served && !step->reports && (script || !must_greet(spank)))
		return;

	step->deadline = clock_ms() + arguments->timeout_ms;
	add(&line, "--node", getenv("SLURMD_NODENAME")); /* the job's copy is stale */
	add(&line, "--config", arguments->config);
	add(&line, "--default", arguments->default_profiles);
	add(&line, "--profile", options->profiles);
	/* That is slurmstepd's own copy, which the user may read. */
	add(&line, "--script", count && id == STEP_BATCH ? words[0] : NULL);
	add_number(&line, "--job", number_item(spank, S_JOB_ID));
	add_number(&line, "--deadline", step->deadline);
	if (!script) {
		add_number(&line, "--step", id);
		add_number(&line, "--tasks", number_item(spank, S_JOB_LOCAL_TASK_COUNT));
		add_flag(&line, "--rank-zero", runs_rank_zero(spank));
	}
	add_flag(&line, "--daemons", step->daemons);
	add_flag(&line, "--explain", options->explain);
	add_flag(&line, "--observe", arguments->mode == PLUGIN_OBSERVE);
	add_flag(&line, "--strict", arguments->strict);
	add_flag(&line, "--left-alone", !step->served);
	start_agent(spank, &line, step);
}

/*
 * The exit hook would be too late for the agent's last words. Before it, slurmstepd waits for the
 * tasks' stderr to close, srun is told that they have ended, and proctrack/linuxproc kills the
 * agent.
 */
void step_task_ended(spank_t spank, struct step *step)
{
	struct task_news news = { TASK_ENDED, (int)number_item(spank, S_TASK_PID),
				  .status = (int)number_item(spank, S_TASK_EXIT_STATUS) };

	if (!step->served && !step->reports)
		return;
	lifeline_send(step->agent.lifeline, news, -1);
	if (++step->tasks_ended >= number_item(spank, S_JOB_LOCAL_TASK_COUNT))
		helper_dismiss(&step->agent, NODE_WAITS_MS(step->reports));
}
