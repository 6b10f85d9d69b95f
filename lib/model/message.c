// SPDX-License-Identifier: GPL-2.0-or-later
/* Folds the findings of many nodes into a few lines. */
#include <string.h>

#include "model/finding.h"
#include "util/hostlist.h"

#define FACTS_IN_A_MESSAGE 4
#define MESSAGES_OF_A_CODE 5
#define LONGEST_EXCLUDE 400

/* A run of sorted findings. */
struct group {
	const struct finding *first;
	struct strings nodes;
	VEC(struct group) facts;
};

struct groups {
	VEC(struct group);
};

static int compare_text(const char *a, const char *b)
{
	return strverscmp(a ? a : "", b ? b : "");
}

static int compare_messages(const struct finding *a, const struct finding *b)
{
	int order = ORDER(a->code, b->code);

	if (!order)
		order = ORDER(b->severity, a->severity);
	if (!order)
		order = compare_text(a->effect, b->effect);
	return order ? order : compare_text(a->remedy, b->remedy);
}

static int compare_findings(const void *left, const void *right)
{
	const struct finding *a = left;
	const struct finding *b = right;
	int order = compare_messages(a, b);

	if (!order)
		order = compare_text(a->fact, b->fact);
	return order ? order : compare_text(a->node, b->node);
}

static struct groups group_findings(struct findings findings)
{
	struct findings sorted = { 0 };
	struct groups groups = { 0 };

	findings_append(&sorted, findings);
	SORT(sorted, compare_findings);
	EACH(finding, sorted) {
		if (!groups.n || compare_messages(LAST(groups)->first, finding))
			PUSH(groups, (struct group){ .first = finding });

		struct group *group = LAST(groups);
		if (!group->facts.n || !text_equal(LAST(group->facts)->first->fact, finding->fact))
			PUSH(group->facts, (struct group){ .first = finding });
		if (finding->node) {
			PUSH(group->nodes, finding->node);
			PUSH(LAST(group->facts)->nodes, finding->node);
		}
	}
	return groups;
}

static void write_facts(FILE *out, const struct group *group)
{
	struct strings rest = { 0 };

	for (size_t i = 0; i < group->facts.n; i++) {
		const struct group *fact = &group->facts.at[i];

		if (i >= FACTS_IN_A_MESSAGE) {
			EACH(node, fact->nodes)
				PUSH(rest, *node);
			continue;
		}
		fputs(i ? ", " : "", out);
		if (fact->nodes.n)
			fprintf(out, "%s: ", hostlist_brief(fact->nodes));
		fputs(fact->first->fact, out);
	}
	if (group->facts.n > FACTS_IN_A_MESSAGE)
		fprintf(out, ", and %zu more like it%s%s", group->facts.n - FACTS_IN_A_MESSAGE,
			rest.n ? " on " : "", hostlist_brief(rest));
}

static const char *remedy_of(const struct group *group)
{
	const struct finding_kind *kind = &finding_kinds[group->first->code];

	if (group->first->remedy)
		return group->first->remedy;
	if (!kind->excludable || !group->nodes.n)
		return kind->remedy;

	const char *nodes = hostlist_fold(group->nodes);
	return strlen(nodes) > LONGEST_EXCLUDE ? kind->remedy :
						 fmt("--exclude=%s avoids this", nodes);
}

/* What came before may be a question: "did you mean dscp?" */
static void write_clause(struct text *text, const char *clause)
{
	fflush(text->stream);
	fprintf(text->stream, "%s %s", text->bytes[text->size - 1] == '?' ? "" : ";", clause);
}

static struct message message_of(const struct group *group, const char *afterword)
{
	const struct finding *first = group->first;
	struct text text;
	FILE *out = text_open(&text);

	fprintf(out, "snccl: %s: ", first->severity == SEVERITY_ERROR ? "error" : "warning");

	long start = ftell(out);
	write_facts(out, group);
	if (first->effect)
		write_clause(&text, first->effect);
	fflush(out);

	const char *problem = text_printable(fmt("%s%s", text.bytes + start, afterword));
	const char *remedy = text_printable(remedy_of(group));
	write_clause(&text, remedy_of(group));
	fprintf(out, "%s [%s]", afterword, finding_kinds[first->code].name);
	return (struct message){ first->code,  first->severity,
				 group->nodes, text_printable(text_close(&text)),
				 problem,      remedy };
}

struct messages findings_fold(struct findings findings)
{
	struct groups groups = group_findings(findings);
	struct messages messages = { 0 };

	for (size_t start = 0, end = 0; start < groups.n; start = end) {
		while (end < groups.n && groups.at[end].first->code == groups.at[start].first->code)
			end++;

		size_t last = end - start > MESSAGES_OF_A_CODE ? start + MESSAGES_OF_A_CODE : end;
		struct strings rest = { 0 };
		for (size_t i = last; i < end; i++)
			EACH(node, groups.at[i].nodes)
				PUSH(rest, *node);

		const char *afterword = fmt(" (and %zu more like it%s%s)", end - last,
					    rest.n ? " on " : "", hostlist_brief(rest));
		for (size_t i = start; i < last; i++)
			PUSH(messages, message_of(&groups.at[i],
						  i + 1 == last && last < end ? afterword : ""));
	}
	return messages;
}
