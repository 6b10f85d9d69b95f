// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/lint/review.h"

#include <ctype.h>
#include <fnmatch.h>
#include <sys/param.h>

#define LONGEST_PATTERN 32

bool is_assignment(const char *text)
{
	return variable_name_length(text) && text[variable_name_length(text)] == '=';
}

bool word_is(const char *text, const char *patterns)
{
	char pattern[LONGEST_PATTERN];

	if (is_assignment(text))
		return false;
	if (*text != '-')
		text = basename(text);
	for (size_t length; *patterns; patterns += length + (patterns[length] == '|')) {
		length = strcspn(patterns, "|");
		if (*patterns != *text && !strchr("*[", *patterns))
			continue;
		*stpncpy(pattern, patterns, MIN(length, sizeof(pattern) - 1)) = '\0';
		if (fnmatch(pattern, text, 0) == 0)
			return true;
	}
	return false;
}

bool is_export_list(const char *text)
{
	for (const char *at = text; (at = strchr(at, ','));)
		if (isupper((unsigned char)*++at) && is_assignment(at))
			return !strpbrk(text, " \t\n");
	return false;
}

static const char *name_of(const char *assignment)
{
	return text_slice(assignment, variable_name_length(assignment));
}

/* "{{" is a template's, which is filled in before the shell sees it. */
static const char *fixed_value(const char *value)
{
	/* ${NAME:-DEFAULT} is as a rule its default. */
	if (fnmatch("${+([A-Za-z0-9_]):[-=]+([!$`{}])}", value, FNM_EXTMATCH) == 0) {
		value = strchr(value, ':') + 2;
		return text_slice(value, strlen(value) - 1);
	}
	return strpbrk(value, "$`") || strstr(value, "{{") ? NULL : value;
}

static bool needs_quotes(const char *value)
{
	return fnmatch("*[![:alnum:]_+.,:/@%^=-]*", value, 0) == 0;
}

/* Where the text stands in the span as it is; else an empty span at the start. */
static struct span find(const struct lint_review *review, struct span within, const char *text)
{
	size_t length = MIN(within.end - within.start, LONGEST_CORRECTED_LINE);
	const char *found = memmem(review->text + within.start, length, text, strlen(text));
	size_t start = found ? (size_t)(found - review->text) : within.start;

	return (struct span){ start, start + (found ? strlen(text) : 0) };
}

/* The value keeps its quotes, unless the new one needs others. */
static struct edit value_edit(const struct lint_review *review, struct word old, const char *better)
{
	struct span found = find(review, old.span, old.text);

	if (found.end > found.start && (!needs_quotes(better) || found.start > old.span.start))
		return (struct edit){ found, better };
	return (struct edit){ old.span, needs_quotes(better) ? text_shell_word(better) : better };
}

void review_pair(struct lint_review *review, struct word name, struct word value)
{
	struct assignment assignment = { name.text, fixed_value(value.text), name.span.start,
					 true };
	struct advice advice;
	struct lint_objection *objection = review_assignment(review, assignment, &advice);

	if (!objection || name.span.end == name.span.start)
		return;
	if (advice.better_name)
		objection->edit = (struct edit){ name.span, advice.better_name };
	else if (advice.better_value)
		objection->edit = value_edit(review, value, advice.better_value);
}

/* Returns where the value starts, from which a later assignment in the word is looked for. */
static size_t judge_within(struct lint_review *review, struct span within, const char *assignment)
{
	const char *name = name_of(assignment), *value = strchr(assignment, '=') + 1;
	struct span found = find(review, within, text_slice(assignment, value - assignment));
	struct span name_span = { found.start, MIN(found.end, found.start + strlen(name)) };

	review_pair(review, (struct word){ name, .span = name_span },
		    (struct word){ value, .span = { found.end, within.end } });
	return found.end;
}

void review_word(struct lint_review *review, const struct word *word, const char *assignment)
{
	const struct known_variable *variable = variable_find(name_of(assignment));
	const char *next = review->text + word->span.end;
	size_t more = *next == ';' ? variable_name_length(next + 1) : 0;

	/* NCCL_ALGO=ring;allreduce:tree */
	if (variable && variable->kind == VALUE_TUNING && more && next[1 + more] == ':')
		review_add(review, word->span.start, SEVERITY_ERROR, FINDING_SPLIT_ASSIGNMENT,
			   fmt("the shell cuts %s at the \";\", and runs the rest", variable->name),
			   "quote the value");
	judge_within(review, word->span, assignment);
}

