// SPDX-License-Identifier: GPL-2.0-or-later
/* Folds the findings of many nodes into a few lines. */

#include "model/finding.h"
#include "util/hostlist.h"

#define FACTS_IN_A_MESSAGE 4
#define MESSAGES_OF_A_CODE 5
#define LONGEST_EXCLUDE 400

/* What two findings can have in common. Each includes those before it. */
enum likeness {
	SAME_CODE,
	SAME_MESSAGE,
	SAME_FACT,
};

/* Each is a run of the sorted findings. */
struct groups {
	VEC(struct findings);
};

static int compare_text(const char *a, const char *b)
{
	return strverscmp(a ? a : "", b ? b : "");
}

static int compare(const struct finding *a, const struct finding *b, enum likeness likeness)
{
	int order = ORDER(a->code, b->code);

	if (order || likeness == SAME_CODE)
		return order;
	order = ORDER(b->severity, a->severity) ?: compare_text(a->effect, b->effect);
	if (!order)
		order = compare_text(a->remedy, b->remedy);
	return order || likeness == SAME_MESSAGE ? order : compare_text(a->fact, b->fact);
}

static int by_fact_and_node(const void *left, const void *right)
{
	const struct finding *a = left;
	const struct finding *b = right;

	return compare(a, b, SAME_FACT) ?: compare_text(a->node, b->node);
}

static struct groups groups_of(struct findings sorted, enum likeness likeness)
{
	struct groups groups = { 0 };

	EACH(finding, sorted) {
		if (!groups.n || compare(LAST(groups)->at, finding, likeness))
			PUSH(groups, (struct findings){ .at = finding });
		LAST(groups)->n++;
	}
	return groups;
}

static struct strings nodes_of(const struct findings *groups, size_t count)
{
	struct strings nodes = { 0 };

	for (size_t i = 0; i < count; i++)
		EACH(finding, groups[i])
			if (finding->node)
				PUSH(nodes, finding->node);
	return nodes;
}

/* Cuts the groups down to the first few. Returns words for the rest, or NULL if there is none. */
static const char *shorten(struct groups *groups, size_t most)
{
	if (groups->n <= most)
		return NULL;

	size_t more = groups->n - most;
	struct strings nodes = nodes_of(groups->at + most, more);
	groups->n = most;
	return fmt("and %zu more like it%s%s", more, nodes.n ? " on " : "", hostlist_brief(nodes));
}

static const char *facts_of(struct findings alike)
{
	struct groups facts = groups_of(alike, SAME_FACT);
	const char *rest = shorten(&facts, FACTS_IN_A_MESSAGE);
	struct strings parts = { 0 };

	EACH(fact, facts) {
		struct strings nodes = nodes_of(fact, 1);

		PUSH(parts,
		     fmt("%s%s%s", hostlist_brief(nodes), nodes.n ? ": " : "", fact->at->fact));
	}
	if (rest)
		PUSH(parts, rest);
	return strings_join(parts, ", ");
}

static const char *remedy_of(const struct finding *first, struct strings nodes)
{
	const struct finding_kind *kind = &finding_kinds[first->code];
	const char *list = !first->remedy && kind->excludable ? hostlist_fold(nodes) : "";

	if (*list && strlen(list) <= LONGEST_EXCLUDE)
		return fmt("--exclude=%s avoids this", list);
	return first->remedy ?: kind->remedy;
}

/* What came before may be a question: "did you mean dscp?" */
static const char *with_clause(const char *text, const char *clause)
{
	bool asks = *text && text[strlen(text) - 1] == '?';

	return clause ? fmt("%s%s %s", text, asks ? "" : ";", clause) : text;
}

static struct message message_of(struct findings alike, const char *afterword)
{
	const struct finding *first = alike.at;
	struct message message = { first->code, first->severity, .nodes = nodes_of(&alike, 1) };
	const char *level = first->severity == SEVERITY_ERROR ? "error" : "warning";
	const char *problem = with_clause(facts_of(alike), first->effect);
	const char *remedy = remedy_of(first, message.nodes);

	message.text =
		text_printable(fmt("snccl: %s: %s%s [%s]", level, with_clause(problem, remedy),
				   afterword, finding_kinds[first->code].name));
	message.problem = text_printable(fmt("%s%s", problem, afterword));
	message.remedy = text_printable(remedy ?: "");
	return message;
}

struct messages findings_fold(struct findings findings)
{
	struct findings sorted = { 0 };
	struct messages messages = { 0 };

	findings_append(&sorted, findings);
	SORT(sorted, by_fact_and_node);

	struct groups codes = groups_of(sorted, SAME_CODE);
	EACH(code, codes) {
		struct groups groups = groups_of(*code, SAME_MESSAGE);
		const char *rest = shorten(&groups, MESSAGES_OF_A_CODE);
		const char *afterword = rest ? fmt(" (%s)", rest) : "";

		EACH(alike, groups)
			PUSH(messages, message_of(*alike, alike == LAST(groups) ? afterword : ""));
	}
	return messages;
}
