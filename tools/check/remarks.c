// SPDX-License-Identifier: GPL-2.0-or-later
/* A checkup's remarks: taken from the plugin's findings, folded and counted. */
#include <string.h>

#include "finding/finding.h"
#include "tools/check/checkup.h"
#include "util/hostlist.h"

/* A finding is a problem if it stops a job, or if some nodes drag the others down. */
bool checkup_take_finding(struct checkup *checkup, const char *line)
{
	const char *fatal = strstr(line, "snccl: error: ");
	const char *start = fatal ? fatal : strstr(line, "snccl: warning: ");
	const char *bracket = strrchr(line, '[');

	if (!start || !bracket || bracket <= start || line[strlen(line) - 1] != ']')
		return false;

	enum finding_code code = finding_by_name(text_slice(bracket + 1, strlen(bracket) - 2));
	if (code == FINDING_COUNT)
		return false;
	start = strchr(start + strlen("snccl: "), ' ') + 1;

	const char *fact = text_trim(text_slice(start, (size_t)(bracket - start)));
	const char *exclude = strstr(fact, "--exclude=");
	struct strings nodes = { 0 };
	const char *error;
	if (exclude) {
		exclude += strlen("--exclude=");
		if (!hostlist_expand(text_slice(exclude, strcspn(exclude, " ")), &nodes, &error))
			nodes.n = 0;
	}
	REMARK(checkup, finding_kinds[code].name,
	       fatal || finding_kinds[code].excludable ? GRAVITY_PROBLEM : GRAVITY_WARNING, nodes,
	       fact, .blames = nodes.n, .names_nodes = true);
	return true;
}

static int compare_remarks(const void *left, const void *right)
{
	const struct check_remark *a = left;
	const struct check_remark *b = right;
	int order = ORDER(b->gravity, a->gravity);

	if (!order)
		order = strcmp(a->code, b->code);
	if (!order)
		order = ORDER(a->blames, b->blames);
	return order ? order : strverscmp(a->fact, b->fact);
}

void checkup_fold(struct checkup *checkup)
{
	struct check_remarks folded = { 0 };

	SORT(checkup->remarks, compare_remarks);
	EACH(remark, checkup->remarks) {
		if (!folded.n || compare_remarks(LAST(folded), remark)) {
			PUSH(folded, *remark);
			LAST(folded)->nodes = (struct strings){ 0 };
		}
		EACH(node, remark->nodes)
			PUSH(LAST(folded)->nodes, *node);
	}
	EACH(remark, folded) {
		strings_sort(&remark->nodes);
		KEEP(node, remark->nodes,
		     node == LAST(remark->nodes) || !text_equal(*node, node[1]));
		/* What all nodes have, no list of nodes avoids. */
		if (remark->nodes.n >= checkup->members.n)
			remark->blames = false;
	}
	checkup->remarks = folded;
}

size_t checkup_count(const struct checkup *checkup, enum gravity gravity)
{
	size_t count = 0;

	EACH(remark, checkup->remarks)
		count += remark->gravity == gravity;
	return count;
}

struct strings checkup_excluded(const struct checkup *checkup)
{
	struct strings nodes = { 0 };

	EACH(remark, checkup->remarks)
		for (size_t i = 0; i < remark->nodes.n && remark->blames; i++)
			PUSH(nodes, remark->nodes.at[i]);
	return nodes;
}
