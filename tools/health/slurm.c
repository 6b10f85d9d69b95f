// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/health/slurm.h"

#include <string.h>

#include "util/child.h"

/* slurmd kills a health check after 60 s, and the longest run makes eight calls. */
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

bool slurm_list(const char *node, struct slurm_nodes *rows, const char **error)
{
	struct strings argv =
		text_split("sinfo --noheader --Node --all --local "
			   "--Format=NodeList:|,PartitionName:|,StateComplete:|,Reason:",
			   " ");
	struct strings lines;

	if (node)
		PUSH(argv, fmt("--nodes=%s", node));
	if (!child_run(argv, "SINFO_", PATIENCE_MS, &lines, error))
		return false;
	*rows = slurm_parse(lines);
	return true;
}

static bool update(const char *node, const char *state, const char *reason, const char **error)
{
	struct strings argv = text_split("scontrol update", " ");
	struct strings lines;

	PUSH(argv, fmt("NodeName=%s", node));
	PUSH(argv, fmt("State=%s", state));
	if (reason)
		PUSH(argv, fmt("Reason=%s", reason));
	return child_run(argv, "SCONTROL_", PATIENCE_MS, &lines, error);
}

bool slurm_drain(const char *node, const char *reason, const char **error)
{
	return update(node, "DRAIN", reason, error);
}

/* RESUME would also bring back a node that is down, and cancel a reboot. */
bool slurm_undrain(const char *node, const char **error)
{
	return update(node, "UNDRAIN", NULL, error);
}

const char *slurm_ask_conf_path(void)
{
	struct strings lines;
	const char *error;

	child_run(text_split("scontrol show config", " "), "SCONTROL_", PATIENCE_MS, &lines,
		  &error);
	EACH(line, lines) {
		struct strings sides = text_split(*line, "=");

		if (sides.n == 2 && text_equal(sides.at[0], "SLURM_CONF"))
			return sides.at[1];
	}
	return NULL;
}
