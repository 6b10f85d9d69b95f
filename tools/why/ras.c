// SPDX-License-Identifier: GPL-2.0-or-later
/* Starts the tasks of "snccl why --ras", and names the ranks that they report. */
#include "paths.h"
#include "tools/check/talk.h"
#include "tools/why/why.h"
#include "util/clock.h"
#include "util/environment.h"
#include "util/hostlist.h"

/* A node on which the record has a rank running. Without one, the step's first node asks. */
static const char *asker_of(const struct verdict *verdict)
{
	struct strings nodes = { 0 };
	const char *error;

	EACH(step, verdict->steps)
		EACH(group, step->ranks)
			if (group->first.role == PROCESS_RANK && !group->first.trouble &&
			    group->first.status == STATUS_RUNNING && group->nodes)
				hostlist_expand(group->nodes, &nodes, &error);
	return nodes.n ? nodes.at[0] : "";
}

const char *ras_ask(const char *job, const struct verdict *verdict, struct findings *findings)
{
	struct strings program = text_split("--gres=none --quiet", " ");
	int64_t deadline = clock_ms() + RAS_PATIENCE_MS;
	struct srun srun = { .tool = "why" };
	struct strings heard = { 0 };
	const char *error = NULL;

	PUSH(program, SNCCL_PROGRAM);
	strings_append(&program, text_split(fmt("why --node=%s", asker_of(verdict)), " "));
	srun_prepare(&srun, text_split(fmt("--jobid=%s", job), " "), false, &error);

	/* An srun that waits for a silent node is not waited for, and ends with this process. */
	struct child *child = srun_start(&srun, program, NULL, &error);
	for (const char *line; child && (line = child_line(child, deadline));)
		PUSH(heard, text_after(strstr(line, RAS_MARK) ?: "", RAS_MARK) ?: "");
	PUSH(heard, NULL);

	const char *words = environment_get(heard.at, "answer");
	struct strings culprits = text_split(environment_get(heard.at, "culprits") ?: "", "/ ");
	if (!words)
		return error ?: "the node that was to ask did not answer in time";
	for (size_t i = 0; i + 2 < culprits.n; i += 3) {
		const char *node = environment_get(heard.at, culprits.at[i]) ?: culprits.at[i];
		const char *number =
			environment_get(heard.at, fmt("%s/%s", node, culprits.at[i + 1]));

		FIND(findings, FINDING_RANK_BEHIND, node,
		     fmt("rank %s %s", number ?: culprits.at[i + 2], words));
	}
	return findings->n ? "asked through RAS" : words;
}
