// SPDX-License-Identifier: GPL-2.0-or-later
#include "slurm/job.h"

#include <limits.h>
#include <string.h>

#include "model/inventory.h"
#include "slurm/handoff/exported.h"
#include "slurm/handoff/handoff.h"
#include "util/hostlist.h"

#define MAX_COMPONENTS 128

const char *job_variable(const struct job *job, const char *name)
{
	return environment_get(job->environment.at, name);
}

static void undo(struct strings *environment, const struct record_entry *entry)
{
	const char *prefix = fmt("%s=", entry->name);

	EACH(variable, *environment) {
		const char *value = text_after(*variable, prefix);
		const char *original = record_undo(entry, value);

		if (original != value)
			*variable = original ? fmt("%s%s", prefix, original) : "";
	}
}

static struct strings users_environment(const char *block, size_t size)
{
	struct strings environment = { 0 };
	const char *record = "";
	struct record_entry entry;

	for (const char *at = block; at < block + size; at += strlen(at) + 1) {
		PUSH(environment, at);
		if (text_after(at, RECORD_VARIABLE "="))
			record = text_after(at, RECORD_VARIABLE "=");
	}
	for (int i = 0; i < RECORD_MAX_ENTRIES && record_next(&record, &entry); i++)
		undo(&environment, &entry);
	PUSH(environment, NULL);
	environment.n--;
	return environment;
}

/* A list that makes no sense reads as one that this node is not in. */
static struct place place_in(const char *nodelist, const char *node, const char **first)
{
	struct strings hosts = { 0 };
	const char *error;

	if (!nodelist || strpbrk(nodelist, " \t\n") || !hostlist_expand(nodelist, &hosts, &error))
		return (struct place){ "", 0, 0 };

	struct place place = { nodelist, hosts.n, 0 };
	while (place.rank < hosts.n && !text_equal(hosts.at[place.rank], node))
		place.rank++;
	*first = hosts.n ? hosts.at[0] : NULL;
	return place;
}

/*
 * The suffix of this component's variables, or NULL if the job has no components. A job that was
 * submitted from a heterogeneous one inherits the variables, but is in none of them.
 */
static const char *own_component(const struct job *job)
{
	static const char *const spellings[] = { "HET", "PACK" };

	for (int i = 0; job_variable(job, "SLURM_HET_SIZE") && i < MAX_COMPONENTS; i++)
		for (size_t k = 0; k < COUNT(spellings); k++) {
			const char *suffix = fmt("_%s_GROUP_%d", spellings[k], i);

			if (text_equal(job_variable(job, fmt("SLURM_JOB_ID%s", suffix)),
				       job->options.job) &&
			    job_variable(job, fmt("SLURM_JOB_PARTITION%s", suffix)))
				return suffix;
		}
	return NULL;
}

/* Slurm 22.05 gives all the partitions that the job asked for, with the one that it got first. */
static const char *partition_of(const struct job *job, const char *component)
{
	const char *list =
		job_variable(job, fmt("SLURM_JOB_PARTITION%s", component ? component : ""));

	return list ? text_slice(list, strcspn(list, ",")) : NULL;
}

/* Under "srun --jobid", only the older variable has the job's nodes and not the step's. */
static struct place place_in_job(const struct job *job, const char **first)
{
	const char *node = job->options.node;
	const char *nodelist = job_variable(job, "SLURM_JOB_NODELIST");
	const char *older = job_variable(job, "SLURM_NODELIST");
	struct place place = place_in(nodelist, node, first);
	const char *first_of_wider = NULL;

	if (text_equal(nodelist, older))
		return place;

	struct place wider = place_in(older, node, &first_of_wider);
	if (wider.nodes <= place.nodes || wider.rank == wider.nodes)
		return place;
	*first = first_of_wider;
	return wider;
}

static void find_gpus(struct job *job)
{
	const char *count = job_variable(job, "SLURM_GPUS_ON_NODE");
	const char *list =
		job_variable(job, job->options.step ? "SLURM_STEP_GPUS" : "SLURM_JOB_GPUS");
	struct strings indexes = text_split(list ? list : "", ",");
	long number;

	if (count && text_to_long(count, 0, INT_MAX, &number))
		job->gpus = (int)number;
	EACH(index, indexes)
		if (text_to_long(*index, 0, 63, &number))
			job->gpu_indexes |= (uint64_t)1 << number;
	if (!job->gpu_indexes)
		job->gpu_indexes = UINT64_MAX;
}

static const char *run_of(const struct job *job, const char *component)
{
	const char *restart = job_variable(job, "SLURM_RESTART_COUNT");
	const char *leader = component ? job_variable(job, "SLURM_JOB_ID_HET_GROUP_0") : NULL;

	if (component && !leader)
		leader = job_variable(job, "SLURM_JOB_ID_PACK_GROUP_0");
	return fmt("%s.%s", leader ? leader : job->options.job, restart ? restart : "0");
}

static void find_script(struct job *job)
{
	const char *text = job->options.step ? job_variable(job, SCRIPT_VARIABLE) : NULL;
	struct strings words = text_split(text ? text : "", "/");

	if (words.n < 2 || !text_equal(words.at[0], job->run))
		return;
	job->script_node = words.at[1];
	job->script_profiles = words.n > 2 ? words.at[2] : "";
}

struct place job_place_in(const struct job *job, const char *nodelist)
{
	const char *first;

	return place_in(nodelist, job->options.node, &first);
}

