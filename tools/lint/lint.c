// SPDX-License-Identifier: GPL-2.0-or-later
/* Tells what kind of file it is, deals with how it was saved, and hands it to its reader. */
#include <fnmatch.h>

#include "nccl/usage.h"
#include "policy/site.h"
#include "tools/lint/review.h"

#define NO_BREAK_SPACE "\xc2\xa0"
#define ZERO_WIDTH_SPACE "\xe2\x80\x8b"

static bool named(const char *path, const char *patterns)
{
	return fnmatch(patterns, basename(path), FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

/* Nothing but comments and bare assignments: as a script, it would do nothing. */
static bool looks_like_conf(const char *text)
{
	struct strings lines = text_split(text, "\r\n");

	EACH(line, lines) {
		if (text_after(*line, "#!") || text_after(*line, "#SBATCH"))
			return false;
		if (**line != '#' &&
		    ((*line)[variable_name_length(*line)] != '=' || strpbrk(*line, " \t\"'$`")))
			return false;
	}
	return true;
}

static enum lint_type type_of(const struct lint_input *input)
{
	const char *text = text_after(input->bytes, BYTE_ORDER_MARK) ?: input->bytes;

	if (input->type != LINT_DETECT)
		return input->type;
	if (named(input->path, "?(.)[nr]ccl.conf"))
		return LINT_NCCL_CONF;
	if (text_after(text, "#!") || named(input->path, "*.@(sh|bash|sbatch|slurm)"))
		return LINT_SCRIPT;
	if (named(input->path, "snccl.conf") || strstr(input->path, "snccl.conf.d/") ||
	    site_looks_like_policy(text))
		return LINT_POLICY;
	if (named(input->path, "*.conf?(.*)") && strstr(text, "CCL_"))
		return LINT_NCCL_CONF;
	return looks_like_conf(text) ? LINT_NCCL_CONF : LINT_SCRIPT;
}

/* In a comment or a message they do no harm. Before "#!" they keep a script from starting. */
static void object_to_invisible(struct lint_review *review, const char *line, size_t at,
				const char *what)
{
	const char *start = line + strspn(line, " \t");
	bool sets = *start != '#' && strstr(line, "CCL_") && !text_after(start, "echo") &&
		    !text_after(start, "printf");

	if (sets || (!at && text_after(line, "#!") && strstr(what, "mark")))
		review_add(review, at, SEVERITY_ERROR, FINDING_INVISIBLE,
			   fmt("this line is misread, as it has %s in it", what),
			   "type the line anew, and save the file as plain UTF-8")
			->edit = (struct edit){ { at, at }, "" };
}

/* Returns the end of the copy, and says what it left out last. */
static char *copy_visible(char *out, const char *at, const char *end, const char **hidden)
{
	while (at < end) {
		size_t code = text_after(at, "\033[") ? 2 + strspn(at + 2, "0123456789;") : 0;

		if (code && (at[code] == 'm' || at[code] == 'K')) {
			*hidden = "a colour code";
			at += code + 1;
		} else if (text_after(at, NO_BREAK_SPACE)) {
			*hidden = "a no-break space";
			*out++ = ' ';
			at += 2;
		} else if (text_after(at, BYTE_ORDER_MARK) || text_after(at, ZERO_WIDTH_SPACE)) {
			*hidden = *at == *BYTE_ORDER_MARK ? "a byte-order mark" :
							    "a zero-width space";
			at += 3;
		} else {
			*out++ = *at++;
		}
	}
	return out;
}

/* What follows is checked as if the file had been saved plainly, so one fault is one finding. */
static struct lint_review plain_text(const char *at, enum lint_type type)
{
	char *text = NEW_N(char, strlen(at) + 2), *out = text;
	struct lint_review review = { .text = text };
	/* Windows ends a line with both; an old Mac with the carriage return alone. */
	char separator = strchr(at, '\n') ? '\n' : '\r';
	const char *harm = type == LINT_SCRIPT ? "sbatch refuses and a shell keeps in values" :
						 "RCCL and NCCL before 2.30 keep in values";

	for (bool returns = false; *at; *out++ = '\n') {
		const char *stop = strchrnul(at, separator), *hidden = NULL;
		const char *end = stop - (stop > at && stop[-1] == '\r');
		char *line = out;

		out = copy_visible(out, at, end, &hidden);
		if (*end == '\r' && !returns)
			review_add(&review, line - text, SEVERITY_ERROR, FINDING_LINE_ENDS,
				   fmt("lines end in carriage returns, which %s", harm),
				   "save the file with Unix line ends, or run dos2unix");
		returns |= *end == '\r';
		if (hidden)
			object_to_invisible(&review, line, line - text, hidden);
		at = *stop ? stop + 1 : stop;
	}
	review.size = out - text;
	return review;
}

bool lint(const struct lint_input *input, struct findings *findings, const char **error)
{
	if (input->size > LINT_MAX_SIZE)
		return failure(error, "%s: larger than the limit of %zu KiB", input->path,
			       LINT_MAX_SIZE / 1024);
	if (memchr(input->bytes, '\0', input->size))
		return failure(
			error,
			"%s: has NUL bytes, so it is binary or UTF-16, which neither NCCL nor "
			"a shell can read; save it as UTF-8",
			input->path);

	enum lint_type type = type_of(input);
	if (type == LINT_POLICY) {
		findings_append(findings,
				input->on_disk ?
					site_lint(input->profiles_folder, input->path) :
					site_review(site_parse(input->profiles_folder, input->path,
							       input->bytes, input->size)));
		return true;
	}

	struct lint_review review = plain_text(input->bytes, type);
	review.beside_plugin = nccl_text_names_plugin(review.text);
	if (type == LINT_SCRIPT) {
		review_script(&review);
	} else {
		review_conf(&review, (struct span){ 0, review.size }, named(input->path, ".*"));
		EACH(assignment, review.replaceable)
			review_needless(&review, *assignment);
	}
	review_finish(&review, input->path, findings);
	return true;
}
