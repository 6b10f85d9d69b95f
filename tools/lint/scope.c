// SPDX-License-Identifier: GPL-2.0-or-later
/* Which of a script's variables reach a program, and whether snccl would reach that program. */
#include "tools/lint/review.h"

#define GPU_OPTIONS "--gres*gpu*|gpu:*|--gpus*|-G*|--exclusive*|--nccl-profile*|--tres-per*gpu*"
#define OPT_OUTS "--nccl-profile=none|--gres=none|--gpus=0"
#define CLEAN_STARTERS "ssh|pdsh|clush|docker|podman|podman-hpc|sudo|qsub|bsub|jsrun|aprun|kubectl"

struct name_use *use_of(struct scope *scope, const char *text)
{
	size_t number = index_of(&scope->names, text, variable_name_length(text));

	if (number == scope->uses.n)
		PUSH(scope->uses, (struct name_use){ 0 });
	return &scope->uses.at[number];
}

void scope_see(struct scope *scope, const char *program, const char *before, const char *word)
{
	bool has_spaces = strchr(word, ' ');

	for (const char *at = word; *at; at += *at != '\0') {
		size_t length = variable_name_length(at);
		bool expanded = at > word && strchr("${#!(", at[-1]);
		bool prose = length && has_spaces && strpbrk(text_slice(at, length), LOWER_CASE);

		if (length && !expanded && !prose)
			use_of(scope, at)->passed_on = true;
		at += length;
	}
	if (word_is(before, "-x|-e|--env|-envlist|-genvlist") || text_after(word, "--export=") ||
	    text_after(word, "--container-env=")) {
		const char *equals = *word == '-' ? strchrnul(word, '=') : word;
		struct strings items = text_split(equals + (*equals == '='), ",");

		EACH(item, items)
			if (variable_name_valid(*item))
				use_of(scope, *item)->copied = true;
	}
	scope->asks_for_gpus |= word_is(word, GPU_OPTIONS);
	scope->escapes |=
		word_is(word, OPT_OUTS "|" CLEAN_STARTERS "|--cleanenv|--containall") ||
		(text_equal(before, "--nccl-profile") && text_equal(word, "none")) ||
		(text_equal(before, "env") && word_is(word, "-i|-|--ignore-environment")) ||
		(word_is(program, "apptainer|singularity") && word_is(word, "-e|-C"));
}

/* The names after "$" and "${", and all names within "((" and "))". */
static void find_reads(struct scope *scope, const char *text)
{
	bool arithmetic = false;

	for (const char *at = text; *at;) {
		bool expands = *at == '$';

		arithmetic = text_after(at, "((") ||
			     (arithmetic && *at != '\n' && !text_after(at, "))"));
		at += expands ? 1 + strspn(at + 1, "{#!") : 0;

		size_t length = variable_name_length(at);
		if (length && (expands || arithmetic))
			use_of(scope, at)->read = true;
		at += length ? length : !expands;
	}
}

/* The others, such as MASTER_ADDR and NCCL_HOME, are as often meant for the script itself. */
static bool needs_export(const char *name)
{
	return variable_is_nccls(name) && !text_after(name, "TORCH_") && variable_find(name);
}

/*
 * A variable that no program gets is the script's own affair if the script reads it, or if its
 * name is not in capitals. Otherwise it was most likely meant for NCCL.
 */
static void review_shell_assignment(struct scope *scope, struct lint_review *review,
				    const struct shell_assignment *assignment)
{
	const struct word *word = &assignment->word;
	const char *name = text_slice(word->text, variable_name_length(word->text));
	struct name_use *use = use_of(scope, name);
	bool passed_on = scope->exports_all || use->passed_on;

	if (!passed_on && (use->read || strpbrk(name, LOWER_CASE)))
		return;
	if (!use->passed_on && use->read && !variable_known(name))
		return;
	if (!passed_on && !variable_known(name)) {
		const char *intended = variable_intended(name);

		review->assignments++;
		/* Nothing in this file uses the variable, but a script that sources it may. */
		if (intended)
			review_add(review, word->span.start, SEVERITY_NOTE, FINDING_MISSPELT_NAME,
				   fmt("%s is neither exported nor used here", name),
				   fmt("if it is meant for a program, export %s", intended));
		return;
	}
	review_word(review, word, word->text);
	if (passed_on || !assignment->top_level || !needs_export(name) || use->reported)
		return;
	use->reported = true;
	review_add(review, word->span.start, SEVERITY_WARNING, FINDING_NOT_EXPORTED,
		   fmt("%s is set in the shell only, so no program gets it", name), "export it")
		->edit = (struct edit){ { word->span.start, word->span.start },
					assignment->declared ? NULL : "export " };
}

void scope_review(struct scope *scope, struct lint_review *review)
{
	bool other_scheduler = strstr(review->text, "\n#PBS") || strstr(review->text, "\n#BSUB");

	find_reads(scope, review->text);
	EACH(assignment, scope->assignments)
		if (!review_full(review))
			review_shell_assignment(scope, review, assignment);
	if (scope->escapes || other_scheduler || (scope->has_directives && !scope->asks_for_gpus))
		return;
	/* Where nodes differ, snccl sets a variable only in the tasks, and not in the script. */
	EACH(assignment, review->replaceable)
		if (!use_of(scope, assignment->name)->read &&
		    !use_of(scope, assignment->name)->copied)
			review_needless(review, *assignment);
}
