// SPDX-License-Identifier: GPL-2.0-or-later
#include "decide/compare.h"

#include "nccl/variable.h"
#include "util/hostlist.h"
#include "util/index.h"
#include "util/table.h"

#define EXPLAINED_VALUES 4 /* of one variable */

void report_minority(struct votes votes, const char *what, enum finding_code code,
		     const char *effect, struct findings *findings)
{
	struct strings values = { 0 };
	size_t count;

	EACH(vote, votes)
		PUSH(values, vote->value);

	const char *usual = strings_commonest(values, &count);
	/* Without a majority, nothing says which nodes are wrong. */
	const char *remedy = 2 * count > votes.n ? NULL : finding_kinds[code].remedy;

	EACH(vote, votes)
		if (!text_equal(vote->value, usual))
			FIND(findings, code, vote->node,
			     fmt("%s is %s, not %s as on the other nodes", what, vote->value,
				 usual),
			     effect, remedy, .by_settings = remedy);
}

static const char *value_in(const struct review *review, const char *name)
{
	EACH(variable, review->variables)
		if (text_equal(variable->name, name))
			return *variable->value ? variable->value : "unset";
	return "unset";
}

static void compare_variable(struct reviews reviews, const char *name, struct findings *findings)
{
	struct votes votes = { 0 };

	EACH(review, reviews)
		if (review->votes)
			PUSH(votes, (struct vote){ review->node, value_in(review, name) });
	report_minority(votes, name, FINDING_VALUE_MISMATCH,
			"ranks that disagree on it can hang or run slowly", findings);
}

void reviews_compare(struct reviews reviews, struct findings *findings)
{
	struct votes pkeys = { 0 };
	struct index seen = { 0 };

	EACH(review, reviews)
		findings_append(findings, review->findings);
	EACH(review, reviews) {
		EACH(variable, review->variables) {
			size_t known = seen.keys.n;

			if (index_of_text(&seen, variable->name) == known &&
			    variable_must_match(variable->name))
				compare_variable(reviews, variable->name, findings);
		}
		if (review->votes && review->pkeys)
			PUSH(pkeys, (struct vote){ review->node, review->pkeys });
	}
	report_minority(pkeys, "the pkey that NCCL will use", FINDING_PKEY_UNUSABLE,
			"nodes in different partitions cannot talk", findings);
}

static int by_name_then_count(const void *left, const void *right)
{
	const struct shared_value *a = left;
	const struct shared_value *b = right;
	int order = strverscmp(a->variable.name, b->variable.name);

	if (!order)
		order = ORDER(b->nodes.n, a->nodes.n);
	return order ? order : strverscmp(a->nodes.at[0], b->nodes.at[0]);
}

struct shared_values reviews_fold(struct reviews reviews)
{
	struct shared_values values = { 0 };
	struct index seen = { 0 };

	EACH(review, reviews)
		EACH(variable, review->variables) {
			size_t number = index_of_text(&seen, fmt("%s\n%s\n%s\n%s", variable->name,
								 variable->value, variable->source,
								 variable->overrode));

			if (number == values.n)
				PUSH(values, (struct shared_value){ .variable = *variable });
			PUSH(values.at[number].nodes, review->node);
		}
	SORT(values, by_name_then_count);
	return values;
}

void reviews_explain(struct reviews reviews, const char *indent, FILE *out)
{
	struct shared_values values = reviews_fold(reviews);
	struct table table = { 0 };
	size_t place = 0;

	EACH(value, values) {
		const struct reviewed_variable *variable = &value->variable;
		bool everywhere = value->nodes.n == reviews.n;

		place = value > values.at && text_equal(value[-1].variable.name, variable->name) ?
				place + 1 :
				0;
		if (place == EXPLAINED_VALUES)
			table_row(&table, "%s=...\tother values on other nodes", variable->name);
		if (place >= EXPLAINED_VALUES)
			continue;
		table_row(&table, "%s=%s\t%s%s%s%s", variable->name,
			  text_printable(variable->value),
			  everywhere ? "" : fmt("on %s: ", hostlist_brief(value->nodes)),
			  variable->source, *variable->overrode ? "; overrides " : "",
			  text_printable(variable->overrode));
	}
	if (!values.n)
		table_row(&table, "no variable is set");
	table_print(&table, indent, out);
}
