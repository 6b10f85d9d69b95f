// SPDX-License-Identifier: GPL-2.0-or-later
#include "slurm/requeue.h"

#include "util/child.h"
#include "util/clock.h"
#include "util/environment.h"
#include "util/hostlist.h"

/*
 * Slurm counts a job's restarts whatever their cause, so the moves are counted in its comment:
 * "snccl: move 1, restart 4, from n2". A comment of the user's own stays, and all restarts count.
 */
#define MARK "snccl: move "

static const struct {
	const char *field;
	const char *option;
} requests[] = {
	{ "Partition", "partition" },	  { "Account", "account" },
	{ "QOS", "qos" },		  { "Reservation", "reservation" },
	{ "Features", "constraint" },	  { "TimeLimit", "time" },
	{ "Deadline", "deadline" },	  { "NumNodes", "nodes" },
	{ "CPUs/Task", "cpus-per-task" }, { "MinCPUsNode", "mincpus" },
	{ "MinMemoryNode", "mem" },	  { "MinMemoryCPU", "mem-per-cpu" },
	{ "MinTmpDiskNode", "tmp" },	  { "ReqNodeList", "nodelist" },
}, gpu_requests[] = {
	{ "TresPerJob", "gpus" },
	{ "TresPerTask", "gpus-per-task" },
};

const char *job_field(struct strings part, const char *key)
{
	const char *value = environment_get(part.at, key);

	return value && *value && !text_equal(value, "(null)") && !text_equal(value, "N/A") ?
		       value :
		       NULL;
}

static long number_in(struct strings part, const char *key)
{
	return strtol(job_field(part, key) ?: "", NULL, 10);
}

static struct strings hosts_in(struct strings part, const char *key)
{
	struct strings hosts = { 0 };
	const char *error;

	hostlist_expand(job_field(part, key) ?: "", &hosts, &error);
	return hosts;
}

/* Of the user's own text, the job's name ends a line, and the rest have lines to themselves. */
struct job_parts job_parts_parse(struct strings lines, const char *id)
{
	struct strings texts = text_split("Comment=* *Comment=* Command=* WorkDir=* Std*", " ");
	struct job_parts job = { 0 };

	EACH(line, lines) {
		const char *name = strstr(*line, " JobName=");

		if (text_after(*line, "JobId="))
			PUSH(job, (struct strings){ 0 });
		if (job.n && !name && strings_match(texts, *line))
			PUSH(*LAST(job), *line);
		else if (job.n)
			strings_append(
				LAST(job),
				text_split(name ? text_slice(*line, name - *line) : *line, " "));
	}
	EACH(part, job)
		PUSH(*part, NULL);
	KEEP(part, job,
	     text_equal(job_field(*part, "JobId"), id) ||
		     text_equal(job_field(*part, "HetJobId"), id));
	return job;
}

static bool run(struct strings words, int64_t deadline, struct strings *lines, const char **error)
{
	return child_run(words, "SLURM_SNCCL_", clock_left(deadline), lines, error);
}

struct job_parts job_parts_read(const char *id, int64_t deadline, const char **error)
{
	struct strings lines;

	if (!run(text_split(fmt("scontrol show job %s", id), " "), deadline, &lines, error))
		lines.n = 0;
	return job_parts_parse(lines, id);
}

/* The number of an array's last task is also that of the array, and so it is with a first part. */
static const char *name_of(struct strings part)
{
	if (job_field(part, "ArrayTaskId"))
		return fmt("%ld_%ld", number_in(part, "ArrayJobId"),
			   number_in(part, "ArrayTaskId"));
	if (job_field(part, "HetJobId"))
		return fmt("%ld+%ld", number_in(part, "HetJobId"), number_in(part, "HetJobOffset"));
	return job_field(part, "JobId");
}

struct mark {
	bool foreign; /* the comment is the user's */
	long move;
	long restart; /* that the move was to lead to */
	const char *nodes;
};

static struct mark mark_of(struct job_parts job)
{
	const char *comment = job_field(*job.at, "Comment");
	const char *own = comment ? text_after(comment, MARK) : NULL;
	struct strings words = text_split(own ? own : "", " ");

	if (!own || words.n < 5)
		return (struct mark){ .foreign = comment };
	return (struct mark){ false, strtol(words.at[0], NULL, 10), strtol(words.at[2], NULL, 10),
			      strstr(own, words.at[3]) + strlen(words.at[3]) + 1 };
}

int job_moves(struct job_parts job)
{
	struct mark mark = mark_of(job);
	long restarts = number_in(*job.at, "Restarts");

	return (int)(mark.foreign ? restarts : mark.move - (mark.restart > restarts));
}

const char *job_moved_from(struct job_parts job)
{
	struct mark mark = mark_of(job);

	return mark.restart == number_in(*job.at, "Restarts") ? mark.nodes : NULL;
}

static const char *excluded(struct strings part, struct strings nodes)
{
	struct strings all = hosts_in(part, "ExcNodeList");

	strings_append(&all, nodes);
	return hostlist_fold(all);
}

