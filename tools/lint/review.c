// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/lint/review.h"

#include <string.h>

#define MAX_SOCKETS 64
#define LONGEST_QUOTED_VALUE 120

/* clang-format off */
const struct code lint_codes[LINT_CODE_COUNT + 1] = {
	[LINT_NEEDLESS] = { "needless", "snccl sets this variable, so the line can go" },
	[LINT_NOT_EXPORTED] = { "not-exported", "A script sets a variable that no program gets" },
	[LINT_SPLIT_ASSIGNMENT] = { "split-assignment", "A space, a semicolon, or a comma in --export cuts an assignment in two" },
	[LINT_IGNORED_LINE] = { "ignored-line", "NCCL or sbatch passes over the line without a word" },
	[LINT_MISREAD_VALUE] = { "misread-value", "In nccl.conf, quotes, a comment or a $ become part of the value" },
	[LINT_REPEATED_NAME] = { "repeated-name", "In nccl.conf, an earlier line wins" },
	[LINT_TOO_MANY_SOCKETS] = { "too-many-sockets", "Threads times sockets is above 64" },
	[LINT_LINE_ENDS] = { "line-ends", "The file has carriage returns" },
	[LINT_INVISIBLE] = { "invisible-characters", "A line has a byte-order mark, a no-break space or a colour code" },
	[LINT_UNCHECKED] = { "unchecked", "The rest of the file was not checked" },
	[LINT_POLICY_LINE] = { "policy", "A line of a policy file is refused, or may not do what was meant" },
};
/* clang-format on */

bool review_full(const struct lint_review *review)
{
	return review->objections.n >= LINT_MAX_REMARKS ||
	       review->assignments > LINT_MAX_ASSIGNMENTS;
}

struct lint_objection *review_add(struct lint_review *review, size_t at, enum advice_level level,
				  enum lint_code code, const char *problem, const char *remedy)
{
	struct remark remark = {
		.level = level, .code = lint_codes[code].name, .problem = problem, .remedy = remedy
	};

	if (review_full(review))
		return NEW(struct lint_objection);
	PUSH(review->objections,
	     (struct lint_objection){ .at = at, .remark = remark, .order = review->objections.n });
	return LAST(review->objections);
}

static void count_sockets(struct lint_review *review, struct assignment assignment)
{
	long *factor = text_equal(assignment.name, "NCCL_SOCKET_NTHREADS")  ? &review->threads :
		       text_equal(assignment.name, "NCCL_NSOCKS_PERTHREAD") ? &review->sockets :
									      NULL;

	if (!factor)
		return;
	if (!assignment.value || !text_to_long(assignment.value, 0, MAX_SOCKETS, factor))
		*factor = 0;
	if (review->threads * review->sockets > MAX_SOCKETS)
		review_add(review, assignment.at, ADVICE_WARNING, LINT_TOO_MANY_SOCKETS,
			   fmt("%ld threads of %ld sockets are more than NCCL's limit of %d",
			       review->threads, review->sockets, MAX_SOCKETS),
			   "lower NCCL_SOCKET_NTHREADS or NCCL_NSOCKS_PERTHREAD");
}

static void note_if_needless(struct lint_review *review, struct assignment assignment)
{
	const char *add_on = variable_add_on(assignment.name);

	if (!assignment.personal)
		return;
	if (add_on)
		review_add(review, assignment.at, ADVICE_NOTE, LINT_NEEDLESS,
			   fmt("%s is set by --nccl-profile=%s", assignment.name, add_on),
			   "with that profile, remove it");
	else if (assignment.value && *assignment.value && variable_detected(assignment.name))
		review_add(review, assignment.at, ADVICE_NOTE, LINT_NEEDLESS,
			   fmt("%s overrides what snccl finds on each node", assignment.name),
			   "where snccl is installed, remove it");
}

static const char *quoted(struct assignment assignment)
{
	if (!assignment.value)
		return assignment.name;
	return fmt("%s=%.*s%s", assignment.name, LONGEST_QUOTED_VALUE, assignment.value,
		   strlen(assignment.value) > LONGEST_QUOTED_VALUE ? "..." : "");
}

struct lint_objection *review_assignment(struct lint_review *review, struct assignment assignment,
					 struct correction *correction)
{
	struct advice advice;
	bool advised = assignment.value ?
			       variable_advise(assignment.name, assignment.value, &advice) :
			       variable_advise_name(assignment.name, &advice);

	review->assignments++;
	count_sockets(review, assignment);
	if (!advised || (advice.level == ADVICE_NOTE && !advice.suspect))
		note_if_needless(review, assignment);
	if (!advised)
		return NULL;

	*correction = (struct correction){ .name = variable_intended(assignment.name) };
	if (!correction->name && advice.corrected)
		correction->value = strchr(advice.corrected, '=') + 1;

	struct lint_objection *objection =
		review_add(review, assignment.at, advice.suspect ? ADVICE_WARNING : advice.level, 0,
			   fmt("%s %s", quoted(assignment), advice.problem), advice.remedy);
	objection->remark.code = advice.code;
	return objection;
}

static int by_place(const void *left, const void *right)
{
	const struct lint_objection *a = left, *b = right;

	if (a->at != b->at)
		return ORDER(a->at, b->at);
	/* Edits are applied in this order, so an insertion comes before a change at its place. */
	if (a->edit.span.end != b->edit.span.end)
		return ORDER(a->edit.span.end, b->edit.span.end);
	return ORDER(a->order, b->order);
}

/* A note's edit is a matter of taste, so it shows only in its own line. */
static const char *corrected_line(const struct lint_review *review, struct span line,
				  const struct lint_objection *own)
{
	struct text text;
	size_t done = line.start;

	if (!own->edit.text || own->edit.span.end > line.end ||
	    line.end - line.start > LONGEST_CORRECTED_LINE)
		return NULL;

	FILE *out = text_open(&text);
	EACH(other, review->objections) {
		struct span span = other->edit.span;

		if (!other->edit.text || span.start < done || span.end > line.end ||
		    (other != own && other->remark.level == ADVICE_NOTE))
			continue;
		fprintf(out, "%.*s%s", (int)(span.start - done), review->text + done,
			other->edit.text);
		done = span.end;
	}
	fprintf(out, "%.*s", (int)(line.end - done), review->text + done);
	return text_close(&text);
}

void review_finish(struct lint_review *review, const char *path, struct remarks *remarks)
{
	struct span line = { 0, strcspn(review->text, "\n") };
	size_t number = 1;

	SORT(review->objections, by_place);
	EACH(objection, review->objections) {
		for (; objection->at > line.end && line.end < review->size; number++) {
			line.start = line.end + 1;
			line.end = line.start + strcspn(review->text + line.start, "\n");
		}
		objection->remark.file = path;
		objection->remark.line = number;
		objection->remark.corrected = corrected_line(review, line, objection);
		PUSH(*remarks, objection->remark);
	}
	if (review_full(review))
		PUSH(*remarks,
		     (struct remark){ path, 0, ADVICE_WARNING, lint_codes[LINT_UNCHECKED].name,
				      fmt("stopped at the limit of %d remarks or %d assignments",
					  LINT_MAX_REMARKS, LINT_MAX_ASSIGNMENTS),
				      "check the file in parts", NULL });
}