static bool holds(const struct place *place, const char *node)
{
	const char *first;

	return node && place_in(place->nodelist, node, &first).rank < place->nodes;
}

static bool has_rank_zero(const struct job *job)
{
	if (job->role != ROLE_JOB_AGREEMENT)
		return job->options.rank_zero || job->in_step.nodes == 1;
	/* "sbatch --batch" can put the script on any node. */
	if (holds(&job->in_step, job->script_node))
		return text_equal(job->script_node, job->options.node);
	return job->in_step.rank == 0;
}

static enum role role_of(const struct job *job, const char *first_of_job)
{
	const char *tool = job_variable(job, TOOL_VARIABLE);

	if (job->options.left_alone || job->options.only_report)
		return ROLE_LEFT_ALONE;
	if (!job->options.step)
		return job->one_node ? ROLE_SINGLE_NODE : ROLE_SCRIPT;
	if (job->in_step.rank == job->in_step.nodes)
		return ROLE_PARTIAL_STEP;
	if (text_equal(tool, "env"))
		return ROLE_JOB_AGREEMENT;
	if (job->in_step.nodes == 1)
		return tool || job->one_node ? ROLE_SINGLE_NODE : ROLE_PARTIAL_STEP;
	if (tool || job->in_step.nodes + 1 != job->in_job.nodes)
		return ROLE_OWN_STEP;

	/* Open MPI starts its daemons on all nodes but the one that runs mpirun. */
	const char *launcher = job_variable(job, CALLER_VARIABLE);
	if (!holds(&job->in_job, launcher))
		launcher = holds(&job->in_job, job->script_node) ? job->script_node : first_of_job;
	return holds(&job->in_step, launcher) ? ROLE_OWN_STEP : ROLE_PARTIAL_STEP;
}

struct job job_describe(const struct agent_options *options, const char *environment, size_t size)
{
	struct job job = { .options = *options,
			   .environment = users_environment(environment, size) };
	const char *component = own_component(&job);
	const char *first_of_step = NULL;
	const char *first_of_job = NULL;

	job.in_step =
		place_in(options->step ? job_variable(&job, "SLURM_STEP_NODELIST") : options->node,
			 options->node, &first_of_step);
	job.in_job = place_in_job(&job, &first_of_job);
	job.one_node = job.in_step.nodes == 1 && job.in_job.nodes == 1 && !component;
	job.run = run_of(&job, component);
	find_script(&job);
	job.role = role_of(&job, first_of_job);
	job.rank_zero = has_rank_zero(&job);
	job.starts_at_first_node = text_equal(first_of_step, first_of_job);
	job.partition = partition_of(&job, component);
	find_gpus(&job);
	return job;
}

bool job_is_coordinated(const struct job *job)
{
	return job->role == ROLE_OWN_STEP ||
	       (job->role == ROLE_JOB_AGREEMENT && job->in_step.nodes > 1);
}

bool job_inherits(const struct job *job)
{
	return job->role == ROLE_SCRIPT || job->role == ROLE_PARTIAL_STEP;
}

void job_number_node(const struct job *job, bool whole_job, size_t master, struct facts *facts)
{
	const struct place *place = whole_job ? &job->in_job : &job->in_step;
	bool is_master = place->rank == master;

	if (place->rank == place->nodes)
		return;
	facts->value[FACT_NODES] = fmt("%zu", place->nodes);
	facts->value[FACT_NODE_RANK] =
		fmt("%zu", is_master ? 0 : place->rank + (place->rank < master));
	facts->value[FACT_IS_MASTER] = is_master ? "1" : NULL;
}

struct facts job_facts(const struct job *job, bool whole_job)
{
	bool has_tasks = job->options.step && job->role != ROLE_JOB_AGREEMENT;
	struct facts facts = { .value = {
				       [FACT_JOB] = job->options.job,
				       [FACT_STEP] = has_tasks ? job->options.step : "batch",
				       [FACT_NODE] = job->options.node,
				       [FACT_GPUS] = job->gpus ? fmt("%d", job->gpus) : NULL,
			       } };

	job_number_node(job, whole_job, 0, &facts);
	if (job->role == ROLE_JOB_AGREEMENT && job_variable(job, SCRIPT_GPUS_VARIABLE))
		facts.value[FACT_GPUS] = job_variable(job, SCRIPT_GPUS_VARIABLE);
	/* A script is no rank, and mpirun would copy its values to all. */
	if (has_tasks) {
		/* These three differ by task, so the plugin fills them in. */
		facts.value[FACT_LOCAL_GPU] = "the task's GPU";
		facts.value[FACT_RANK] = "$SLURM_PROCID";
		facts.value[FACT_LOCAL_RANK] = "$SLURM_LOCALID";
		facts.value[FACT_RANKS] = job_variable(job, "SLURM_STEP_NUM_TASKS");
		facts.value[FACT_LOCAL_RANKS] = job->options.tasks;
	}
	return facts;
}

int64_t job_memlock(const struct job *job, int64_t soft, int64_t hard)
{
	const char *text = job_variable(job, "SLURM_RLIMIT_MEMLOCK");
	long propagated;

	if (!text)
		return soft;
	/* "U" marks a limit that the user asked to propagate. Unlimited does not fit a long. */
	if (!text_to_long(text + (*text == 'U'), 0, LONG_MAX, &propagated))
		return hard;
	return hard == MEMLOCK_UNLIMITED || propagated < hard ? propagated : hard;
}