/* Slurm cuts at commas outside of quotes, and drops the quotes. */
static struct strings export_items(const char *list)
{
	struct strings items = { 0 };
	char *out = text_copy(list);
	char quote = '\0';

	PUSH(items, out);
	for (; *list; list++) {
		if (quote ? *list == quote : *list == '"' || *list == '\'') {
			quote = (char)(quote ? '\0' : *list);
		} else if (*list == ',' && !quote) {
			*out++ = '\0';
			PUSH(items, out);
		} else {
			*out++ = *list;
		}
	}
	*out = '\0';
	return items;
}

/* Whether a word is more of a variable's value, rather than the name of another variable. */
static bool continues(const char *name, const char *word)
{
	const struct known_variable *variable = variable_find(name);

	if (!variable || is_assignment(word) || !fixed_value(word) || strcasecmp(word, "ALL") == 0)
		return false;
	if (variable->words && strings_have(text_split(variable->words, " "), word))
		return true;
	return strpbrk(word, LOWER_CASE) && !strcasestr(word, "_proxy") &&
	       variable->kind >= VALUE_NAME;
}

void review_export_list(struct lint_review *review, const struct word *word, const char *list)
{
	struct strings items = export_items(list);
	struct span rest = word->span;

	for (size_t i = 0; i < items.n && !review_full(review); i++) {
		if (!is_assignment(items.at[i]))
			continue;

		const char *name = name_of(items.at[i]);
		if (i + 1 < items.n && continues(name, items.at[i + 1]))
			review_add(
				review, rest.start, SEVERITY_ERROR, FINDING_SPLIT_ASSIGNMENT,
				fmt("--export cuts %s at its first comma, and takes %s for a variable",
				    name, items.at[i + 1]),
				fmt("export %s in the shell, and give --export only its name",
				    name));
		else
			rest.start = judge_within(review, rest, items.at[i]);
	}
}

static size_t object_to_spaces(struct lint_review *review, const struct word *words, size_t count,
			       const char *name, const char *value)
{
	struct lint_objection *objection =
		review_add(review, words->span.start, SEVERITY_ERROR, FINDING_SPLIT_ASSIGNMENT,
			   fmt("%s does not get its value, as the shell cuts it at a space", name),
			   "remove the space, or quote the value");
	struct span whole = { words->span.start, words[count - 1].span.end };

	if (fixed_value(value))
		objection->edit =
			(struct edit){ whole,
				       fmt("%s=%s", name,
					   needs_quotes(value) ? text_shell_word(value) : value) };
	return count;
}

size_t review_spaces(struct lint_review *review, const struct word *words, size_t count,
		     bool exporting)
{
	const char *name = name_of(words->text);
	const char *rest = words->text + strlen(name);
	size_t used = 1;

	if (count < 2 || words[0].redirected || words[1].redirected || (*rest && *rest != '=') ||
	    (!*rest && *words[1].text != '=') || !variable_known(name))
		return 0;
	if (!*rest && words[1].text[1])
		return object_to_spaces(review, words, 2, name, words[1].text + 1);
	if (!*rest)
		return count > 2 ? object_to_spaces(review, words, 3, name, words[2].text) : 0;

	/* Before a command, "NAME= command" clears the variable, and is meant to. */
	if (!rest[1] && exporting && !is_assignment(words[1].text))
		return object_to_spaces(review, words, 2, name, words[1].text);
	if (!exporting || !continues(name, words[1].text))
		return 0;

	struct strings parts = { 0 };
	PUSH(parts, rest + 1);
	while (used < count && !words[used].redirected && continues(name, words[used].text))
		PUSH(parts, words[used++].text);

	const char *value = strings_join(parts, " ");
	bool list = variable_find(name)->kind != VALUE_NAME || strchr(value, ',');
	return object_to_spaces(review, words, used, name,
				list ? strings_join(text_split(value, ", "), ",") : value);
}
