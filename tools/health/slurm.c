// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/health/health.h"
#include "util/child.h"

/* slurmd kills a health check after 60 s, and the longest run makes a dozen calls. */
#define PATIENCE_MS 5000

struct slurm_nodes slurm_parse(struct strings lines)
{
	struct slurm_nodes rows = { 0 };

	EACH(line, lines) {
		char *rest = text_copy(*line);
		const char *name = strsep(&rest, "|");
		const char *partition = strsep(&rest, "|");
		const char *state = strsep(&rest, "|");

		/* The reason comes last, as it may hold any character. */
		if (rest)
			PUSH(rows, (struct slurm_node){ name, partition, text_split(state, "+*"),
							text_equal(rest, "none") ? NULL : rest });
	}
	return rows;
}

struct slurm_nodes slurm_list(const char *node, const char **error)
{
	struct strings argv =
		text_split("sinfo --noheader --Node --all --local "
			   "--Format=NodeList:|,PartitionName:|,StateComplete:|,Reason:",
			   " ");
	struct strings lines;

	if (node)
		PUSH(argv, fmt("--nodes=%s", node));
	if (!child_run(argv, "SINFO_", PATIENCE_MS, &lines, error))
		lines.n = 0;
	return slurm_parse(lines);
}

bool slurm_update(const char *node, const char *state, const char *reason, const char **error)
{
	struct strings argv = text_split(fmt("scontrol update NodeName=%s", node), " ");
	struct strings lines;

	if (state)
		PUSH(argv, fmt("State=%s", state));
	PUSH(argv, fmt("Reason=%s", reason));
	return child_run(argv, "SCONTROL_", PATIENCE_MS, &lines, error);
}

static bool ask(const char *command, const char *prefix, struct strings *lines)
{
	const char *error;

	return child_run(text_split(command, " "), prefix, PATIENCE_MS, lines, &error);
}

/* Where a key may have several values, Slurm calls the first "KEY[0]". */
const char *slurm_setting(const char *key, const char *unknown)
{
	struct strings lines;

	if (!ask("scontrol show config", "SCONTROL_", &lines))
		return unknown;
	EACH(line, lines) {
		struct strings words = text_split(*line, "=[");

		if (words.n > 1 && text_equal(words.at[0], key) &&
		    !text_equal(*LAST(words), "(null)"))
			return *LAST(words);
	}
	return NULL;
}

/* A job's Prolog may wait for its first step on the node, whose processes start only afterwards. */
bool slurm_prolog_may_come(const char *node)
{
	struct strings jobs;
	struct strings processes;
	bool known = ask(
		fmt("squeue --noheader --all --local --states=R,CF,S --format=%%A --nodelist=%s",
		    node),
		"SQUEUE_", &jobs);

	ask(fmt("scontrol listpids * %s", node), "SCONTROL_", &processes);
	EACH(line, processes) {
		struct strings words = text_split(*line, " ");

		KEEP(job, jobs, words.n < 2 || !text_equal(*job, words.at[1]));
	}
	return (!known || jobs.n) && slurm_setting("Prolog", "perhaps");
}