/* Releases write "gres:gpu:a100:8", "gres/gpu:8" or "cpu=4,gres/gpu=1". Gives "gpu:a100:8". */
static struct strings gres_in(struct strings part, const char *key)
{
	struct strings all = text_split(job_field(part, key) ?: "", ",");

	KEEP(each, all, text_after(*each, "gres:") || text_after(*each, "gres/"));
	EACH(each, all)
		*each = strings_join(text_split(*each + strlen("gres:"), ":="), ":");
	return all;
}

struct strings job_trial(struct strings part, struct strings avoided)
{
	struct strings words = text_split("sbatch --test-only --wrap=true --job-name=snccl", " ");

	for (size_t i = 0; i < COUNT(requests); i++)
		if (job_field(part, requests[i].field))
			PUSH(words, fmt("--%s=%s", requests[i].option,
					job_field(part, requests[i].field)));
	for (size_t i = 0; i < COUNT(gpu_requests); i++) {
		struct strings all = gres_in(part, gpu_requests[i].field);

		EACH(gres, all)
			if (text_after(*gres, "gpu:"))
				PUSH(words, fmt("--%s=%s", gpu_requests[i].option,
						text_after(*gres, "gpu:")));
	}
	if (gres_in(part, "TresPerNode").n)
		PUSH(words, fmt("--gres=%s", strings_join(gres_in(part, "TresPerNode"), ",")));
	/* With fewer tasks than nodes, sbatch would ask for fewer nodes. */
	if (number_in(part, "NumTasks") >= number_in(part, "NumNodes"))
		PUSH(words, fmt("--ntasks=%ld", number_in(part, "NumTasks")));
	if (number_in(part, "Contiguous"))
		PUSH(words, "--contiguous");
	PUSH(words, fmt("--exclude=%s", excluded(part, avoided)));
	return words;
}

/* Each part is tried beside the places of the others, so that no two count on one spare node. */
static bool has_room(struct job_parts job, struct strings nodes, int64_t deadline,
		     const char **error)
{
	struct strings *places = NEW_N(struct strings, job.n);
	struct strings lines;

	for (size_t i = 0; i < job.n; i++)
		places[i] = hosts_in(job.at[i], "NodeList");
	for (size_t i = 0; i < job.n; i++) {
		struct strings avoided = { 0 };

		places[i].n = 0;
		strings_append(&avoided, nodes);
		for (size_t other = 0; other < job.n; other++)
			strings_append(&avoided, places[other]);
		if (!run(job_trial(job.at[i], avoided), deadline, &lines, error))
			return failure(error, "Slurm offers no other nodes (%s)", *error);

		struct strings place =
			text_split(strstr(strings_join(lines, " "), " on nodes ") ?: "", " ");
		if (place.n > 2)
			hostlist_expand(place.at[2], &places[i], error);
	}
	return true;
}

bool job_can_move(struct job_parts job, struct strings nodes, int64_t deadline, const char **error)
{
	EACH(part, job) {
		struct strings required = hosts_in(*part, "ReqNodeList");

		if (!number_in(*part, "Requeue"))
			return failure(error, "it may not be run again");
		EACH(node, nodes)
			if (strings_have(required, *node))
				return failure(error, "its --nodelist names %s", *node);
	}
	if (job_moves(job) >= MOST_MOVES)
		return failure(error, "it has been restarted %d times", job_moves(job));
	return has_room(job, nodes, deadline, error);
}

/*
 * The count comes first, which also shows that the site lets users change their jobs. "Incomplete"
 * leaves alone a job that has been cancelled meanwhile. The requeue signals this very shell.
 */
const char *job_move_script(struct job_parts job, struct strings nodes)
{
	const char *whole = job_field(*job.at, "HetJobId");
	const char *mark = fmt(MARK "%d, restart %ld, from %s", job_moves(job) + 1,
			       number_in(*job.at, "Restarts") + 1, hostlist_brief(nodes));
	struct strings commands = text_split("trap '' TERM", ";");

	if (!mark_of(job).foreign)
		PUSH(commands, fmt("scontrol update JobId=%s Comment=%s", name_of(*job.at),
				   text_shell_word(mark)));
	PUSH(commands, fmt("scontrol requeue Incomplete %s", whole ? whole : name_of(*job.at)));
	EACH(part, job)
		PUSH(commands, fmt("scontrol update JobId=%s ExcNodeList=%s", name_of(*part),
				   text_shell_word(excluded(*part, nodes))));
	return strings_join(commands, " && ");
}

bool job_move(struct job_parts job, struct strings nodes, int64_t deadline, const char **error)
{
	struct strings words = text_split("/bin/sh -c", " ");

	PUSH(words, job_move_script(job, nodes));

	struct child *shell = child_start(words, environment_without("SLURM_SNCCL_*"), error);
	if (!shell)
		return false;
	*error = "scontrol failed";
	for (const char *line; (line = child_line(shell, deadline));)
		*error = line;
	/* Ended half way, it might leave the job with its sick nodes. */
	return child_ended(shell) ? !child_reap(shell) :
				    failure(error, "slurmctld is slow to answer");
}
