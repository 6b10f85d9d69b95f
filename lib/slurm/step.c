// SPDX-License-Identifier: GPL-2.0-or-later
#include "slurm/step.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "model/inventory.h"
#include "slurm/handoff/exported.h"
#include "slurm/handoff/handoff.h"
#include "util/hostlist.h"

#define MAX_COMPONENTS 128

const char *step_variable(const struct job_step *step, const char *name)
{
	return environment_get(step->environment.at, name);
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
static const char *own_component(const struct job_step *step)
{
	static const char *const spellings[] = { "HET", "PACK" };

	for (int i = 0; step_variable(step, "SLURM_HET_SIZE") && i < MAX_COMPONENTS; i++)
		for (size_t k = 0; k < COUNT(spellings); k++) {
			const char *suffix = fmt("_%s_GROUP_%d", spellings[k], i);

			if (text_equal(step_variable(step, fmt("SLURM_JOB_ID%s", suffix)),
				       step->options.job) &&
			    step_variable(step, fmt("SLURM_JOB_PARTITION%s", suffix)))
				return suffix;
		}
	return NULL;
}

/* Slurm 22.05 gives all the partitions that the job asked for, with the one that it got first. */
static const char *partition_of(const struct job_step *step, const char *component)
{
	const char *list =
		step_variable(step, fmt("SLURM_JOB_PARTITION%s", component ? component : ""));

	return list ? text_slice(list, strcspn(list, ",")) : NULL;
}

/* Under "srun --jobid", only the older variable has the job's nodes and not the step's. */
static struct place place_in_job(const struct job_step *step, const char **first)
{
	const char *node = step->options.node;
	const char *nodelist = step_variable(step, "SLURM_JOB_NODELIST");
	const char *older = step_variable(step, "SLURM_NODELIST");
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

static void find_gpus(struct job_step *step)
{
	const char *count = step_variable(step, "SLURM_GPUS_ON_NODE");
	const char *list =
		step_variable(step, step->options.step ? "SLURM_STEP_GPUS" : "SLURM_JOB_GPUS");
	struct strings indexes = text_split(list ? list : "", ",");
	long number;

	if (count && text_to_long(count, 0, INT_MAX, &number))
		step->gpus = (int)number;
	EACH(index, indexes)
		if (text_to_long(*index, 0, 63, &number))
			step->gpu_indexes |= (uint64_t)1 << number;
	if (!step->gpu_indexes)
		step->gpu_indexes = UINT64_MAX;
}

static const char *leader_of(const struct job_step *step, const char *component)
{
	const char *leader = component ? step_variable(step, "SLURM_JOB_ID_HET_GROUP_0") : NULL;

	if (component && !leader)
		leader = step_variable(step, "SLURM_JOB_ID_PACK_GROUP_0");
	return leader ? leader : step->options.job;
}

/* These become parts of a file's name, and the user can forge them. */
static void find_names(struct job_step *step)
{
	const char *array = step_variable(step, "SLURM_ARRAY_JOB_ID");
	const char *task = step_variable(step, "SLURM_ARRAY_TASK_ID");
	const char *restart = step_variable(step, "SLURM_RESTART_COUNT");
	long restarts = restart ? strtol(restart, NULL, 10) : 0;

	step->id = array && task ?
			   fmt("%lu_%lu", strtoul(array, NULL, 10), strtoul(task, NULL, 10)) :
			   fmt("%lu", strtoul(step->leader, NULL, 10));
	step->cluster = cluster_word(step_variable(step, "SLURM_CLUSTER_NAME"));
	step->restarts = restarts > 0 && restarts < INT_MAX ? (int)restarts : 0;
}

const char *cluster_word(const char *name)
{
	char *word = fmt("%.64s", name && *name ? name : UNKNOWN_CLUSTER);

	for (char *at = word; *at; at++)
		*at = (char)(isalnum((unsigned char)*at) ? tolower(*at) : '-');
	return word;
}

const char *script_text(const char *leader, struct script script)
{
	return fmt("%s/%s/%" PRId64 "/%d/%s", leader, script.node, script.started, script.spans_job,
		   script.default_profiles ? script.default_profiles : "auto");
}

static struct script script_of(const struct job_step *step)
{
	const char *text = step->options.step ? step_variable(step, SCRIPT_VARIABLE) : NULL;
	struct strings words = text_split(text ? text : "", "/");
	long started;

	if (words.n != 5 || !text_equal(words.at[0], step->leader) ||
	    !text_to_long(words.at[2], 0, LONG_MAX, &started))
		return (struct script){ 0 };
	return (struct script){ words.at[1], started, text_equal(words.at[3], "1"), words.at[4] };
}

struct place step_place_in(const struct job_step *step, const char *nodelist)
{
	const char *first;

	return place_in(nodelist, step->options.node, &first);
}

bool place_holds(const struct place *place, const char *node)
{
	const char *first;

	return node && place_in(place->nodelist, node, &first).rank < place->nodes;
}

struct job_step step_describe(const struct agent_options *options, const char *environment,
			      size_t size)
{
	struct job_step step = { .options = *options,
				 .environment = users_environment(environment, size) };
	const char *component = own_component(&step);
	const char *first_of_step = NULL;
	const char *first_of_job = NULL;

	step.in_step = place_in(options->step ? step_variable(&step, "SLURM_STEP_NODELIST") :
						options->node,
				options->node, &first_of_step);
	step.in_job = place_in_job(&step, &first_of_job);
	step.one_node = step.in_step.nodes == 1 && step.in_job.nodes == 1 && !component;
	step.leader = leader_of(&step, component);
	find_names(&step);
	step.script = script_of(&step);
	step.tool = step_variable(&step, TOOL_VARIABLE);
	step.starts_at_first_node = text_equal(first_of_step, first_of_job);
	step.partition = partition_of(&step, component);
	find_gpus(&step);
	return step;
}

int64_t step_memlock(const struct job_step *step, int64_t soft, int64_t hard)
{
	const char *scripts = step_variable(step, FOR_SCRIPT_VARIABLE);
	const char *text = scripts ? scripts : step_variable(step, "SLURM_RLIMIT_MEMLOCK");
	long propagated;

	if (!text || !*text)
		return soft;
	/* "U" marks a limit that the user asked to propagate. Unlimited does not fit a long. */
	if (!text_to_long(text + (*text == 'U'), 0, LONG_MAX, &propagated))
		return hard;
	return hard == MEMLOCK_UNLIMITED || propagated < hard ? propagated : hard;
}
