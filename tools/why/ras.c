// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/why/ras.h"

#include <string.h>

#include "paths.h"
#include "tools/check/talk.h"
#include "util/clock.h"
#include "util/hostlist.h"

static const char *const words[] = {
	[RAS_NO_ANSWER] = "the node that was to ask did not answer in time",
	[RAS_NO_LISTENER] =
		"no rank of this job listens for RAS, which needs NCCL 2.29.2 and NCCL_RAS_ENABLE=1",
	[RAS_TOO_OLD] = "not asked: the job's NCCL is older than 2.29.2, and a query can crash it",
	[RAS_UNREADABLE] = "its report did not come whole",
	[RAS_ADVANCING] = "the ranks are launching collectives, so the job does not hang",
	[RAS_LEVEL] =
		"no collective was launched in 2 s, and no few ranks are behind; sends, receives and CUDA graphs are not counted",
	[RAS_BEHIND] = "has launched fewer collectives than the others, and none in 2 s",
	[RAS_LEFT] = "has left its communicators",
	[RAS_GONE] = "does not answer NCCL: it has ended, is stopped or is cut off",
	[RAS_FAILED] = "has an asynchronous error in NCCL",
};

/* The words after the mark of each line that the tasks have printed. */
struct heard {
	VEC(struct strings);
};

static struct finding finding_for(struct heard heard, const char *culprit, enum ras_outcome outcome)
{
	struct strings parts = text_split(culprit, "/");
	const char *node = parts.n == 3 ? parts.at[0] : "?";
	const char *number = parts.n == 3 ? parts.at[2] : "?";

	EACH(line, heard)
		if (line->n == 3 && text_equal(line->at[0], "address") &&
		    text_equal(line->at[2], parts.at[0]))
			node = line->at[1];
	EACH(line, heard)
		if (line->n == 4 && parts.n == 3 && text_equal(line->at[0], "rank") &&
		    text_equal(line->at[1], node) && text_equal(line->at[2], parts.at[1]) &&
		    *line->at[3] != '-')
			number = line->at[3];
	return (struct finding){ FINDING_RANK_BEHIND, node,
				 .fact = fmt("rank %s %s", number, words[outcome]) };
}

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

struct ras_verdict ras_ask(const char *job, const struct verdict *verdict)
{
	struct strings program = text_split("--gres=none --quiet", " ");
	int64_t deadline = clock_ms() + RAS_PATIENCE_MS;
	struct srun srun = { .tool = "why" };
	struct ras_verdict said = { 0 };
	struct strings answer = { 0 };
	struct heard heard = { 0 };
	long outcome = RAS_NO_ANSWER;

	PUSH(program, SNCCL_PROGRAM);
	strings_append(&program, text_split(fmt("why --node=%s", asker_of(verdict)), " "));
	srun_prepare(&srun, text_split(fmt("--jobid=%s", job), " "), false, &said.remark);

	/* An srun that waits for a silent node is not waited for, and ends with this process. */
	struct child *child = srun_start(&srun, program, NULL, &said.remark);
	for (const char *line; child && (line = child_line(child, deadline));) {
		PUSH(heard,
		     text_split(text_after(strstr(line, RAS_MARK) ?: "", RAS_MARK) ?: "", " "));
		if (LAST(heard)->n > 1 && text_equal(LAST(heard)->at[0], "answer"))
			answer = *LAST(heard);
	}
	if (answer.n)
		text_to_long(answer.at[1], 0, RAS_FAILED, &outcome);
	for (size_t i = 2; i < answer.n; i++)
		PUSH(said.findings, finding_for(heard, answer.at[i], outcome));
	said.remark = said.remark ?: said.findings.n ? "asked through RAS" : words[outcome];
	return said;
}
