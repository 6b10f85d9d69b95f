// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/lint/review.h"

#define MAX_SOCKETS 64
#define LONGEST_QUOTED_VALUE 120

bool review_full(const struct lint_review *review)
{
	return review->objections.n >= LINT_MAX_FINDINGS ||
	       review->assignments > LINT_MAX_ASSIGNMENTS;
}

struct lint_objection *review_add(struct lint_review *review, size_t at, enum severity severity,
				  enum finding_code code, const char *problem, const char *remedy)
{
	struct finding finding = { code, .fact = problem, .remedy = remedy, .severity = severity };

	if (review_full(review))
		return NEW(struct lint_objection);
	PUSH(review->objections, (struct lint_objection){ .at = at,
							  .finding = finding,
							  .order = review->objections.n });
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
		review_add(review, assignment.at, SEVERITY_WARNING, FINDING_TOO_MANY_SOCKETS,
			   fmt("%ld threads of %ld sockets are more than NCCL's limit of %d",
			       review->threads, review->sockets, MAX_SOCKETS),
			   "lower NCCL_SOCKET_NTHREADS or NCCL_NSOCKS_PERTHREAD");
}

void review_needless(struct lint_review *review, struct assignment assignment)
{
	const char *add_on = variable_find(assignment.name)->add_on;

	if (add_on)
		review_add(review, assignment.at, SEVERITY_NOTE, FINDING_NEEDLESS,
			   fmt("%s is set by --nccl-profile=%s", assignment.name, add_on),
			   "with that profile, remove it");
	else
		review_add(review, assignment.at, SEVERITY_NOTE, FINDING_NEEDLESS,
			   fmt("%s overrides what snccl finds on each node", assignment.name),
			   "where --nccl-explain shows a detected value for it, remove it");
}

static const char *quoted(struct assignment assignment)
{
	if (!assignment.value)
		return assignment.name;
	return fmt("%s=%.*s%s", assignment.name, LONGEST_QUOTED_VALUE, assignment.value,
		   strlen(assignment.value) > LONGEST_QUOTED_VALUE ? "..." : "");
}

struct lint_objection *review_assignment(struct lint_review *review, struct assignment assignment,
					 struct advice *advice)
{
	/* Any graph file is suspect, also one whose path is not known. */
	if (!assignment.value && text_equal(assignment.name, "NCCL_GRAPH_FILE"))
		assignment.value = "...";

	const struct known_variable *variable = variable_find(assignment.name);
	bool advised = variable_advise(assignment.name, assignment.value, advice);
	bool replaceable = assignment.personal && variable &&
			   (variable->add_on ||
			    (assignment.value && *assignment.value && variable->traits & DETECTED));

	review->assignments++;
	count_sockets(review, assignment);
	if ((!advised || advice->severity == SEVERITY_NOTE) && replaceable)
		PUSH(review->replaceable, assignment);
	if (!advised)
		return NULL;
	if (review->beside_plugin)
		advice_beside_plugin(assignment.name, advice);
	/* Whoever asks for a review wants to hear of what is only suspect, too. */
	return review_add(
		review, assignment.at,
		advice->severity == SEVERITY_UNKNOWN ? SEVERITY_WARNING : advice->severity,
		advice->code, fmt("%s %s", quoted(assignment), advice->problem), advice->remedy);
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
		    (other != own && other->finding.severity == SEVERITY_NOTE))
			continue;
		fprintf(out, "%.*s%s", (int)(span.start - done), review->text + done,
			other->edit.text);
		done = span.end;
	}
	fprintf(out, "%.*s", (int)(line.end - done), review->text + done);
	return text_close(&text);
}

void review_finish(struct lint_review *review, const char *path, struct findings *findings)
{
	struct span line = { 0, strcspn(review->text, "\n") };
	size_t number = 1;

	SORT(review->objections, by_place);
	EACH(objection, review->objections) {
		for (; objection->at > line.end && line.end < review->size; number++) {
			line.start = line.end + 1;
			line.end = line.start + strcspn(review->text + line.start, "\n");
		}
		PUSH(*findings, objection->finding);
		LAST(*findings)->line =
			(struct file_line){ path, number, corrected_line(review, line, objection) };
	}
	if (review_full(review))
		FIND(findings, FINDING_UNCHECKED, .line.file = path,
		     .fact = fmt("stopped at the limit of %d remarks or %d assignments",
				 LINT_MAX_FINDINGS, LINT_MAX_ASSIGNMENTS),
		     .remedy = "check the file in parts");
}
