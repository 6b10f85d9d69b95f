// SPDX-License-Identifier: GPL-2.0-or-later
#include "slurm/step.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>

#include "model/inventory.h"
#include "slurm/handoff/handoff.h"
#include "util/hostlist.h"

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

struct place place_among(const char *nodelist, const char *node)
{
	struct strings hosts = { 0 };
	const char *error;

	if (!nodelist || strpbrk(nodelist, " \t\n") || !hostlist_expand(nodelist, &hosts, &error))
		return (struct place){ .nodelist = "" };

	struct place place = { nodelist, hosts.n, .first = hosts.n ? hosts.at[0] : NULL };
	while (place.rank < hosts.n && !text_equal(hosts.at[place.rank], node))
		place.rank++;
	return place;
}

bool place_holds(const struct place *place, const char *node)
{
	return node && place_among(place->nodelist, node).rank < place->nodes;
}

/* Slurm 22.05's srun still uses the older word. */
const char *component_variable(const char *const *environment, const char *name, int component)
{
	return environment_get(environment, fmt("%s_HET_GROUP_%d", name, component)) ?:
		       environment_get(environment, fmt("%s_PACK_GROUP_%d", name, component));
}

/*
 * The partitions of this component, or NULL if the job has no components. A job that was submitted
 * from a heterogeneous one inherits the variables, but is in none of them.
 */
static const char *component_partitions(const struct job_step *step)
{
	const char *const *environment = step->environment.at;

	for (int i = 0; step_variable(step, "SLURM_HET_SIZE") && i < MAX_COMPONENTS; i++)
		if (text_equal(component_variable(environment, "SLURM_JOB_ID", i),
			       step->options.job))
			return component_variable(environment, "SLURM_JOB_PARTITION", i);
	return NULL;
}

/* Under "srun --jobid", only the older variable has the job's nodes and not the step's. */
static struct place place_in_job(const struct job_step *step)
{
	const char *nodelist = step_variable(step, "SLURM_JOB_NODELIST");
	const char *older = step_variable(step, "SLURM_NODELIST");
	struct place place = place_among(nodelist, step->options.node);
	struct place wider =
		text_equal(nodelist, older) ? place : place_among(older, step->options.node);

	return wider.nodes > place.nodes && wider.rank < wider.nodes ? wider : place;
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

/* These become parts of a file's name, and the user can forge them. */
static void find_names(struct job_step *step, bool heterogeneous)
{
	const char *leader =
		heterogeneous ? component_variable(step->environment.at, "SLURM_JOB_ID", 0) : NULL;
	const char *array = step_variable(step, "SLURM_ARRAY_JOB_ID");
	const char *task = step_variable(step, "SLURM_ARRAY_TASK_ID");
	long restarts = strtol(step_variable(step, "SLURM_RESTART_COUNT") ?: "0", NULL, 10);

	step->leader = leader ?: step->options.job;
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

struct job_step step_describe(const struct agent_options *options, const char *environment,
			      size_t size)
{
	struct job_step step = { .options = *options,
				 .environment = users_environment(environment, size) };
	const char *of_component = component_partitions(&step);
	const char *partitions = of_component ?: step_variable(&step, "SLURM_JOB_PARTITION");

	step.in_step = place_among(options->step ? step_variable(&step, "SLURM_STEP_NODELIST") :
						   options->node,
				   options->node);
	step.in_job = place_in_job(&step);
	step.one_node = step.in_step.nodes == 1 && step.in_job.nodes == 1 && !of_component;
	find_names(&step, of_component);
	step.script = script_of(&step);
	step.tool = step_variable(&step, TOOL_VARIABLE);
	step.starts_at_first_node = text_equal(step.in_step.first, step.in_job.first);
	/* Slurm 22.05 lists all that the job asked for, with the one that it got first. */
	step.partition = partitions ? text_slice(partitions, strcspn(partitions, ",")) : NULL;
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
