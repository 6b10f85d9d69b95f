// SPDX-License-Identifier: GPL-2.0-or-later
/* Compares what each line of an nccl.conf was meant to say with what NCCL takes from it. */
#include "nccl/node.h"
#include "tools/lint/review.h"

#define SPACES " \t"

struct conf_line {
	struct span span;
	const char *name;
	const char *value;   /* as it was meant */
	const char *written; /* all that follows the "=" */
	const char *ignored; /* why NCCL does not find the name, or NULL */
};

static const char *meant_value(const char *written)
{
	char *value = text_trim(written);
	char *closing = *value == '"' || *value == '\'' ? strchr(value + 1, *value) : NULL;

	if (closing && strchr("#;", closing[1 + strspn(closing + 1, SPACES)]))
		return text_slice(value + 1, closing - value - 1);
	for (char *at = value; *at; at++)
		if (*at == '#' && at > value && strchr(SPACES, at[-1]))
			return text_trim(text_slice(value, at - value));
	return value;
}

static bool parse(const char *text, struct conf_line *line)
{
	const char *at = text + strspn(text, SPACES);

	if (at > text)
		line->ignored = "it is indented";
	if (text_after(at, "export ") || text_after(at, "export\t")) {
		at += strlen("export");
		at += strspn(at, SPACES);
		line->ignored = "it starts with \"export\"";
	}
	line->name = text_slice(at, variable_name_length(at));
	at += strlen(line->name);
	if (strspn(at, SPACES) && !line->ignored)
		line->ignored = "it has a space before the \"=\"";
	at += strspn(at, SPACES);
	if (!*line->name || *at != '=')
		return false;
	line->written = at + 1;
	line->value = meant_value(line->written);
	return true;
}

/* NCCL stops reading a number where its digits end, so what follows them does no harm. */
static bool survives(const struct conf_line *line)
{
	const struct known_variable *variable = variable_find(line->name);
	bool number = variable && (variable->kind == VALUE_NUMBER ||
				   variable->kind == VALUE_SWITCH || variable->kind == VALUE_CLASS);

	return number && strtol(line->written, NULL, 0) == strtol(line->value, NULL, 0);
}

static struct lint_objection *check_form(struct lint_review *review, const struct conf_line *line)
{
	size_t at = line->span.start;

	if (line->ignored)
		return review_add(review, at, SEVERITY_ERROR, FINDING_IGNORED_LINE,
				  fmt("NCCL ignores this line, as %s", line->ignored),
				  "write NAME=value from the first column");
	if (strlen(line->written) > NCCL_CONF_MAX_FIELD) {
		review_add(review, at, SEVERITY_ERROR, FINDING_MISREAD_VALUE,
			   fmt("NCCL cuts the value of %s after %d bytes", line->name,
			       NCCL_CONF_MAX_FIELD),
			   "shorten it");
		return NULL;
	}
	if (text_equal(line->written, line->value) ||
	    (survives(line) && text_equal(text_trim(line->written), line->value)))
		return NULL;
	return review_add(review, at, survives(line) ? SEVERITY_WARNING : SEVERITY_ERROR,
			  FINDING_MISREAD_VALUE,
			  fmt("NCCL takes all of \"%s\" for the value of %s%s", line->written,
			      line->name, survives(line) ? ", which works only for a number" : ""),
			  "leave out quotes and spaces, and give a comment a line of its own");
}

/* Those taken are the known variables that NCCL has a value for by now. */
static bool check_repeat(struct lint_review *review, struct settings *taken,
			 const struct conf_line *line)
{
	EACH(first, *taken) {
		if (!text_equal(first->name, line->name))
			continue;
		review_add(review, line->span.start,
			   text_equal(first->value, line->value) ? SEVERITY_NOTE : SEVERITY_WARNING,
			   FINDING_REPEATED_NAME,
			   fmt("%s is set above, and NCCL keeps the first value", line->name),
			   "remove one of the lines");
		return true;
	}
	if (!line->ignored && variable_known(line->name))
		PUSH(*taken, (struct setting){ .name = line->name, .value = line->value });
	return false;
}

static void check_line(struct lint_review *review, const struct conf_line *line, bool personal)
{
	struct advice advice;
	bool expands = strchr(line->value, '$');
	struct assignment assignment = { line->name, expands ? NULL : line->value, line->span.start,
					 personal };

	if (expands)
		review_add(review, line->span.start, SEVERITY_WARNING, FINDING_MISREAD_VALUE,
			   fmt("NCCL does not expand the $ in the value of %s", line->name),
			   "write the value out, or set it in the job script");

	struct lint_objection *form = check_form(review, line);
	if (form)
		form->edit = (struct edit){ line->span, fmt("%s=%s", line->name, line->value) };

	size_t form_at = form ? form->order : 0;
	struct lint_objection *content = review_assignment(review, assignment, &advice);
	if (!content || (!advice.better_name && !advice.better_value))
		return;
	content->edit = (struct edit){ line->span, fmt("%s=%s", advice.better_name ?: line->name,
						       advice.better_value ?: line->value) };
	/* Both are about the whole line, so both show the line with both mended. */
	if (form && !review_full(review))
		review->objections.at[form_at].edit = content->edit;
}

void review_conf(struct lint_review *review, struct span span, bool personal)
{
	struct settings taken = { 0 };

	for (size_t at = span.start, end; at < span.end && !review_full(review); at = end + 1) {
		end = at + strcspn(review->text + at, "\n");

		const char *start = review->text + at + strspn(review->text + at, SPACES);
		struct conf_line line = { .span = { at, end } };
		if (strchr("#;\n", *start))
			continue;
		if (!parse(text_slice(review->text + at, end - at), &line))
			review_add(review, at, SEVERITY_WARNING, FINDING_IGNORED_LINE,
				   "NCCL ignores this line, as it is not NAME=value",
				   "mend it, or start it with #");
		else if (!check_repeat(review, &taken, &line))
			check_line(review, &line, personal);
	}
}
